// The plugin that `engmem setup opencode` wrote, called as OpenCode calls it.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

const { Engmem } = await import(pathToFileURL(".opencode/plugins/engmem.js"));
const plugin = await Engmem({ directory: process.cwd() });

const prompt = { system: [] };
await plugin["experimental.chat.system.transform"]({ sessionID: "s" }, prompt);
assert.match(prompt.system[0], /five minutes early/);

async function read() {
  const [call, result] = [{ tool: "read", sessionID: "s", callID: "c" }, { output: "code" }];
  await plugin["tool.execute.before"](call, { args: { filePath: "auth.py" } });
  await plugin["tool.execute.after"](call, result);
  return result.output;
}

assert.match(await read(), /^code\n\n<engmem-memory>.*five minutes early/s);
assert.equal(await read(), "code");
await plugin["experimental.session.compacting"]({ sessionID: "s" });
await plugin["experimental.chat.system.transform"]({ sessionID: "s" }, prompt);
assert.match(await read(), /five minutes early/);
