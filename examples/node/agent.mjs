// An order desk that knows nothing of the harness: node agent.mjs [--stream] "Where is order A1?"
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import OpenAI from "openai";

const MOST_TURNS = 8;
const ORDERS = new Map([["A1", "shipped"], ["A2", "packing"]]);

const tools = [
  {
    type: "function",
    function: {
      name: "get_order",
      description: "Look up the state of an order by its id.",
      parameters: { type: "object", properties: { order_id: { type: "string" } }, required: ["order_id"] },
    },
  },
];

function getOrder({ order_id }) {
  if (!ORDERS.has(order_id)) throw new Error(`there is no order ${JSON.stringify(order_id)}`);
  return { order_id, state: ORDERS.get(order_id) };
}

// Every call gets a receipt, also one that fails.
function receiptFor({ name, arguments: json }) {
  const started = performance.now();
  const receipt = (status, result, error) => ({ status, result, error, execute_time_ms: performance.now() - started });
  try {
    if (name !== "get_order") throw new Error(`there is no tool ${name}`);
    return receipt("success", getOrder(JSON.parse(json)), null);
  } catch (error) {
    return receipt("error", null, error.message);
  }
}

async function answer(prompt, stream) {
  const { completions } = new OpenAI().chat; // reads OPENAI_BASE_URL and OPENAI_API_KEY
  const messages = [{ role: "user", content: prompt }];
  for (let turn = 0; turn < MOST_TURNS; turn++) {
    const request = { model: process.env.OPENAI_MODEL ?? "gpt-4.1-mini", messages, tools };
    const completion = await (stream ? completions.stream(request).finalChatCompletion() : completions.create(request));
    const { message } = completion.choices[0];
    if (!message.tool_calls?.length) return message.content;
    messages.push(message);
    for (const [index, call] of message.tool_calls.entries()) {
      call.id ||= `call_${turn}_${index}`; // some servers send an empty id
      messages.push({ role: "tool", tool_call_id: call.id, content: JSON.stringify(receiptFor(call.function)) });
    }
  }
  return `I gave up after ${MOST_TURNS} turns.`;
}

const { values, positionals } = parseArgs({ options: { stream: { type: "boolean" } }, allowPositionals: true });
console.log(await answer(positionals.join(" ") || (await text(process.stdin)).trim(), values.stream));
