import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { test } from "./code-server.js";

const REVIEW = `states:
  START:
    prompt: Review it, then <goto>REPORT</goto>.
  REPORT:
    prompt: Sum up in <result></result>.
`;

const SCENARIO = `workflow: review.yaml
tests:
  - name: reports
    replies: &replies
      START: <goto>REPORT</goto>
      REPORT: <result>fine</result>
  - name: finds a bug
    replies: *replies
    expect:
      result: a bug`;

const SLOW = {
  "slow.yaml": "states:\n  START:\n    sh: echo $$ >pid; exec sleep 600\n",
  "slow.test.yaml": "workflow: slow.yaml\ntests: [{name: waits, real: [START]}]\n",
};

test("scenarios are found, run and kept current in the Testing view", async ({ open, page }) => {
  const code = await open({ files: { "review.yaml": REVIEW } });
  const path = (name) => join(code.project, name);
  const tab = page.getByRole("tab", { name: /^Testing/ });
  const item = (name) => page.locator(".test-explorer").getByRole("treeitem", { name });

  await test.step("the view appears with the first scenario", async () => {
    await code.openFile("review.yaml");
    await expect(code.lens("Diagram")).toBeVisible();
    await expect(tab).toBeHidden();
    writeFileSync(path("review.test.yaml"), SCENARIO);
    await code.openFile("review.test.yaml");
    await tab.click();
    await expect(item("review.test.yaml")).toBeVisible();
  });

  await test.step("a failure is at its line, with both values", async () => {
    await code.command("Test: Run All Tests");
    await expect(page.locator(".test-explorer")).toContainText("1/2");
    const note = code.editor.getByText("fine != a bug");
    await expect(note).toBeVisible();
    const [beside, line] = [await note.boundingBox(), await code.line("result: a").boundingBox()];
    expect(Math.abs(beside.y - line.y)).toBeLessThan(line.height / 2);
    await page.screenshot({ path: test.info().outputPath("failure.png") });
  });

  await test.step("a run saves an edit first", async () => {
    await code.line("workflow:").first().click();
    await page.keyboard.press("Control+End");
    await page.keyboard.press("Shift+Home");
    await page.keyboard.insertText("result: fine");
    await code.command("Test: Run All Tests");
    await expect(page.locator(".test-explorer")).toContainText("2/2");
    expect(readFileSync(path("review.test.yaml"), "utf8")).toContain("result: fine");
  });

  await test.step("one test is debugged", async () => {
    await code.command("Test: Debug Test at Cursor");
    await expect(code.console).toContainText("The test passes.");
    await code.command("Testing: Focus on Test Explorer View");
  });

  await test.step("files come and go, and cancelling ends a real step", async () => {
    rmSync(path("review.test.yaml"));
    await code.command("View: Close All Editors");
    for (const [name, text] of Object.entries(SLOW)) writeFileSync(path(name), text);
    await expect(item("slow.test.yaml")).toBeVisible();
    await expect(item("review.test.yaml")).toBeHidden();
    await code.command("Test: Run All Tests");
    const pid = () => existsSync(path("pid")) && readFileSync(path("pid"), "utf8").trim();
    await expect.poll(pid).toBeTruthy();
    await code.command("Test: Cancel Test Run");
    await expect.poll(() => existsSync(`/proc/${pid()}`)).toBe(false);
  });
});
