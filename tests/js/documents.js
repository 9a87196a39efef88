// The documents' claims in the inbox, in a real browser.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scene } from "./scene.js";

const AGENTS = [
  "Commands are in `src/cli.rs`, <img src=x onerror=alert(1)> and all.",
  "`IDLE_SECONDS` is 45.",
  "Fill it with `tools/seed.sh` first.\n",
].join("\n\n");

const read = (repo, path) => readFileSync(join(repo.cwd, path), "utf8");

const leftBehind =
  (prepare = () => {}) =>
  (repo) => {
    repo.write("src/cli.rs", "fn main() {\n    parse_the_arguments();\n}\n");
    repo.write("pool.py", "IDLE_SECONDS = 45\n");
    repo.write("tools/seed.sh", "echo seed\n");
    repo.write("tools/keep.sh", "echo keep\n");
    repo.write("AGENTS.md", AGENTS);
    repo.commit();
    prepare(repo);
    repo.run("sh", ["-c", "git mv src/cli.rs src/main.rs && git rm -q tools/seed.sh"]);
    repo.write("pool.py", "IDLE_SECONDS = 120\n");
    repo.commit();
  };

scene("one key fixes, edits or accepts a claim", leftBehind(), async (it) => {
  const { repo, page, cards, notice } = it;
  assert.equal(await cards.count(), 3);
  assert.equal(await page.locator("article img").count(), 0);
  await page.keyboard.press("j");
  assert.deepEqual(await page.locator("article:focus mark").allTextContents(), ["cli", "main"]);
  await page.keyboard.press("f");
  await notice("Fixed AGENTS.md:1");
  await page.keyboard.press("z");
  await notice("AGENTS.md is as it was");
  assert.equal(read(repo, "AGENTS.md"), AGENTS);
  await it.button(cards.first(), "Fix").click();
  await notice("Fixed AGENTS.md:1");

  await cards.nth(1).getByText("IDLE_SECONDS = 120").waitFor();
  await cards.nth(1).focus();
  await page.keyboard.press("e");
  assert.equal(await page.locator("textarea:focus").inputValue(), "`IDLE_SECONDS` is 120.");
  await page.keyboard.type(" Mind the proxy.");
  await page.keyboard.press("Control+Enter");
  await notice("Edited AGENTS.md:3");
  await cards.nth(1).locator(".sentence", { hasText: "is 120. Mind the proxy." }).waitFor();

  await cards.nth(2).focus();
  await page.keyboard.press("g");
  await notice("Wrote .engmem/baseline.jsonl");
  const mended = AGENTS.replace("cli.rs", "main.rs").replace("45.", "120. Mind the proxy.");
  assert.equal(read(repo, "AGENTS.md"), mended);
  assert.equal(repo.engmem("check").baseline.hidden, 1);
  await page.getByText("Left to commit: .engmem/baseline.jsonl AGENTS.md").waitFor();
});

scene("a fix that is no longer the one in view is refused", leftBehind(), async (it) => {
  it.repo.write("pool.py", "IDLE_SECONDS = 300\n");
  await it.button(it.cards.nth(1), "Fix").click();
  await it.notice("has changed since you saw it");
  assert.equal(read(it.repo, "AGENTS.md"), AGENTS);
});

const withAMemory = leftBehind((repo) => {
  repo.engmem("store", "Sockets close after `IDLE_SECONDS`, which is 45.");
  repo.engmem("sync");
});

scene("one decision mends a cause, and the sync is offered", withAMemory, async (it) => {
  const { repo, page } = it;
  await page.getByRole("link", { name: "1 memory and 1 claim" }).first().click();
  await it.button(page, "Fix").click();
  await it.notice("Wrote AGENTS.md");
  assert.equal(read(repo, "AGENTS.md"), AGENTS.replace("45", "120"));
  assert.deepEqual(repo.having("active"), ["Sockets close after `IDLE_SECONDS`, which is 120."]);
  await it.button(page, "Write them to the log").click();
  await it.notice("to the team's log");
  await page.getByText("Left to commit: AGENTS.md .engmem/log").waitFor();
});

scene("a line that is reworded elsewhere keeps its card", leftBehind(), async (it) => {
  it.repo.write("AGENTS.md", AGENTS.replace("it with", "the store with"));
  it.repo.run("git", ["add", "AGENTS.md"]);
  await it.button(it.cards.nth(2), "Still true").click();
  await it.notice("has changed since you saw it");
  assert.equal(await it.cards.count(), 3);
  assert.match(await it.cards.nth(2).innerText(), /changed elsewhere.*Fill the store/s);
});
