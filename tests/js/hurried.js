// A hurried person at the review page: nothing is decided that they did not mean, and nothing is lost.
import assert from "node:assert/strict";
import { drafts, pause, scene } from "./scene.js";

scene("a double click approves one draft, and says so", drafts, async (stage) => {
  const { repo, page, cards, words, button, notice } = stage;
  const meant = [];
  for (const [index, gap] of [0, 150, 450].entries()) {
    meant.push(await words(index));
    await button(cards.nth(index), "Approve").hover();
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await page.waitForTimeout(gap);
    }
    await notice(meant.at(-1));
    assert.equal(await page.getByRole("alert").count(), 0);
  }
  assert.deepEqual(repo.having("active"), meant.sort());
});

scene(
  "a key decides no card that is out of sight",
  drafts,
  async ({ repo, page, cards, words, notice }) => {
    await cards.first().focus();
    await page.evaluate(() => scrollTo(0, 1500));
    await page.keyboard.press("r");
    await notice("out of sight");
    await pause(page);
    assert.deepEqual(repo.having("rejected"), []);
    await page.keyboard.press("r");
    await notice("Rejected");
    assert.deepEqual(repo.having("rejected"), [await words(0)]);
    assert.ok(await cards.nth(1).evaluate((card) => card === document.activeElement));
  },
);

scene(
  "a word that is typed with no editor open decides nothing",
  drafts,
  async ({ repo, page, cards }) => {
    for (const word of ["rewrite this", "a draft", "jar", "true", "aa"]) {
      await cards.first().focus();
      await page.keyboard.type(word, { delay: 40 });
      await pause(page);
    }
    assert.equal(repo.having("draft").length, 40);
  },
);

scene(
  "Ctrl+Enter saves and does not approve",
  drafts,
  async ({ repo, page, cards, words, notice }) => {
    await cards.first().focus();
    await page.keyboard.press("e");
    await page.locator("textarea:focus").fill("Polished.");
    await page.keyboard.press("Control+Enter");
    await notice("Edited");
    assert.deepEqual([repo.having("active"), await words(0)], [[], "Polished."]);
  },
);

scene("Next skips nothing", drafts, async ({ page, cards, words, button, notice }) => {
  const shown = () => page.locator("article .prose").allInnerTexts();
  const first = await shown();
  for (let index = 0; index < 10; index++) {
    await button(cards.nth(index), "Approve").click();
    await notice(await words(index));
  }
  await page.getByRole("link", { name: "Next" }).click();
  await page.getByText("Page 2").waitFor();
  assert.equal(new Set([...first, ...(await shown())]).size, 40);
  await page.getByRole("link", { name: "Previous" }).click();
  await page.getByText("Page 1").waitFor();
  assert.deepEqual((await shown()).slice(0, 10), first.slice(10));
});

scene("each decision can be taken back", drafts, async (stage) => {
  const { repo, page, cards, words, button, notice, go } = stage;
  const [id, text] = [await cards.first().getAttribute("data-item"), await words(0)];
  await button(cards.first(), "Approve").click();
  await button(await notice(text), "Undo").click();
  await notice("Undone");
  assert.deepEqual(repo.engmem("sync").written, []);
  await button(cards.first(), "Reject").click();
  await notice("Rejected");
  await page.keyboard.press("z");
  await notice("Undone");
  assert.equal(repo.having("draft").length, 40);

  repo.engmem("reject", id);
  await go(`/memory?id=${id}`);
  await button(page, "Make it a draft again").click();
  await notice("Reopened");
  await button(page, "Approve").click();
  await notice("Approved");
  repo.engmem("store", "Its successor.", "--supersedes", id);
  await page.reload();
  await button(page, "Bring it back").click();
  await notice("Brought back");
  assert.deepEqual(repo.having("active"), [text, "Its successor."]);
});

