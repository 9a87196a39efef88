// The packaged extension in a real VS Code build. The test that runs this checks the store afterwards.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const { CHROMIUM, EXTENSION, HOME } = process.env;
const data = join(HOME, "code-server");
const flags = ["--user-data-dir", data, "--extensions-dir", join(data, "extensions")];
// It needs the Node.js that was installed beside it.
const folders = process.env.PATH.split(delimiter);
const beside = folders.find((folder) => existsSync(join(folder, "code-server")));
const env = {
  ...process.env,
  PATH: [beside, ...folders].join(delimiter),
  EXTENSIONS_GALLERY: "{}",
};
const settings = {
  "files.autoSave": "off",
  "workbench.startupEditor": "none",
  "chat.disableAIFeatures": true,
};
mkdirSync(join(data, "User"), { recursive: true });
writeFileSync(join(data, "User/settings.json"), JSON.stringify(settings));
execFileSync("code-server", [...flags, "--install-extension", EXTENSION], { env });

const offline = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
const server = spawn(
  "code-server",
  [...flags, ...offline, "--auth=none", "--bind-addr=127.0.0.1:0"],
  {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  },
);
process.on("exit", () => process.kill(-server.pid));
let address;
for await (const line of createInterface(server.stdout)) {
  address = /listening on (http:\S+)/.exec(line)?.[1];
  if (address) break;
}

const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
page.setDefaultTimeout(180_000);
const row = (text) =>
  page.locator(".part.sidebar").getByRole("treeitem").filter({ hasText: text }).first();
const toast = (text) => page.locator(".notification-toast", { hasText: text });

async function decide(text, button) {
  await row(text).hover();
  await row(text).getByRole("button", { name: button }).click();
}

await page.goto(`${address}?folder=${encodeURIComponent(process.cwd())}`);
await row("pool.py").click();
await page.locator(".codelens-decoration", { hasText: "as the proxy allows" }).waitFor();
await page.locator(".view-line span span", { hasText: "4096" }).first().click();
await page.keyboard.press("End");
await page.keyboard.type("0");
await page.locator(".squiggly-warning").waitFor({ state: "attached" });

await page.getByRole("tab", { name: /^Memory/ }).click();
await decide("Drain the pool", "Approve");
await toast("Approved").waitFor();
await page
  .locator(".part.sidebar")
  .getByRole("treeitem", { name: /^Drafts/ })
  .filter({ hasText: "1" })
  .waitFor();

// The extension ignores a click that comes right after a decision.
await page.waitForTimeout(1000);
await decide("Click", "Reject");
await toast("Rejected").waitFor();
assert.equal(
  await toast("Rejected").locator(".notification-list-item-message :is(a, b)").count(),
  0,
);
await toast("Rejected").getByRole("button", { name: "Undo" }).click();
await toast("Undone").waitFor();

await browser.close();
process.exit(0);
