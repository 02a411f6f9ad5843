"""The agent that is replayed and scripted: a plain loop on the openai SDK, with one tool."""

import json
import socket

SYSTEM = "You are the order desk of a shop. Look an order up before you say anything about it."
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "query_order",
            "description": "Look up an order's status by its id.",
            "parameters": {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]},
        },
    }
]

# A port that we hold and do not listen on: a request that nothing serves fails, and goes nowhere.
_dead_end = socket.socket()
_dead_end.bind(("127.0.0.1", 0))
BASE_URL = f"http://127.0.0.1:{_dead_end.getsockname()[1]}/v1"


def query_order(order_id):
    return {"order_id": order_id, "state": "shipped", "carrier": "Parcelway"}


def order_ids(count):
    return [f"SO{number:06}" for number in range(count)]


def question(order_id):
    return f"Where is order {order_id}?"


def answer(order_id):
    return f"Order {order_id} is on its way with Parcelway."


def client_on(transport=None):
    import openai

    http = openai.DefaultHttpxClient(transport=transport) if transport else None
    return openai.OpenAI(api_key="unused", base_url=BASE_URL, http_client=http, max_retries=0)


def ask(client, prompt, turns=2):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
    for _ in range(turns):
        said = client.chat.completions.create(model="gpt-4o-mini", messages=messages, tools=TOOLS).choices[0].message
        if not said.tool_calls:
            return said.content
        messages.append(said.to_dict())
        for call in said.tool_calls:
            result = query_order(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
    return None
