// The page that `waypost diagram --html` writes.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { expect, test } from "@playwright/test";

const WAYPOST = `${process.env.CARGO_TARGET_DIR ?? "target"}/debug/waypost`;
const PROMPT = `</script></pre><img src=x onerror="document.title='ran'"> ]]> &lt; 检`;

const step = (page, name) => page.getByRole("button", { name, exact: true });

test.beforeEach(async ({ page }) => {
  const [workflow, html] = ["flow.yaml", "flow.html"].map((name) => test.info().outputPath(name));
  const chain = Array.from({ length: 40 }, (_, index) => [
    `S${index}`,
    { prompt: `<goto>S${index + 1}</goto> <goto>LAST</goto>` },
  ]);
  const states = {
    START: { prompt: `${PROMPT} <goto>S0</goto>` },
    ...Object.fromEntries(chain),
    S40: { prompt: "<goto>LAST</goto>" },
    LAST: { sh: "echo '<result>done</result>'" },
  };
  writeFileSync(workflow, `states: ${JSON.stringify(states)}`);
  execFileSync(WAYPOST, ["diagram", workflow, "--html", "--output", html]);
  await page.goto(pathToFileURL(html).href);
});

test("a click shows a step's text as it was written", async ({ page }) => {
  await step(page, "START").click();
  await expect(page.locator("pre:visible")).toHaveText(`${PROMPT} <goto>S0</goto>`);
  await expect(page).toHaveTitle("flow.yaml");
});

test("a drag moves the picture and selects nothing", async ({ page }) => {
  const { x, y } = await step(page, "START").boundingBox();
  await page.mouse.move(x + 10, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 110, y + 60, { steps: 4 });
  await page.mouse.up();
  const moved = await step(page, "START").boundingBox();
  expect([moved.x - x, moved.y - y].map(Math.round)).toEqual([100, 50]);
  await expect(page.locator("pre:visible")).toHaveCount(0);
});

test("the wheel zooms about the pointer, and Fit shows everything", async ({ page }) => {
  const before = await step(page, "S1").boundingBox();
  await page.mouse.move(before.x, before.y);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  const growth = async () => (await step(page, "S1").boundingBox()).width / before.width;
  await expect.poll(growth).toBeCloseTo(1.25, 1);
  expect(Math.abs((await step(page, "S1").boundingBox()).y - before.y)).toBeLessThan(1);
  await expect(step(page, "LAST")).not.toBeInViewport();
  await step(page, "Fit to the window").click();
  await expect(step(page, "START")).toBeInViewport();
  await expect(step(page, "LAST")).toBeInViewport();
});

test("a signpost leads to its step", async ({ page }) => {
  await page.locator(".signpost").first().click();
  await expect(step(page, "LAST")).toBeInViewport();
  await expect(page.locator("pre:visible")).toContainText("done");
});

test("the keyboard reaches a step that is out of view", async ({ page }) => {
  await step(page, "Zoom out").focus();
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Enter");
  await expect(step(page, "LAST")).toBeInViewport();
  await expect(page.locator("h2:visible")).toHaveText("LAST");
});
