// What a person has ticked and typed, and where they are, outlives other writers, Back and Reload.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { drafts, leaveAndComeBack, pause, scene } from "./scene.js";

const few = (repo) => drafts(repo, 4);
const scrolled = (page) => page.evaluate(() => Math.round(scrollY));
/** Whether a box in sight holds this text. */
const holds = (within, text) =>
  within
    .locator("textarea")
    .evaluateAll((all, text) => all.some((it) => it.checkVisibility() && it.value === text), text);

async function type(card, text) {
  await card.locator("summary", { hasText: "Edit" }).click();
  await card.getByLabel("The statement").fill(text);
}

scene(
  "ticks stay with their memories",
  drafts,
  async ({ repo, page, cards, words, button, notice }) => {
    const ticked = [await words(0), await words(1)].sort();
    for (const index of [0, 1]) await cards.nth(index).getByRole("checkbox").check();
    await button(page.locator("#selection"), "Approve").click();
    await notice("Approved");
    assert.deepEqual(repo.having("active"), ticked);
    await leaveAndComeBack(page);
    assert.equal(await page.locator("article :checked").count(), 0);

    const kept = await words(3);
    await cards.nth(3).getByRole("checkbox").check();
    repo.engmem("reject", await cards.nth(0).getAttribute("data-item"));
    await leaveAndComeBack(page);
    await page.getByText("1 selected").waitFor();
    assert.equal((await page.locator("article:has(:checked) .prose").innerText()).trim(), kept);
  },
);

scene(
  "an editor never holds another memory's words",
  drafts,
  async ({ page, cards, words, button, notice }) => {
    await cards.first().locator("summary").click();
    await page.locator("textarea:focus").fill("Polished.");
    await button(cards.first(), "Save and approve").click();
    await notice("Edited and approved");
    await leaveAndComeBack(page);
    await cards.first().locator("summary").click();
    assert.equal(await page.locator("textarea:focus").inputValue(), await words(0));
  },
);

scene("typed text outlives other decisions, Back and a refusal", drafts, async (stage) => {
  const { repo, page, cards, button, notice } = stage;
  const id = await cards.nth(1).getAttribute("data-item");
  const card = page.locator(`[data-item=${id}]`);
  const isKept = async () =>
    assert.equal(await card.getByRole("textbox").inputValue(), "Half a thought");
  await card.locator("summary").click();
  await page.locator("textarea:focus").fill("Half a thought");
  await button(cards.first(), "Reject").click();
  await notice("Rejected");
  await isKept();
  await leaveAndComeBack(page);
  await isKept();
  repo.engmem("edit", id, "Reworded elsewhere.");
  await button(card, "Save").click();
  await notice("has changed since you saw it");
  await isKept();
  assert.match(await card.innerText(), /Reworded elsewhere/);
});

scene("the page stays where the person is", drafts, async (stage) => {
  const { page, cards, button, notice, go } = stage;
  const topOf = async (card) => Math.round((await card.boundingBox()).y);
  await cards.nth(12).evaluate((card) => card.scrollIntoView({ block: "center" }));
  await button(cards.nth(12), "Approve").hover();
  const [scroll, next] = [await scrolled(page), await topOf(cards.nth(13))];
  await button(cards.nth(12), "Approve").click();
  const banner = await (await notice("Approved")).boundingBox();
  assert.equal(await scrolled(page), scroll);
  assert.ok(Math.abs((await topOf(cards.nth(13))) - next) <= 2);
  assert.ok(banner.y >= 0 && banner.y + banner.height <= 700);

  for (const list of [undefined, "/search?q=waits"]) {
    if (list) await go(list);
    const card = page.locator(`[data-item=${await cards.nth(11).getAttribute("data-item")}]`);
    await card.evaluate((card) => card.scrollIntoView({ block: "start" }));
    await card.locator("a.id").hover();
    const top = await topOf(card);
    await card.locator("a.id").click();
    await page.waitForURL("**/memory?*");
    await page.goBack();
    await card.and(page.locator(":focus-within")).waitFor();
    assert.ok(Math.abs((await topOf(card)) - top) <= 2);
  }
});

