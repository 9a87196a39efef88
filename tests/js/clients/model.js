// A stand-in for a language model, on loopback. It makes a fixed list of tool calls, in whichever
// of four vendors' protocols it is asked, and keeps every request.
import { createServer } from "node:http";

const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

// Each gives the server-sent events of one reply: a tool call, or with none, the last word.
const protocols = {
  "/messages": (call, id) => [
    { type: "message_start", message: { id, role: "assistant", content: [], usage } },
    {
      type: "content_block_start",
      index: 0,
      content_block: call
        ? { type: "tool_use", id, name: call.name, input: {} }
        : { type: "text", text: "" },
    },
    {
      type: "content_block_delta",
      index: 0,
      delta: call
        ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
        : { type: "text_delta", text: "Done." },
    },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ],

  "/responses": (call, id) => {
    const text = { type: "output_text", text: "Done." };
    const item = call
      ? { type: "function_call", call_id: id, ...call, arguments: JSON.stringify(call.input) }
      : { type: "message", role: "assistant", id, content: [text] };
    if (typeof call?.input === "string") item.type = "custom_tool_call";
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ];
  },

  "/chat/completions": (call, id) => {
    const made = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const delta = call
      ? { role: "assistant", tool_calls: [{ index: 0, id, type: "function", function: made }] }
      : { role: "assistant", content: "Done." };
    const end = { index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" };
    return [{ index: 0, delta }, end].map((choice) => ({ id, choices: [choice] }));
  },

  ":streamGenerateContent": (call) => {
    const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: "Done." };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
};

export async function startModel(calls) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const path = request.url.split("?")[0];
    const protocol = Object.entries(protocols).find(([ending]) => path.endsWith(ending))?.[1];
    if (!protocol) return response.writeHead(404).end("{}");
    // A request without tools is a side errand, such as naming the session.
    const isTurn = JSON.parse(body).tools?.length > 0;
    const call = isTurn ? calls[requests.push(body) - 1] : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol(call, `call_${requests.length}`)) {
      response.write(
        `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
      );
    }
    response.end();
  });
  await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}