scene(
  "a memory is added, and any field and citation changed",
  (repo) => repo.write("a.py", "ONE = 1\nTWO = 2\nTHREE = 3\n"),
  async ({ repo, page, button, notice, go }) => {
    await go("/new");
    await page.locator("textarea:focus").fill("Numbers are small.");
    await page.getByLabel("Citations").fill("a.py:9");
    await button(page, "Store it").click();
    await notice("Not done");
    await page.getByLabel("Citations").fill("a.py:1\na.py:2");
    await button(page, "Store it").click();
    await (await notice("Stored")).getByRole("link").click();
    await page.getByText("Change details").click();
    await page.getByLabel("Citations").fill("a.py:2\na.py:3");
    await page.getByLabel("Kind").selectOption("lesson");
    await page.getByLabel("Tags").fill("maths, small");
    await page.getByLabel("Holds until").fill("2031-01-01");
    await button(page, "Save the details").click();
    const state = () => {
      const [{ kind, tags, valid_until, citations }] = repo.engmem("list").results;
      return [kind, tags, valid_until?.slice(0, 10), citations.map(({ line }) => line)];
    };
    const banner = await notice("Changed");
    assert.deepEqual(state(), ["lesson", ["maths", "small"], "2031-01-01", [2, 3]]);
    await button(banner, "Undo").click();
    await notice("Undone");
    assert.deepEqual(state(), ["note", [], undefined, [1, 2]]);
  },
);

scene("keys that outrun the server decide the cards in turn", drafts, async (stage) => {
  const { repo, page, cards, words, notice } = stage;
  await page.route("**/{decide,undo}", (route) => setTimeout(() => route.continue(), 1500));
  const meant = await Promise.all([0, 1, 2, 3].map(words));
  await cards.first().focus();
  for (const keys of ["a", "r", "aj", "r"]) {
    await page.keyboard.type(keys);
    await pause(page);
  }
  await notice(meant[3]);
  assert.deepEqual(repo.having("active"), [meant[0], meant[2]].sort());
  assert.deepEqual(repo.having("rejected"), [meant[1], meant[3]].sort());
  for (const key of "zz") {
    await page.keyboard.press(key);
    await pause(page);
  }
  await notice(`${meant[2].slice(0, -1)}” is as it was`);
  assert.equal(repo.having("draft").length, 38);
});

scene("a selection is not decided over an unsaved edit, or unseen", drafts, async (stage) => {
  const { repo, page, cards, button, notice } = stage;
  await cards.first().getByRole("checkbox").check();
  await cards.last().focus();
  await page.keyboard.press("r");
  await notice("The selection was out of sight");
  await cards.first().locator("summary", { hasText: "Edit" }).click();
  await cards.first().locator("textarea").fill("Corrected words.");
  await button(page.locator("#selection"), "Approve").click();
  await notice("this edit is not saved");
  assert.equal(repo.having("draft").length, 40);
});

scene("an undo is named, can be redone, and bars no earlier one", drafts, async (stage) => {
  const { repo, page, cards, button, notice, go } = stage;
  await go("/new");
  await page.getByLabel("What should").fill("Worth keeping.");
  await button(page, "Store it").click();
  await notice("Stored");
  await go("/");
  const id = await cards.first().getAttribute("data-item");
  await button(cards.first(), "Approve").click();
  await notice("Approved");
  repo.engmem("archive", id);
  await page.keyboard.press("z");
  await notice("Nothing was taken back");
  await page.keyboard.press("z");
  await button(await notice("“Worth keeping” is gone"), "Redo").click();
  await notice("Done again");
  assert.deepEqual(repo.having("active"), ["Worth keeping."]);
});

scene("a search that begins on another page loses no key", drafts, async (stage) => {
  const { page, cards, words } = stage;
  const [id, text] = [await cards.nth(5).getAttribute("data-item"), await words(5)];
  await page.keyboard.type(`/${id.slice(0, 12)}\n`);
  await page.waitForURL("**/search?*");
  assert.deepEqual(await page.locator(".passage").allInnerTexts(), [text]);
});
