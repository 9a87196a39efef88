// OpenCode has no command hooks, so this plugin passes its events to `engmem hook opencode`.
// Its versions 1 and 2 have different plugin interfaces: the first calls `server`, the second `setup`.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/**
 * @typedef {{ tool: string, sessionID: string, callID: string }} Call
 * @typedef {{ type: string, text?: string, synthetic?: boolean, id?: string }} Part
 * @typedef {{ hookSpecificOutput?: { additionalContext: string }, reason?: string }} Reply
 * @typedef {{ session: { prompt: (request: object) => Promise<unknown> } }} Client
 */

/**
 * What version 2 gives to a plugin and to its hooks.
 * @typedef {{ type: string, text?: string }} Content
 * @typedef {{ content?: string | Content[], metadata?: { exit?: number } }} Result
 * @typedef {{
 *   prompt: { prompt: { text: string } },
 *   context: { system: Content[] },
 *   compaction: {},
 *   "experimental.idle": {},
 *   "execute.after": { tool: string, id: string, input: object, result?: Result },
 * }} Events
 * @typedef {<Name extends keyof Events>(
 *   name: Name,
 *   callback: (event: Events[Name] & { sessionID: string }) => Promise<void>,
 * ) => Promise<unknown>} Hook
 * @typedef {{ sessionID: string, text: string, resume: boolean }} Synthetic
 * @typedef {{ hook: Hook, synthetic: (message: Synthetic) => Promise<unknown> }} Sessions
 */

const WATCHED_TOOLS = /^(read|write|(multi)?edit|(apply_)?patch|bash|shell)$/;

/**
 * On Windows, npm puts only a script on the PATH, which cannot be started without a shell.
 * @returns {string}
 */
function program() {
  if (process.platform !== "win32") return "engmem";
  const packed = `engmem-win32-${process.arch}/bin/engmem.exe`;
  const places = ["engmem.exe", `node_modules/engmem/node_modules/${packed}`, `../${packed}`];
  const folders = (process.env.PATH ?? "").split(delimiter).filter((it) => isAbsolute(it));
  return folders.flatMap((it) => places.map((place) => join(it, place))).find(existsSync) ?? "";
}

/**
 * What engmem says at each moment of a session.
 * @param {string} directory
 */
function connect(directory) {
  /**
   * What engmem has to say, which is nothing if it fails or is not installed.
   * @type {(name: string, session: string | undefined, more?: object) => Promise<string>}
   */
  const ask = (name, session, more) =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: 10000 };
      try {
        const child = execFile(program(), ["hook", "opencode"], options, (_, output) => {
          try {
            /** @type {Reply} */
            const reply = JSON.parse(output);
            resolve(reply.hookSpecificOutput?.additionalContext ?? reply.reason ?? "");
          } catch {
            resolve("");
          }
        });
        const event = {
          cwd: directory,
          hook_event_name: name,
          session_id: session,
          ...more,
        };
        child.stdin?.on("error", () => {});
        child.stdin?.end(JSON.stringify(event));
      } catch {
        resolve("");
      }
    });

  /** @type {Map<string | undefined, Promise<string>>} */
  const briefings = new Map();
  /** @type {Set<string | undefined>} */
  const compacted = new Set();

  /** @param {string | undefined} session */
  const briefing = (session) => {
    if (!briefings.has(session)) {
      const source = compacted.delete(session) ? "compact" : "startup";
      briefings.set(session, ask("SessionStart", session, { source }));
    }
    return briefings.get(session);
  };

  return {
    briefing,

    /** @param {string} session */
    compacting(session) {
      briefings.delete(session);
      compacted.add(session);
    },

    /** @type {(session: string, prompt: string) => Promise<string>} */
    async onPrompt(session, prompt) {
      await briefing(session);
      return ask("UserPromptSubmit", session, { prompt });
    },

    /** @type {(call: Call, input: object | undefined) => Promise<void>} */
    async beforeTool({ tool, sessionID }, input) {
      if (!tool.startsWith("engmem_")) return;
      await ask("PreToolUse", sessionID, {
        tool_name: tool,
        tool_input: input,
      });
    },

    /** @type {(call: Call, input: object | undefined, output: string, exit?: number) => Promise<string>} */
    afterTool: ({ tool, sessionID, callID }, input, output, exit) =>
      ask("PostToolUse", sessionID, {
        tool_name: tool,
        tool_input: input,
        tool_use_id: callID,
        tool_response: { output, exit_code: exit },
      }),

    /** @param {string} session */
    reminder: (session) => ask("Stop", session),
  };
}

