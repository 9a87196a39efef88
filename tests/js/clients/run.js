// Runs real coding clients against a stand-in model, and checks what that model receives.
//
//   node tests/js/clients/run.js ENGMEM [--user] CLIENT…
//
// The clients must be on the PATH, and engmem must not. Each gets a scratch home folder.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { clients } from "./clients.js";
import { startModel } from "./model.js";

const { values, positionals } = parseArgs({
  options: {
    user: { type: "boolean" },
    setup: { type: "string", multiple: true },
  },
  allowPositionals: true,
});
const [binary, ...names] = positionals;
const engmem = path.resolve(binary);
const cache = process.env.ENGMEM_CACHE_DIR ?? path.join(os.homedir(), ".cache/engmem");

function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

/** A repository with notes that its team has connected, and a client's requests after one task in it. */
async function session(name, hasEngmem, script) {
  const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "engmem-client-")));
  const [home, repo, client] = [path.join(top, "home"), path.join(top, "repo"), clients[name]];
  const env = { HOME: home, PATH: process.env.PATH, ENGMEM_CACHE_DIR: cache };
  const run = (program, ...args) =>
    execFileSync(program, args, {
      cwd: repo,
      env,
      stdio: "pipe",
      encoding: "utf8",
    }).trim();
  const files = {
    pool: path.join(repo, "pool.py"),
    retry: path.join(repo, "retry.py"),
  };
  write(files.pool, "POOL_LIMIT = 4096\n");
  write(files.retry, "MAX_RETRIES = 7\n");
  write(path.join(repo, "AGENTS.md"), "Write in the team's own style.\n");
  // Codex gives a hook few of the variables that it was started with.
  fs.mkdirSync(path.join(home, ".cache"), { recursive: true });
  fs.symlinkSync(cache, path.join(home, ".cache/engmem"));
  run("git", "init", "-q");
  run("git", "add", "-A");
  run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Start");
  const ids = {
    pool: run(engmem, "store", "POOL_LIMIT is 4096.", "--cite", "pool.py:1"),
    retry: run(engmem, "store", "MAX_RETRIES is 7.", "--cite", "retry.py:1"),
    task: run(engmem, "store", "Invoices are rounded half to even, as the tax office demands."),
    error: run(engmem, "store", "If it says 'ledger is locked', stop the nightly import first."),
  };

  const model = await startModel(script(client, files, ids));
  for (const [file, text] of Object.entries(client.files?.(model.url) ?? {})) {
    write(path.join(home, file), text);
  }
  run(engmem, "setup", ...(values.setup ?? [name]), ...(values.user ? ["--user"] : []));
  if (hasEngmem) env.PATH = path.dirname(engmem) + path.delimiter + env.PATH;
  const options = {
    cwd: repo,
    env: { ...env, ...client.env?.(model.url) },
    timeout: 120_000,
  };
  const child = spawn(name, client.args("Why are invoice totals rounded oddly?"), options);
  child.stdin.end();
  const printed = await Promise.all([child.stdout.toArray(), child.stderr.toArray()]);
  model.stop();
  const outcome = {
    ids,
    requests: model.requests,
    printed: Buffer.concat(printed.flat()).toString(),
    pool: fs.readFileSync(files.pool, "utf8"),
    due: run(engmem, "due"),
  };
  fs.rmSync(top, { recursive: true, force: true });
  return outcome;
}

const readAndEdit = (client, files) => [
  client.read(files.pool),
  client.edit(files.pool, "POOL_LIMIT = 4096", "POOL_LIMIT = 17"),
];

async function withEngmem(name) {
  const { ids, requests, due } = await session(name, true, (client, files, ids) => [
    ...readAndEdit(client, files),
    client.shell("sed -i s/7/9/ *retry.py"),
    client.shell("python3 -c 'exit(\"fatal: ledger is locked\")'"),
    client.tool("manage_engineering_memory", {
      action: "propose_correction",
      record_id: ids.pool,
      statement: "POOL_LIMIT is 17.",
    }),
    client.tool("find", { query: "invoices rounded", limit: 1 }),
  ]);
  // What a request has for the first time is what the step before it brought.
  const brings = (step, words) =>
    (requests[step] ?? "").split(words).length > (requests[step - 1] ?? "").split(words).length;
  return {
    // Gemini reads only its own file, and OpenCode is reminded with the next prompt.
    ...(name !== "gemini" && {
      "the team's file": brings(0, "team's own style"),
    }),
    ...(name !== "opencode" && {
      reminder: brings(7, `left ${ids.retry.slice(0, 12)} outdated`),
    }),
    briefing: brings(0, "keeps decisions, risks and lessons in engmem"),
    prompt: brings(0, "may bear on the task"),
    read: brings(1, "POOL_LIMIT is 4096"),
    edit: brings(2, `just made ${ids.pool.slice(0, 12)} outdated`),
    "shell edit": brings(3, `just made ${ids.retry.slice(0, 12)} outdated`),
    error: brings(4, "stop the nightly import"),
    proposal: due.includes("POOL_LIMIT is 17"),
    "no repeat": brings(6, "given_earlier"),
    "an end": requests.length <= 8,
  };
}

async function withoutEngmem(name) {
  const { requests, pool, printed } = await session(name, false, readAndEdit);
  return {
    "read without engmem": requests[1]?.includes("POOL_LIMIT = 4096"),
    "edit without engmem": pool === "POOL_LIMIT = 17\n",
    "no failed hook": !/hook.*(error|fail|denied)|not found/i.test(
      printed.replace(/.*MCP.*/gi, ""),
    ),
  };
}

const missed = [];
for (const name of names) {
  const checks = Object.entries({
    ...(await withEngmem(name)),
    ...(await withoutEngmem(name)),
  });
  const failed = checks.filter(([, holds]) => !holds).map(([check]) => check);
  console.log(`${name}: ${checks.length - failed.length} of ${checks.length}`, ...failed);
  missed.push(...failed);
}
assert.deepEqual(missed, []);
