"""Logs to import, and a user's module to import them for."""

import json
from pathlib import Path

LOOP = """
import json
from openai import OpenAI

TOLD = []

def chat(prompt):
    messages = [{"role": "user", "content": prompt}]
    client = OpenAI()
    while True:
        reply = client.chat.completions.create(model="m", messages=messages).choices[0].message
        messages.append(reply.model_dump(exclude_none=True))
        if not reply.tool_calls:
            return reply.content
        for call, content in zip(reply.tool_calls, run_all(reply.tool_calls)):
            TOLD.append(content)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": content})

def run_all(calls):
    return [run(call.function.name, json.loads(call.function.arguments)) for call in calls]

def run(name, arguments):
    value = TOOLS[name](**arguments)
    return value if isinstance(value, str) else json.dumps(value)

def get_order(order):
    raise SystemExit("the real tool ran")

def refund(order):
    raise SystemExit("the real tool ran")

TOOLS = {"get_order": get_order, "refund": refund}
"""


def user(text):
    return {"role": "user", "content": text}


def said(text):
    return {"role": "assistant", "content": text}


def called(*calls, text=None):
    """Each call is an id, a name and arguments."""
    written = [
        {"id": id, "function": {"name": name, "arguments": each if isinstance(each, str) else json.dumps(each)}}
        for id, name, each in calls
    ]
    return {"role": "assistant", "content": text, "tool_calls": written}


def told(id, content):
    return {"role": "tool", "tool_call_id": id, "content": content if isinstance(content, str) else json.dumps(content)}


def look_up(result, order=7, answer="Here it is."):
    return [user(f"Where is {order}?"), called(("a", "get_order", {"order": order})), told("a", result), said(answer)]


def write_log(*conversations, name="log.jsonl", **beside):
    rows = (json.dumps({"messages": messages, **beside}) for messages in conversations)
    Path(name).write_text("\n".join(rows), encoding="utf-8")
    return name