/** @param {{ directory: string, client: Client }} project */
async function server({ directory, client }) {
  const engmem = connect(directory);
  /** @type {Map<string, object>} */
  const inputs = new Map();

  return {
    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = await engmem.briefing(sessionID);
      if (text) output.system.push(text);
    },

    /** @type {(input: { sessionID: string }) => Promise<void>} */
    "experimental.session.compacting": async ({ sessionID }) => engmem.compacting(sessionID),

    /** @type {(input: { sessionID: string }, output: { parts: Part[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const last = typed.at(-1);
      if (!last) return;
      const prompt = typed.map((part) => part.text).join("\n");
      const text = await engmem.onPrompt(sessionID, prompt);
      // A synthetic part goes to the model, and is not shown as the user's.
      if (text) parts.push({ ...last, id: `${last.id}engmem`, text, synthetic: true });
    },

    /** @type {(call: Call, output: { args: object }) => Promise<void>} */
    "tool.execute.before": async (call, { args }) => {
      if (WATCHED_TOOLS.test(call.tool)) inputs.set(call.callID, args);
      await engmem.beforeTool(call, args);
    },

    /** @type {(call: Call, result: { output: string, metadata?: { exit?: number } }) => Promise<void>} */
    "tool.execute.after": async (call, result) => {
      const input = inputs.get(call.callID);
      if (!inputs.delete(call.callID)) return;
      const notes = await engmem.afterTool(call, input, result.output, result.metadata?.exit);
      if (notes) result.output += `\n\n${notes}`;
    },

    /** @type {(input: { event: { type: string, properties: { sessionID: string } } }) => Promise<void>} */
    event: async ({ event: { type, properties } }) => {
      const text = type === "session.idle" && (await engmem.reminder(properties.sessionID));
      if (!text) return;
      // A session is idle also when the user has stopped it, so the line waits for the next turn.
      const body = { noReply: true, parts: [{ type: "text", text }] };
      await client.session.prompt({ path: { id: properties.sessionID }, body }).catch(() => {});
    },
  };
}

/** @param {{ location: { directory: string }, session?: Sessions, tool?: { hook: Hook } }} context */
async function setup({ location, session, tool }) {
  // Late releases of version 1 call this as well as `server`, without these hooks.
  if (!session?.hook || !tool?.hook) return;
  const engmem = connect(location.directory);

  /**
   * A synthetic message goes to the model, and is not shown as the user's.
   * @param {Synthetic} message
   */
  const tell = async (message) => {
    if (message.text) await session.synthetic(message).catch(() => {});
  };

  await session.hook("context", async ({ sessionID, system }) => {
    const text = await engmem.briefing(sessionID);
    if (text) system.push({ type: "text", text });
  });

  await session.hook("compaction", async ({ sessionID }) => engmem.compacting(sessionID));

  await session.hook("prompt", async ({ sessionID, prompt }) =>
    tell({
      sessionID,
      text: await engmem.onPrompt(sessionID, prompt.text),
      resume: false,
    }),
  );

  await tool.hook("execute.after", async (event) => {
    const { result } = event;
    if (!result || !WATCHED_TOOLS.test(event.tool)) return;
    const { content = [], metadata } = result;
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
    const output = parts.map((part) => part.text ?? "").join("\n");
    const call = { ...event, callID: event.id };
    const text = await engmem.afterTool(call, event.input, output, metadata?.exit);
    if (text) event.result = { ...result, content: [...parts, { type: "text", text }] };
  });

  // This does not run when the user has stopped the session, so the agent may go on at once.
  await session.hook("experimental.idle", async ({ sessionID }) =>
    tell({ sessionID, text: await engmem.reminder(sessionID), resume: true }),
  );
}

export default { id: "engmem", server, setup };
