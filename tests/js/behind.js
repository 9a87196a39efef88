// The review page stays right while the store and the code change behind it.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { drafts, pause, scene } from "./scene.js";

const few = (repo) => drafts(repo, 3);
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

/** More pins than the inbox checks before it first answers. */
function crowded(repo) {
  repo.write("old.sh", "echo old\n");
  repo.write("a.py", times(280, (n) => `LIMIT_${n} = ${n}\n`).join(""));
  repo.commit();
  repo.import([
    ...times(41, (n) => ({ text: `Step ${n} comes first.`, citations: ["old.sh"] })),
    ...times(280, (n) => ({ text: `Note ${n}.`, citations: [`a.py:${n + 1}`] })),
  ]);
}

scene("the inbox looks before it says what waits", crowded, async (stage) => {
  const { repo, page, cards, button, notice, go } = stage;
  const count = (total) => page.getByRole("link", { name: `All ${total}`, exact: true }).waitFor();
  await page.getByText("Nothing needs you").waitFor();
  rmSync(`${repo.cwd}/old.sh`);
  await go("/");
  assert.equal(await cards.count(), 20);
  await count(41);

  await page.locator(".causes").getByText("41 memories").click();
  await cards.first().getByRole("checkbox").uncheck();
  await button(page.locator("#selection"), "Archive").click();
  const banner = await notice("Archived");
  assert.equal(await cards.count(), 1);
  await button(banner, "Undo").click();
  await notice("Undone");
  await count(41);
  assert.equal(await cards.count(), 20);
  await page.getByRole("link", { name: "Next" }).click();
  await page.getByText("Page 2").waitFor();
  assert.equal(await cards.count(), 20);

  rmSync(`${repo.cwd}/a.py`);
  await go("/");
  await count(321);
});

scene("Enter on a tick box decides nothing", few, async ({ repo, page, cards }) => {
  await cards.first().getByRole("checkbox").check();
  for (const box of [cards.first().getByRole("checkbox"), page.getByLabel("1 selected")])
    await box.press("Enter");
  await pause(page);
  assert.equal(await page.locator("#notices .banner").count(), 0);
  assert.equal(repo.having("draft").length, 3);
});

scene("a card that has just changed takes no decision", few, async (stage) => {
  const { repo, page, pick, button, notice } = stage;
  const [[, first], [id, second]] = await Promise.all([0, 1].map(pick));
  repo.engmem("edit", id, "Slipped in.");
  // The click comes as the new words do, and so was meant for the old.
  await second.evaluate((card) => {
    const click = () => card.querySelector("[value=approve]")?.click();
    new MutationObserver(click).observe(card, { childList: true });
  });
  await button(first, "Reject").click();
  await second.getByText("changed elsewhere").waitFor();
  await pause(page);
  assert.deepEqual(repo.having("active"), []);
  await button(second, "Approve").click();
  await notice("Approved");
});

scene("a banner covers nothing that cannot be scrolled clear", drafts, async (stage) => {
  const { page, cards, button, notice, go } = stage;
  const isClearAtTheEnd = (control) =>
    control.evaluate((it) => {
      scrollTo(0, document.documentElement.scrollHeight);
      const banner = document.querySelector("#notices .banner").getBoundingClientRect();
      return it.getBoundingClientRect().bottom <= banner.top && banner.bottom <= innerHeight;
    });
  await page.setViewportSize({ width: 420, height: 700 });
  await button(cards.first(), "Approve").click();
  await notice("Approved");
  assert.ok(await isClearAtTheEnd(page.getByRole("link", { name: "Next" })));
  await go("/new");
  await page.getByLabel("What should").fill("A memory with a statement that fills two lines.");
  await button(page, "Store it").click();
  await notice("Stored");
  assert.ok(await isClearAtTheEnd(button(page, "Store it")));
});

