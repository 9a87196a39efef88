// OpenCode has no command hooks, so this plugin passes its events to `engmem hook opencode`.
import { execFile } from "node:child_process";

/** @typedef {{ tool: string, sessionID: string, callID: string }} Call */

/** @param {{ directory: string }} project */
export const Engmem = async ({ directory }) => {
  /**
   * What engmem has to say, which is nothing if it fails.
   * @param {object} event
   * @returns {Promise<string>}
   */
  const ask = (event) =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: 5000 };
      const child = execFile("engmem", ["hook", "opencode"], options, (_, reply) => {
        try {
          resolve(JSON.parse(reply).hookSpecificOutput.additionalContext);
        } catch {
          resolve("");
        }
      });
      child.stdin?.on("error", () => {});
      child.stdin?.end(JSON.stringify({ cwd: directory, ...event }));
    });

  /** @type {Map<string | undefined, Promise<string>>} */
  const briefings = new Map();
  /** @type {Map<string, object>} */
  const inputs = new Map();

  return {
    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const event = { hook_event_name: "SessionStart", session_id: sessionID, source: "clear" };
      if (!briefings.has(sessionID)) briefings.set(sessionID, ask(event));
      const briefing = await briefings.get(sessionID);
      if (briefing) output.system.push(briefing);
    },

    /** @type {(input: { sessionID: string }) => Promise<void>} */
    "experimental.session.compacting": async ({ sessionID }) => {
      briefings.delete(sessionID);
    },

    /** @type {(call: Call, output: { args: object }) => Promise<void>} */
    "tool.execute.before": async ({ tool, callID }, { args }) => {
      if (/^(read|write|(multi)?edit|(apply_)?patch)$/.test(tool)) inputs.set(callID, args);
    },

    /** @type {(call: Call, result: { output: string }) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID, callID }, result) => {
      const input = inputs.get(callID);
      if (!inputs.delete(callID)) return;
      const event = { hook_event_name: "PostToolUse", session_id: sessionID };
      const notes = await ask({ ...event, tool_name: tool, tool_input: input });
      if (notes) result.output += `\n\n${notes}`;
    },
  };
};
