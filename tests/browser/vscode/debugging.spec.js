import { expect } from "@playwright/test";

import { test } from "./code-server.js";

const files = {
  "other.yaml": "key: value\n",
  "review.yaml": `states:
  START:
    prompt: |
      Review {{input}} with care.
      Then say <result>your verdict</result>
`,
  "review.test.yaml": `workflow: review.yaml
tests:
  - name: first
    replies: { START: <result>one</result> }
  - name: second
    input: the scenario
    replies: { START: <result>two</result> }
`,
};

test("F5 stops before a prompt is sent, in a run, its record and a scenario", async ({
  open,
  page,
}, testInfo) => {
  const code = await open({ files, programs: { claude: "#!/bin/sh\nexit 1\n" } });
  await code.openFile("other.yaml");
  await page.keyboard.press("F9");
  await code.openFile("review.yaml");
  await code.breakAt("Then say");
  await page.keyboard.press("F5");
  await code.answer(/input/i, "${file}");
  await expect(code.variables).toContainText("Review ${file} with care.");
  await expect(code.console).toContainText("Then say <result>your verdict</result>");
  await expect(code.breakpoints).toHaveText([/review\.yaml/]);
  await code.typeInConsole("reply <result>by hand</result>");
  await expect(code.variables).toContainText("by hand");
  await page.screenshot({ path: testInfo.outputPath("stopped.png") });
  await page.keyboard.press("F5");
  await expect(code.console).toContainText("Completed: by hand");

  await code.command("View: Show Explorer");
  await code.runsHeader.click();
  await code.runs.getByRole("treeitem").first().hover();
  await code.runs.getByRole("button", { name: "Debug Recorded Run" }).click();
  await expect(code.variables).toContainText("by hand");
  await expect(code.debugToolbar.getByRole("button", { name: "Step Back" })).toBeVisible();
  await page.keyboard.press("Shift+F5");
  await expect(code.debugToolbar).toBeHidden();

  await code.command("View: Show Explorer");
  await code.openFile("review.test.yaml");
  await code.line("name: second").click();
  await page.keyboard.press("F5");
  await expect(code.variables).toContainText("Review the scenario with care.");
  await page.keyboard.press("F5");
  await expect(code.console).toContainText("The test passes.");
});
