// A repository with `engmem ui` running on it, and a page in a real browser.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { chromium, firefox } from "playwright-core";

const { CHROMIUM, FIREFOX } = process.env;
// A stock Firefox is driven through WebDriver BiDi. Playwright 1.66 needs more of that than its ESR has.
const browser = FIREFOX
  ? await firefox.launch({ channel: "moz-firefox", executablePath: FIREFOX })
  : await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu"] });
after(() => browser.close());

export function repository() {
  const cwd = mkdtempSync(join(process.cwd(), "../scene-"));
  const run = (program, args, options) =>
    execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe", ...options });
  run("git", ["init", "-q"]);
  const engmem = (...args) => JSON.parse(run("engmem", [...args, "--json"]));
  return {
    cwd,
    run,
    engmem,
    write(path, text) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    },
    commit: () => run("sh", ["-c", "git add -A && git commit -qm Change"]),
    import: (rows) =>
      run("engmem", ["import", "-"], { input: rows.map((row) => JSON.stringify(row)).join("\n") }),
    having: (status) =>
      engmem("sql", `SELECT statement FROM all_memories WHERE status = '${status}' ORDER BY 1`).map(
        (row) => row.statement,
      ),
  };
}

export const drafts = (repo, count = 40) =>
  repo.import(
    Array.from({ length: count }, (_, id) => ({ id, text: `Draft ${id} waits.`, status: "draft" })),
  );

export async function leaveAndComeBack(page) {
  await page.getByRole("link", { name: "Agents" }).click();
  await page.waitForURL("**/agents");
  await page.goBack();
}

/** Longer than a key waits for the rest of a word, and than a card that has changed takes no decision. */
export const pause = (page) => page.waitForTimeout(1100);

export function scene(name, prepare, play) {
  test(name, async (context) => {
    const repo = repository();
    prepare(repo);
    const server = spawn("engmem", ["ui", "--no-open"], { cwd: repo.cwd });
    context.after(() => server.kill());
    const address = String((await once(server.stdout, "data"))[0]).trim();
    const page = await browser.newPage({ viewport: { width: 1100, height: 700 } });
    context.after(() => page.close());
    page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 30_000));
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    await page.goto(address);
    const cards = page.locator("article");
    await play({
      repo,
      page,
      cards,
      /** A card's id, and the card wherever it comes to stand. */
      async pick(index) {
        const id = await cards.nth(index).getAttribute("data-item");
        return [id, page.locator(`[data-item=${id}]`)];
      },
      words: async (index) => (await cards.nth(index).locator(".prose").innerText()).trim(),
      button: (within, name) =>
        within.getByRole("button", { name: new RegExp(`^${name}( |$)`) }).first(),
      /** The confirmation, once the page has finished with it. */
      async notice(text) {
        // It quotes a statement without the full stop.
        const banner = page.locator("#notices .banner", { hasText: text.replace(/\.$/, "") });
        await banner.waitFor();
        await page.locator("body:not([aria-busy])").waitFor();
        return banner;
      },
      go: (path) => page.goto(new URL(path, address).href),
    });
    assert.deepEqual(faults, []);
  });
}