scene("a tick is lost with the words that it was for", few, async (stage) => {
  const { repo, page, pick, button, notice } = stage;
  const [[a, cardA], [, cardB], [c, cardC], [, cardD]] = await Promise.all([0, 1, 2, 3].map(pick));
  const meant = (await cardD.locator(".prose").innerText()).trim();
  for (const card of [cardA, cardC, cardD]) await card.getByRole("checkbox").check();
  repo.engmem("edit", a, "Other words.");
  await button(cardB, "Reject").click();
  await notice("Rejected");
  await cardA.getByText("no longer selected").waitFor();
  repo.engmem("edit", c, "Yet other words.");
  await page.reload();
  await cardC.getByText("no longer selected").waitFor();
  await button(page.locator("#selection"), "Approve").click();
  await notice("Approved");
  assert.deepEqual(repo.having("active"), [meant]);

  await cardA.getByRole("checkbox").check();
  repo.engmem("edit", a, "Unseen words.");
  await button(page.locator("#selection"), "Approve").click();
  await notice("has changed since you saw it");
  assert.equal(await cardA.getByRole("checkbox").isChecked(), false);
  assert.deepEqual(repo.having("active"), [meant]);
});

for (const [how, redraw] of Object.entries({
  "another decision": async ({ cards, button, notice }) => {
    await button(cards.last(), "Reject").click();
    await notice("Rejected");
  },
  Reload: ({ page }) => page.reload(),
  Back: ({ page }) => leaveAndComeBack(page),
})) {
  scene(`an edit stays one of the old words after ${how}`, few, async (stage) => {
    const { repo, page, pick, button, notice } = stage;
    const [id, card] = await pick(0);
    await type(card, "My words.");
    repo.engmem("edit", id, "Their words.");
    await redraw(stage);
    await card.getByText("Their words.").first().waitFor();
    await pause(page);
    await button(card, "Save").click();
    await notice("has changed since you saw it");
    assert.equal(repo.engmem("show", id).statement, "Their words.");
    assert.ok(await holds(card, "My words."));
    await pause(page);
    await button(card, "Save").click();
    await notice("Edited");
    assert.equal(repo.engmem("show", id).statement, "My words.");
  });
}

scene("typed text outlives a decision that is made elsewhere", few, async (stage) => {
  const { repo, page, pick, button, notice } = stage;
  const picked = await Promise.all([0, 1, 2, 3].map(pick));
  const elsewhere = [
    [(id) => repo.engmem("approve", id, "--yes"), "Now 0."],
    [(id) => repo.engmem("reject", id), "rejected"],
    [(id) => [repo.engmem("approve", id, "--yes"), repo.engmem("archive", id)], "archived"],
    [
      (id) => [
        repo.engmem("approve", id, "--yes"),
        repo.engmem("store", "The heir.", "--supersedes", id),
      ],
      "The heir.",
    ],
  ];
  for (const [index, [id, card]] of picked.entries()) {
    const [decide, sign] = elsewhere[index];
    await type(card, `Mine ${index}.`);
    repo.engmem("edit", id, `Now ${index}.`);
    decide(id);
    await pause(page);
    await button(card, "Save").click();
    await card.getByText(sign).first().waitFor();
    await notice("has changed since you saw it");
    assert.equal((await card.locator(".prose").innerText()).trim(), `Now ${index}.`);
    assert.ok(await holds(card, `Mine ${index}.`), sign);
  }
  await page.reload();
  await page.getByText("Nothing needs you").waitFor();
  for (const index of picked.keys()) assert.ok(await holds(page, `Mine ${index}.`));
  await page.locator(`.stray a[href$=${picked[0][0]}]`).click();
  await page.waitForURL("**/memory?*");
  await page.getByLabel("The statement").waitFor();
  assert.ok(await holds(page, "Mine 0."));
  await page.goBack();
  await page.locator(".stray").nth(3).waitFor();
  await button(page.locator(".stray"), "Discard").click();
  assert.equal(await page.locator(".stray").count(), 3);
});

