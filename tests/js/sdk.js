// The official TypeScript SDK against `engmem mcp`, in a repository with one memory about auth.py.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "sdk", version: "1" });
await client.connect(
  new StdioClientTransport({ command: "engmem", args: ["mcp"], env: process.env }),
);
assert.equal((await client.listTools()).tools.length, 9);

async function call(name, args, isError = false) {
  const result = await client.callTool({ name, arguments: args });
  assert.equal(result.isError, isError, result.content[0].text);
  return JSON.parse(result.content[0].text);
}

// Store, find and validate.
const { id } = await call("store", {
  information: "The billing job charges twice on leap days, since it counts a year as 365 days.",
  metadata: "billing, dates",
});
const [hit] = (await call("find", { query: "customers invoiced double in February", limit: 5 }))
  .results;
assert.deepEqual([hit.id, hit.corroboration_status, hit.unreviewed], [id, "unverified", true]);
await call("validate", { id });

// A controlled change.
const root = process.cwd();
const started = await call("start_controlled_change", {
  root,
  scope: { allowed_files: ["auth.py"] },
  intent: "Shorten the refresh buffer",
});
const { intent_id, edit_allowed } = started;
assert.equal(edit_allowed, true);
const [known] = (await call("get_relevant_memory", { root, intent_id })).records;
assert.equal(known.corroboration_status, "supported");

writeFileSync("auth.py", `import os\n${readFileSync("auth.py", "utf8").replace("300", "60")}`);
await call("finish_controlled_change", { intent_id }, true);
const note = await call("manage_engineering_memory", {
  action: "record_candidate",
  record_type: "change_rationale",
  statement: "The provider's tokens now last five minutes, so the buffer is one.",
  subject_path: "auth.py",
});
const finished = await call("finish_controlled_change", { intent_id });
assert.deepEqual([finished.outcome, finished.notes], ["accepted", [note.record_id]]);
assert.equal(finished.made_stale[0].id, known.id);

const query = (args) => call("query_engineering_memory", args);
assert.equal((await query({ mode: "stale" })).records[0].id, known.id);
assert.equal((await query({ mode: "for_path", path: "auth.py" })).records.length, 2);
assert.equal((await query({ mode: "trajectory_search", query: "buffer" })).results.length, 1);
await call("manage_engineering_memory", { action: "approve", record_id: note.record_id }, true);
await client.close();