scene(
  "the pages of a search are slices of one ranking",
  // Repeating one word raises BM25, and having both raises the rank, so the two orders differ.
  (repo) =>
    repo.import(
      times(330, (n) => ({
        text: [
          n % 3 === 1 ? "" : "git ".repeat(n % 3 === 0 ? 1 : 2 + (n % 5)),
          n % 3 === 2 ? "" : "workflow ".repeat(n % 3 === 0 ? 1 : 2 + (n % 7)),
          times(n % 3 === 0 ? 10 + n : 1, (word) => `w${n}x${word}`).join(" "),
        ].join(""),
      })).concat(times(900, (n) => ({ text: `Something else, ${n}.` }))),
    ),
  async ({ page, cards, go }) => {
    const seen = [];
    for (let number = 1; number <= 6; number++) {
      await go(`/search?q=git+workflow&page=${number}`);
      seen.push(...(await cards.evaluateAll((all) => all.map((card) => card.dataset.item))));
    }
    assert.equal(new Set(seen).size, 120);
    await page.getByRole("link", { name: "Next" }).waitFor();
  },
);

scene(
  "search understands a day, a tag and an id as people give them",
  () => {},
  async ({ repo, page, cards, go }) => {
    const store = (at, ...args) =>
      JSON.parse(
        repo.run("engmem", ["store", ...args, "--json"], {
          env: { ...process.env, ENGMEM_NOW: at },
        }),
      );
    const { id, created_at } = repo.engmem("store", "Stored today.", "--tags", "auth,#12");
    store("2020-05-05T15:00:00Z", "Stored long ago.");
    const found = async (query) => {
      await go(`/search?${new URLSearchParams(query)}`);
      return cards.locator(".passage").allInnerTexts();
    };
    for (const field of ["as_of", "known_at"]) {
      assert.equal((await found({ [field]: created_at.slice(0, 10) })).length, 2);
      assert.deepEqual(await found({ [field]: "2020-05-05" }), ["Stored long ago."]);
      assert.deepEqual(await found({ [field]: "2020-05-04" }), []);
    }
    // West of Greenwich, the person's day can be behind the server's.
    assert.equal((await found({ as_of: "2020-05-04", today: "2020-05-04" })).length, 2);
    for (const query of [{ tag: "#auth" }, { q: id.slice(4, 12) }])
      assert.deepEqual(await found(query), ["Stored today."]);
    await page.getByRole("link", { name: "##12" }).click();
    await page.getByText("1 memory, newest first").waitFor();

    for (const address of ["/search?signs_in=nowhere", "/agents?outcome=blocked"]) {
      await go(address);
      assert.match(await page.locator(".empty h2").innerText(), /matches/);
    }
  },
);

scene(
  "each field can be cleared, and a refusal names it as the form does",
  () => {},
  async ({ repo, page, button, notice, go }) => {
    const flags = ["--tags=a", "--scope=web", "--source=me", "--origin=chat", "--max-age-days=900"];
    const dates = [
      "--observed-at=2020-01-01",
      "--valid-from=2020-01-02",
      "--valid-until=2090-01-01",
    ];
    const { id, created_at } = repo.engmem("store", "A note.", "--volatile", ...flags, ...dates);
    await go(`/memory?id=${id}`);
    await page.getByText("Change details").click();
    await page.getByLabel("Holds until").fill("2019-01-01");
    await button(page, "Save the details").click();
    assert.match(await (await notice("Not done")).innerText(), /later “Holds until”.*“Holds from”/);
    for (const field of await page.locator(".editor .filters input").all()) await field.fill("");
    await button(page, "Save the details").click();
    await notice("Changed");
    const { tags, valid_from, ...rest } = repo.engmem("show", id);
    const { scope, source, origin, observed_at, valid_until, max_age_days } = rest;
    assert.deepEqual(
      [scope, source, origin, observed_at, valid_until, max_age_days, ...tags].filter(Boolean),
      [],
    );
    assert.equal(valid_from, created_at);
  },
);

