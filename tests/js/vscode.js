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
const folderOf = (program) =>
  process.env.PATH.split(delimiter).find((folder) => existsSync(join(folder, program)));
// It needs the Node.js that was installed beside it.
const PATH = [folderOf("code-server"), process.env.PATH].join(delimiter);
const env = { ...process.env, PATH, EXTENSIONS_GALLERY: "{}" };

function settle(scope, settings) {
  mkdirSync(join(data, scope), { recursive: true });
  writeFileSync(join(data, scope, "settings.json"), JSON.stringify(settings));
}

settle("User", {
  "files.autoSave": "off",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
});
settle("Machine", { "engmem.path": join(HOME, "nothing") });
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
const row = (text, pane = 0) =>
  page.locator(".part.sidebar .pane").nth(pane).getByRole("treeitem").filter({ hasText: text });
const toast = (text) => page.locator(".notification-toast", { hasText: text });

async function decide(text, button) {
  await row(text).hover();
  await row(text).getByRole("button", { name: button }).click();
}

await page.goto(`${address}?folder=${encodeURIComponent(process.cwd())}`);
await toast("To install it").waitFor();
settle("Machine", { "engmem.path": join(folderOf("engmem"), "engmem") });
await page.reload();
await page.getByRole("treeitem", { name: "pool.py" }).click();
await page.locator(".codelens-decoration", { hasText: "as the proxy allows" }).waitFor();
await page.locator(".view-line span span", { hasText: "4096" }).first().click();
await page.keyboard.press("End");
await page.keyboard.type("0");
await page.locator(".squiggly-warning").waitFor({ state: "attached" });

await page.getByRole("tab", { name: /^Memory/ }).click();
await row("as the proxy allows", 1).waitFor();
await decide("Drain the pool", "Approve");
await toast("Approved").waitFor();
await row("Drain the pool").waitFor({ state: "detached" });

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

await page.waitForTimeout(1000);
await decide("Click", "Edit");
await page.locator(".view-line", { hasText: "Write above this line" }).click();
await page.keyboard.press("Control+A");
await page.keyboard.insertText("Sockets leak after a fork.");
await page.keyboard.press("Control+S");
await row("Sockets leak").waitFor();

await page.getByRole("button", { name: "Search the memory", exact: true }).click();
await page.locator(".quick-input-box input").fill("sockets");
await page.keyboard.press("Enter");
await row("Sockets leak", 2).click();
await page.locator(".view-line", { hasText: "unreviewed" }).waitFor();

await browser.close();
process.exit(0);
