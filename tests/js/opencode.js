// The plugin that `engmem setup opencode` wrote, called as OpenCode calls it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { pathToFileURL } from "node:url";

const { Engmem } = await import(pathToFileURL(".opencode/plugins/engmem.js"));
const sent = [];
const client = { session: { prompt: async ({ body }) => sent.push(body) } };
const plugin = await Engmem({ directory: process.cwd(), client });

const prompt = { system: [] };
await plugin["experimental.chat.system.transform"]({ sessionID: "s" }, prompt);
assert.match(prompt.system[0], /five minutes early/);

async function use(tool, args) {
  const [call, result] = [{ tool, sessionID: "s", callID: "c" }, { output: "code" }];
  await plugin["tool.execute.before"](call, { args });
  await plugin["tool.execute.after"](call, result);
  return result.output;
}
const read = () => use("read", { filePath: "auth.py" });

assert.match(await read(), /^code\n\n<engmem-memory>.*five minutes early/s);
assert.equal(await read(), "code");
await plugin["experimental.session.compacting"]({ sessionID: "s" });
await plugin["experimental.chat.system.transform"]({ sessionID: "s" }, prompt);
assert.match(await read(), /five minutes early/);

const parts = [{ type: "text", id: "p", text: "Tidy up auth.py" }];
await plugin["chat.message"]({ sessionID: "t" }, { parts });
assert.ok(parts[1].synthetic && parts[1].text.includes("five minutes early"));

fs.writeFileSync("pool.py", "POOL_LIMIT = 17\n");
assert.match(await use("bash", { command: "sed -i s/4096/17/ pool.py" }), /has just made/);
const idle = { event: { type: "session.idle", properties: { sessionID: "s" } } };
await plugin.event(idle);
await plugin.event(idle);
assert.ok(sent.length === 1 && sent[0].noReply && sent[0].parts[0].text.includes("outdated"));

process.env.PATH = "";
assert.equal(await use("read", { filePath: "pool.py" }), "code");
