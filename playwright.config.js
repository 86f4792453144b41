import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests/browser",
  outputDir: "target/browser",
  reporter: "list",
  workers: 1,
  forbidOnly: true,
  // Tests wait on conditions, so only a failure on a busy machine takes this long.
  timeout: 180_000,
  expect: { timeout: 45_000, toPass: { timeout: 45_000 } },
  use: {
    actionTimeout: 45_000,
    viewport: { width: 1280, height: 800 },
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
  projects: [
    { name: "tests", testMatch: "*.spec.js" },
    { name: "screenshot", testMatch: "screenshot.js" },
  ],
});
