// A repository with `engmem ui` running on it, and a page in a real browser.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu"],
});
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

export function scene(name, prepare, play) {
  test(name, async (context) => {
    const repo = repository();
    prepare(repo);
    const server = spawn("engmem", ["ui", "--no-open"], { cwd: repo.cwd });
    context.after(() => server.kill());
    const address = String((await once(server.stdout, "data"))[0]).trim();
    const page = await browser.newPage({ viewport: { width: 1100, height: 700 } });
    context.after(() => page.close());
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    await page.goto(address);
    const cards = page.locator("article");
    await play({
      repo,
      page,
      cards,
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
