// What the review page counts, groups and draws.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { scene } from "./scene.js";

/** Notes on a deleted file, on a folder, and on a sound file together with five others and a lost one. */
function livedIn(repo) {
  const others = ["a", "b", "c", "d", "e"].map((name) => `docs/${name}.txt`);
  for (const path of ["scripts/old.sh", "scripts/new.sh", "lib/gone.py", ...others])
    repo.write(path, `${path}\n`);
  repo.commit();
  const about = (text, ...citations) => ({ text, citations });
  repo.import([
    ...Array.from({ length: 25 }, (_, n) => about(`Step ${n} comes first.`, "scripts/old.sh")),
    about("Both are run at night.", ...others, "scripts/new.sh", "lib/gone.py"),
    about("## Limits\n\nAlert when latency > 500 ms - or errors | timeouts.", "scripts"),
  ]);
  for (const path of ["scripts/old.sh", "lib/gone.py"]) rmSync(`${repo.cwd}/${path}`);
  repo.commit();
}

scene("one decision settles a cause", livedIn, async ({ repo, page, cards, button, notice }) => {
  await page
    .locator(".causes li", { hasText: "scripts/old.sh was deleted" })
    .getByText("25 memories")
    .click();
  await cards.first().getByRole("checkbox").uncheck();
  assert.equal(await cards.count(), 25);
  await page.getByRole("link", { name: "← Inbox" }).click();
  await page.locator(".causes").getByText("25 memories").click();
  await page.locator("#selection", { hasText: "24 selected" }).waitFor();
  await button(page.locator("#selection"), "Archive").click();
  const banner = await notice("23 more memories");
  assert.equal(repo.having("archived").length, 24);
  await button(banner, "Undo").click();
  await notice("Undone");
  assert.equal(repo.having("archived").length, 0);
});

scene("every count leads to a list of that length", livedIn, async ({ page, cards, go }) => {
  for (const address of ["/health", "/health?folder=scripts"]) {
    await go(address);
    const links = await page
      .locator("main a[href^='/search']")
      .evaluateAll((all) => all.map((link) => [link.href, Number.parseInt(link.textContent, 10)]));
    assert.ok(links.length >= 7);
    for (const [list, count] of links) {
      await go(list);
      assert.equal(
        Number(/(\d+) memor\w+, newest/.exec(await page.innerText("main"))?.[1] ?? 0),
        count,
        list,
      );
    }
  }
  await go("/health");
  await page.locator(".tile", { hasText: "scripts/" }).getByText("25 outdated").waitFor();
  assert.doesNotMatch(await page.locator(".tile", { hasText: "docs/" }).innerText(), /outdated/);
  await go("/search?path=scripts&outlook=outdated");
  const reasons = await cards.filter({ hasText: "at night" }).locator(".places").innerText();
  assert.match(reasons, /scripts\/new.sh\s+intact\s+lib\/gone.py\s+missing/);
});

scene("an excerpt keeps its signs", livedIn, async ({ page, go }) => {
  for (const address of ["/search", "/search?q=latency"]) {
    await go(address);
    await page.getByText("latency > 500 ms - or errors | timeouts").waitFor();
  }
});

scene(
  "a search says that it is under way, and abandons the last",
  livedIn,
  async ({ page, cards, go }) => {
    await go("/search?status=stale");
    const held = [];
    await page.route("**/search?*", (route) => held.push(route));
    const first = page.waitForRequest("**/search?q=step*");
    await page.getByRole("searchbox").fill("step");
    await first;
    await page.getByText("Searching…").waitFor();
    const [abandoned, second] = [
      page.waitForEvent("requestfailed"),
      page.waitForRequest("**/search?q=night*"),
    ];
    await page.getByRole("searchbox").fill("night");
    assert.match((await abandoned).url(), /q=step/);
    const request = await second;
    while (held.at(-1)?.request() !== request) await page.waitForTimeout(20);
    await held.at(-1).continue();
    await page.getByText("Searching…").waitFor({ state: "hidden" });
    assert.equal(await cards.count(), 1);
  },
);

scene(
  "the trend places runs by their dates",
  (repo) => {
    repo.engmem("store", "A note.");
    for (const day of ["01", "02", "11"])
      repo.run("engmem", ["recompute"], { env: { ...process.env, ENGMEM_NOW: `2026-02-${day}` } });
  },
  async ({ page, go }) => {
    await go("/health");
    const points = await page
      .locator("circle.all")
      .evaluateAll((all) => all.map((point) => `${point.getAttribute("cx")} ${point.textContent}`));
    assert.deepEqual(points, [
      "0.00% 2026-02-01 00:00 UTC, all: 1",
      "10.00% 2026-02-02 00:00 UTC, all: 1",
      "100.00% 2026-02-11 00:00 UTC, all: 1",
    ]);
  },
);

scene(
  "Health gives an empty store its next step, and no button that does nothing",
  () => {},
  async ({ page, go }) => {
    await go("/health");
    assert.equal(await page.locator("main button").count(), 0);
    await page.getByRole("link", { name: "Add the first one" }).click();
    await page.waitForURL("**/new");
  },
);
