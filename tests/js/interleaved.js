// A person's actions on the page, shuffled by a seed with another process's writes. Every wording is
// unique, so the store says whose it is.
import assert from "node:assert/strict";
import { drafts, leaveAndComeBack, pause, scene } from "./scene.js";

const STEPS = Number(process.env.STEPS ?? 60);
const SEEDS = (process.env.SEEDS ?? "1 2").split(" ").map(Number);

/** Whole numbers below a limit. */
function dice(seed) {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

async function play(seed, { repo, page, button, go }) {
  const roll = dice(seed);
  const stored = () =>
    repo.engmem(
      "sql",
      "SELECT id, statement, status, tags FROM all_memories ORDER BY created_at, external_id",
    );
  const wordsOn = async (card) => (await card.locator(".prose").innerText()).trim();
  const cardOf = (id) => page.locator(`article[data-item=${id}]`);
  const idle = () => page.locator("body:not([aria-busy])").waitFor();
  /** Each by id: the words in view when it was ticked, the unsaved text, and the words that this replaces. */
  const [ticked, typed, replaces] = [new Map(), new Map(), new Map()];
  const tags = [];
  const done = { approvals: 0, refusals: 0 };
  let [serial, memories] = [0, stored()];

  /** The memories that the click has changed, each as it was and as it is. */
  async function press(control) {
    if ((await page.locator(".news").count()) > 0) await pause(page);
    await control.click();
    await idle();
    const pairs = stored().map((now) => [memories.find(({ id }) => id === now.id), now]);
    return pairs.filter(
      ([old, now]) => old.statement !== now.statement || old.status !== now.status,
    );
  }
  const isRefused = async () => {
    const count = await page.locator("#notices [role=alert]").count();
    done.refusals += count;
    return count > 0;
  };
  function expectApproved(changes, chosen) {
    for (const [, { id, statement }] of changes) assert.equal(statement, chosen.get(id));
    done.approvals += changes.length;
  }

  const person = {
    tick: async (id, card) => {
      const box = card.getByRole("checkbox");
      if (!(await box.isVisible()) || (await box.isChecked())) return;
      ticked.set(id, await wordsOn(card));
      await box.check();
    },
    type: async (id, card) => {
      const box = card.getByLabel("The statement");
      if ((await box.count()) === 0) return;
      if (!(await box.isVisible())) await card.locator("summary", { hasText: "Edit" }).click();
      if (!typed.has(id)) replaces.set(id, await wordsOn(card));
      typed.set(id, `Typed ${serial++}.`);
      await box.fill(typed.get(id));
    },
    save: async () => {
      const id = [...typed.keys()][roll(typed.size)];
      const save = id && button(cardOf(id), "Save");
      if (!(await save?.isVisible())) return;
      const changes = await press(save);
      if (await isRefused()) {
        assert.deepEqual(changes, []);
        replaces.set(id, await wordsOn(cardOf(id)));
        assert.equal(replaces.get(id), memories.find((it) => it.id === id).statement);
      } else if (changes.length > 0) {
        const wordings = changes.flat().map(({ statement }) => statement);
        assert.deepEqual(wordings, [replaces.get(id), typed.get(id)]);
        typed.delete(id);
      }
    },
    approve: async (id, card) => {
      if (!(await button(card, "Approve").isVisible())) return;
      const chosen = new Map([[id, await wordsOn(card)]]);
      expectApproved(await press(button(card, "Approve")), chosen);
      await isRefused();
    },
    approveTicked: async () => {
      const approve = button(page.locator("#selection"), "Approve");
      if (await approve.isVisible()) expectApproved(await press(approve), ticked);
    },
    leave: () => (roll(2) ? page.reload() : leaveAndComeBack(page)),
    tag: async (id) => {
      await go(`/memory?id=${id}`);
      await page.getByText("Change details").click();
      const [field, tag] = [page.getByLabel("Tags"), `mine${serial++}`];
      await field.fill(`${await field.inputValue()}, ${tag}`);
      if (roll(2)) other.tag(id);
      do await press(button(page, "Save the details"));
      while (await isRefused());
      tags.push([id, tag]);
      await page.goBack();
    },
  };
  const other = {
    edit: (id) => repo.engmem("edit", id, `Theirs ${serial++}.`),
    tag: (id) => {
      tags.push([id, `theirs${serial++}`]);
      repo.engmem("edit", id, "--add-tags", tags.at(-1)[1]);
    },
    decide: (id) => (roll(2) ? repo.engmem("approve", id, "--yes") : repo.engmem("reject", id)),
  };
  const { tick, type, save, approve, approveTicked, leave, tag } = person;
  const steps = [
    tick,
    tick,
    tick,
    type,
    type,
    save,
    save,
    save,
    approve,
    approveTicked,
    approveTicked,
  ]
    .concat([leave, tag])
    .concat([other.edit, other.edit, other.edit, other.edit, other.tag, other.decide]);

  for (let number = 0; number < STEPS; number++) {
    // Keeping to a few of the drafts makes the two meet.
    const waiting = memories.filter(({ status }) => status === "draft").slice(0, 3);
    if (waiting.length === 0) break;
    const [step, { id }] = [steps[roll(steps.length)], waiting[roll(waiting.length)]];
    await step(id, cardOf(id));
    await page.locator("#notices").waitFor({ state: "attached" });
    await page.waitForLoadState();
    memories = stored();
    const inSight = await page
      .locator("textarea")
      .evaluateAll((all) => all.filter((it) => it.checkVisibility()).map((it) => it.value));
    for (const text of typed.values())
      assert.ok(inSight.includes(text), `step ${number} lost “${text}”`);
    for (const [id, tag] of tags)
      assert.ok(
        JSON.stringify(memories.find((it) => it.id === id).tags).includes(tag),
        `step ${number} lost ${tag}`,
      );
  }
  assert.ok(done.approvals > 0 && done.refusals > 0, JSON.stringify(done));
}

for (const seed of SEEDS)
  scene(
    `seed ${seed}`,
    (repo) => drafts(repo, 18),
    (stage) => play(seed, stage),
  );
