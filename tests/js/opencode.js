// The plugin that `engmem setup opencode` wrote, called as OpenCode 1 and 2 call it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { pathToFileURL } from "node:url";

const { default: engmem } = await import(pathToFileURL(".opencode/plugins/engmem.js"));
const sent = [];
const client = { session: { prompt: async ({ body }) => sent.push(body) } };
const plugin = await engmem.server({ directory: process.cwd(), client });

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

// Version 1 also calls `setup`, with no hooks to offer.
await engmem.setup({});

const [hooks, told] = [{}, []];
const hook = async (name, callback) => Object.assign(hooks, { [name]: callback });
await engmem.setup({
  location: { directory: process.cwd() },
  session: { hook, synthetic: async (message) => told.push(message) },
  tool: { hook },
});

async function useIn2(tool, input, content = [{ type: "text", text: "code" }]) {
  const event = { tool, sessionID: "u", id: "c", input, result: { content } };
  await hooks["execute.after"](event);
  return event.result.content.map((part) => part.text).join("|");
}
const readIn2 = (content) => useIn2("read", { path: "auth.py" }, content);

fs.writeFileSync("pool.py", "POOL_LIMIT = 4096\n");
const system = [];
await hooks.context({ sessionID: "u", system });
assert.match(system[0].text, /five minutes early/);
assert.match(await readIn2(), /^code\|<engmem-memory>.*five minutes early/s);
assert.equal(await readIn2(), "code");
await hooks.compaction({ sessionID: "u" });
await hooks.context({ sessionID: "u", system });
assert.match(await readIn2("plain"), /^plain\|.*five minutes early/s);
await hooks["execute.after"]({ tool: "read", sessionID: "u", input: {}, status: "error" });

await hooks.prompt({ sessionID: "v", prompt: { text: "Tidy up auth.py" } });
assert.ok(told.length === 1 && !told[0].resume && told[0].text.includes("five minutes early"));

fs.writeFileSync("pool.py", "POOL_LIMIT = 18\n");
assert.match(await useIn2("shell", { command: "sed -i s/4096/18/ pool.py" }), /has just made/);
await hooks["experimental.idle"]({ sessionID: "u" });
await hooks["experimental.idle"]({ sessionID: "u" });
assert.ok(told.length === 2 && told[1].resume && told[1].text.includes("outdated"));

process.env.PATH = "";
assert.equal(await useIn2("read", { path: "pool.py" }), "code");
assert.equal(await use("read", { filePath: "pool.py" }), "code");

// On Windows, npm leaves the program itself in a package below the folder that is on the PATH.
if (process.platform !== "win32") {
  const packed = `../npm/node_modules/engmem/node_modules/engmem-win32-${process.arch}/bin`;
  fs.mkdirSync(packed, { recursive: true });
  fs.writeFileSync(`${packed}/engmem.exe`, `#!/bin/sh\necho '{"reason":"packed"}'`, {
    mode: 0o755,
  });
  process.env.PATH = fs.realpathSync("../npm");
  Object.defineProperty(process, "platform", { value: "win32" });
  assert.equal(await read(), "code\n\npacked");
}
