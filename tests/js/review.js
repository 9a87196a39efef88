// A person at the review page, in a real browser. The test that runs this checks the store afterwards.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const { CHROMIUM, ADDRESS } = process.env;
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu"] });
const page = await browser.newPage();
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on(
  "request",
  (request) =>
    new URL(request.url()).origin === new URL(ADDRESS).origin || faults.push(request.url()),
);

const card = (text) => page.locator("article", { hasText: text });
const notice = (text) =>
  page
    .locator("[role=status]", { hasText: text })
    .waitFor()
    .then(() => page.locator("body:not([aria-busy])").waitFor());

await page.goto(ADDRESS);
assert.ok(!page.url().includes("token"));

// What is outdated comes first, and one key decides it.
await page.keyboard.press("j");
assert.deepEqual(await page.locator("article:focus .evidence mark").allTextContents(), [
  "300",
  "60",
]);
await page.keyboard.press("p");
await notice("Re-pinned");

const conflict = card("Indent with tabs.");
await conflict.getByLabel("Why").fill("the team voted");
await conflict.getByLabel("Why").press("Enter");
await conflict.locator("section", { hasText: "Use four spaces." }).getByRole("button").click();
await notice("in place of");

// A key moves on from the card that was decided.
await page.keyboard.press("j");
assert.match((await page.locator("article:focus").textContent()) ?? "", /Prices hold/);

await card("A draft.").getByRole("button", { name: "Approve" }).click();
await notice("Approved");

await card("A rough draft.").focus();
await page.keyboard.press("e");
await page.locator("textarea:focus").fill("A polished draft.");
await page.getByRole("button", { name: "Save and approve" }).click();
await notice("Edited and approved");

await card("Prices hold").getByRole("checkbox").check();
await page.getByLabel("1 selected").check();
await page.keyboard.press("r");
await notice("It does not apply to 2 more");

await page.keyboard.press("/");
await page.keyboard.type("poli\n");
await page.waitForURL("**/search?q=poli");
await page.getByRole("searchbox").fill("polished");
await page.waitForFunction(() => document.querySelectorAll("article").length === 1);
await page.waitForURL("**/search?q=polished");
await page.getByLabel("As of").fill("2020-01-01");
await page.getByText("Nothing matches").waitFor();
await page.getByLabel("As of").fill("");
await page.getByRole("link", { name: "A polished draft." }).click();
await page.locator("circle.validation").first().waitFor();

await page.setViewportSize({ width: 340, height: 700 });
for (const section of ["Inbox", "Search", "Health", "Curation", "Agents"]) {
  await page.getByRole("link", { name: section, exact: true }).click();
  await page.waitForFunction(
    (section) => document.title.startsWith(section) && document.readyState === "complete",
    section,
  );
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340, section);
}

assert.deepEqual(faults, []);
await browser.close();