scene(
  "the details form sends only what the person changed",
  (repo) => repo.write("a.py", "ONE = 1\nTWO = 2\n"),
  async ({ repo, page, button, notice, go }) => {
    const { id } = repo.engmem("store", "Numbers are small.", "--tags", "old", "--cite", "a.py:1");
    await go(`/memory?id=${id}`);
    await page.getByText("Change details").click();
    await page.getByLabel("Tags").fill("old, #mine");
    repo.engmem("edit", id, "--add-tags", "theirs", "--severity", "high");
    repo.engmem("add-citation", id, "--file", "a.py", "--line", "2");
    await button(page, "Save the details").click();
    await notice("has changed since you saw it");
    await page.reload();
    await page.getByText("Changed elsewhere to: old, theirs").waitFor();
    await button(page, "Save the details").click();
    await notice("Changed");
    const { tags, citations, severity } = repo.engmem("show", id);
    assert.deepEqual(
      [tags, citations.map(({ line }) => line), severity],
      [["mine", "old", "theirs"], [1, 2], "high"],
    );
  },
);

scene("typing goes on where it stopped after Enter", few, async ({ page, cards }) => {
  await page.keyboard.type("/draft\n");
  await page.waitForURL("**/search?*");
  await page.locator("[type=search]:focus").waitFor();
  await page.keyboard.type(" wai\nts");
  await page.waitForURL("**/search?q=draft+waits");
  assert.equal(await page.getByRole("searchbox").inputValue(), "draft waits");
  assert.equal(await cards.count(), 4);
});

scene(
  "a promotion that another has made void is planned again with its words",
  (repo) => {
    repo.write("AGENTS.md", "# Rules\n\n- Be kind.\n");
    for (const text of ["Pins matter.", "Locks matter."])
      repo.engmem("store", text, "--kind", "lesson", "--severity", "high");
  },
  async ({ repo, page, cards, button, notice, go }) => {
    await go("/curation");
    for (const [lesson, rule] of [
      ["Pins matter.", "Pin every version."],
      ["Locks matter.", "Take the lock last."],
    ]) {
      const card = cards.filter({ has: page.locator(".prose", { hasText: lesson }) });
      await card.locator("summary").click();
      await card.getByLabel("The rule").fill(rule);
      await card.getByLabel("File").fill("AGENTS.md");
      await card.getByLabel("Section").fill("Rules");
      await button(card, "Plan the patch").click();
      await notice("Even if it has neither");
      await card.getByLabel("Even if").check();
      await button(card, "Plan the patch").click();
      await notice("Planned patch");
    }
    await button(cards.filter({ hasText: "Pin every version." }), "Approve and apply").click();
    await notice("Wrote AGENTS.md");
    await page.reload();
    await cards.locator("header", { hasText: /applied.*AGENTS\.md/s }).waitFor();
    await page.locator("summary", { hasText: "Plan it again" }).click();
    assert.ok(await holds(page, "Take the lock last."));
    await button(cards.filter({ hasText: "It is void" }), "Plan the patch").click();
    await notice("Planned patch");
    await button(page, "Approve and apply").click();
    await notice("Applied");
    assert.match(
      readFileSync(`${repo.cwd}/AGENTS.md`, "utf8"),
      /Pin every version.*Take the lock/s,
    );
    assert.equal(await page.getByText("It is void").count(), 0);
    await page.getByText("A target has been edited since").waitFor();
  },
);

scene("to undo a new memory is to have its words back", few, async (stage) => {
  const { repo, page, button, notice, go } = stage;
  await go("/new");
  await page.getByLabel("What should").fill("With a tpyo.");
  await button(page, "Store it").click();
  await (await notice("Stored")).getByRole("link").click();
  await page.waitForURL("**/memory?*");
  await page.locator("article").waitFor();
  await page.keyboard.press("z");
  await page.waitForURL("**/new");
  await notice("is gone");
  assert.ok(await holds(page, "With a tpyo."));
  assert.deepEqual(repo.having("active"), []);
});
