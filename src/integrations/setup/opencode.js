// OpenCode has no command hooks, so this plugin passes its events to `engmem hook opencode`.
import { execFile } from "node:child_process";

/**
 * @typedef {{ tool: string, sessionID: string, callID: string }} Call
 * @typedef {{ type: string, text?: string, synthetic?: boolean, id?: string }} Part
 * @typedef {{ hookSpecificOutput?: { additionalContext: string }, reason?: string }} Reply
 * @typedef {{ session: { prompt: (request: object) => Promise<unknown> } }} Client
 */

/** @param {{ directory: string, client: Client }} project */
export const Engmem = async ({ directory, client }) => {
  /**
   * What engmem has to say, which is nothing if it fails or is not installed.
   * @type {(name: string, session: string | undefined, more?: object) => Promise<string>}
   */
  const ask = (name, session, more) =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: 10000 };
      try {
        const child = execFile("engmem", ["hook", "opencode"], options, (_, output) => {
          try {
            /** @type {Reply} */
            const reply = JSON.parse(output);
            resolve(reply.hookSpecificOutput?.additionalContext ?? reply.reason ?? "");
          } catch {
            resolve("");
          }
        });
        const event = { cwd: directory, hook_event_name: name, session_id: session, ...more };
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
  /** @type {Map<string, object>} */
  const inputs = new Map();

  /** @param {string | undefined} session */
  const briefing = (session) => {
    if (!briefings.has(session)) {
      const source = compacted.delete(session) ? "compact" : "startup";
      briefings.set(session, ask("SessionStart", session, { source }));
    }
    return briefings.get(session);
  };

  return {
    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = await briefing(sessionID);
      if (text) output.system.push(text);
    },

    /** @type {(input: { sessionID: string }) => Promise<void>} */
    "experimental.session.compacting": async ({ sessionID }) => {
      briefings.delete(sessionID);
      compacted.add(sessionID);
    },

    /** @type {(input: { sessionID: string }, output: { parts: Part[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const last = typed.at(-1);
      if (!last) return;
      await briefing(sessionID);
      const prompt = typed.map((part) => part.text).join("\n");
      const text = await ask("UserPromptSubmit", sessionID, { prompt });
      // A synthetic part goes to the model, and is not shown as the user's.
      if (text) parts.push({ ...last, id: `${last.id}engmem`, text, synthetic: true });
    },

    /** @type {(call: Call, output: { args: object }) => Promise<void>} */
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      if (/^(read|write|(multi)?edit|(apply_)?patch|bash|shell)$/.test(tool))
        inputs.set(callID, args);
    },

    /** @type {(call: Call, result: { output: string, metadata?: { exit?: number } }) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID, callID }, result) => {
      const input = inputs.get(callID);
      if (!inputs.delete(callID)) return;
      const notes = await ask("PostToolUse", sessionID, {
        tool_name: tool,
        tool_input: input,
        tool_use_id: callID,
        tool_response: { output: result.output, exit_code: result.metadata?.exit },
      });
      if (notes) result.output += `\n\n${notes}`;
    },

    /** @type {(input: { event: { type: string, properties: { sessionID: string } } }) => Promise<void>} */
    event: async ({ event: { type, properties } }) => {
      const text = type === "session.idle" && (await ask("Stop", properties.sessionID));
      if (!text) return;
      // A session is idle also when the user has stopped it, so the line waits for the next turn.
      const body = { noReply: true, parts: [{ type: "text", text }] };
      await client.session.prompt({ path: { id: properties.sessionID }, body }).catch(() => {});
    },
  };
};