scene("a settled card has its new words, and an Undo while that works", few, async (stage) => {
  const { repo, page, cards, words, button, notice } = stage;
  await cards.first().locator("summary").click();
  await page.locator("textarea:focus").fill("Polished.");
  await button(cards.first(), "Save and approve").click();
  await notice("Edited and approved");
  assert.equal(await words(0), "Polished.");
  assert.equal(await button(cards.first(), "Undo").count(), 1);
  repo.engmem("store", "A newcomer.", "--draft");
  repo.engmem("sync");
  await button(page, "Check now").click();
  await cards.nth(3).waitFor();
  assert.equal(await words(3), "A newcomer.");
  await button(page, "Recent").click();
  await page.locator("#recent").getByText("Cannot be undone now").waitFor();
  assert.equal(await button(page, "Undo").count(), 0);
});

scene("after a refusal the keys stay with the refused card", few, async (stage) => {
  const { repo, page, pick, notice } = stage;
  const [id, card] = await pick(0);
  repo.engmem("edit", id, "Revised.");
  await card.focus();
  await page.keyboard.press("a");
  await notice("has changed since you saw it");
  await pause(page);
  await page.keyboard.press("a");
  await notice("Approved");
  assert.deepEqual(repo.having("active"), ["Revised."]);
});

scene(
  "a conflict that is settled elsewhere takes no second ruling",
  (repo) => {
    const ids = ["Use tabs.", "Use spaces."].map((text) => repo.engmem("store", text).id);
    repo.engmem("contradict", ...ids);
  },
  async ({ repo, page, cards, button, notice }) => {
    await page.getByLabel("Why").fill("my reason");
    const ids = (await cards.getAttribute("data-item")).split(" ");
    repo.engmem("resolve", ...ids, "--keep", "both", "--reason", "different files");
    await button(page, "Keep this one").click();
    await notice("has changed since you saw it");
    await cards.getByText("decided elsewhere").waitFor();
    assert.equal(await button(page, "Keep this one").count(), 0);
    assert.equal(await cards.locator(".stray textarea").inputValue(), "my reason");
  },
);

scene(
  "a cause shows every word that it vouches for, and leaves out what has a correction",
  (repo) => {
    repo.write("old.sh", "echo old\n");
    for (const text of [`${"Long words. ".repeat(20)}The tail.`, "Second.", "Third."])
      repo.engmem("store", text, "--cite", "old.sh");
    rmSync(`${repo.cwd}/old.sh`);
  },
  async ({ repo, page, cards, button, notice }) => {
    await page.locator(".causes").getByText("3 memories").click();
    await page.getByText("The tail.").waitFor();
    const id = await cards.filter({ hasText: "Third." }).getAttribute("data-item");
    repo.engmem("store", "Corrected.", "--draft", "--supersedes", id);
    await button(page.locator("#selection"), "Still true").click();
    await notice("has changed since you saw it");
    assert.equal(await cards.count(), 2);
    assert.equal(await page.locator("#selection button:not([name]):visible").count(), 0);
  },
);

scene(
  "the inbox catches up when the person comes back to it",
  () => {},
  async ({ repo, page }) => {
    repo.engmem("store", "A newcomer.", "--draft");
    await page.evaluate(() => dispatchEvent(new Event("focus")));
    await page.getByText("A newcomer.").first().waitFor();
  },
);

scene("one's own change refuses none of one's other edits", few, async (stage) => {
  const { repo, page, pick, button, notice, go } = stage;
  const [id] = await pick(0);
  await go(`/memory?id=${id}`);
  await page.locator("summary", { hasText: "Edit" }).click();
  await page.getByLabel("The statement").fill("My words.");
  await page.getByText("Change details").click();
  await page.getByLabel("Tags").fill("mine");
  await button(page, "Save the details").click();
  await notice("Changed");
  await button(page, "Save").click();
  await notice("Edited");
  assert.equal(repo.engmem("show", id).statement, "My words.");
});
