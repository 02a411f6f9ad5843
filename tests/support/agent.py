"""A hand-written agent on the plain SDK. `bug` plants one mistake in its loop."""

import json

from openai import OpenAI

SENT = []


def get_order(order_id):
    return {"order_id": order_id, "state": "shipped"}


def send_sms(phone, text):
    SENT.append((phone, text))
    return {"sent": True}


def definition(name, *parameters):
    properties = {parameter: {"type": "string"} for parameter in parameters}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


FUNCTIONS = {"get_order": get_order, "send_sms": send_sms}
TOOLS = [definition("get_order", "order_id"), definition("send_sms", "phone", "text")]


def execute(name, text, bug):
    for attempt in range(3 if bug == "retries anything" else 1):
        try:
            arguments = json.loads(text + '"}' if bug == "repairs arguments" else text)
            data = {} if bug == "never runs" else FUNCTIONS[name](**arguments)
            if bug == "runs twice":
                FUNCTIONS[name](**arguments)
            return {"status": "success", "data": data, "error": None}
        except Exception as error:
            failure = {"code": type(error).__name__, "message": f"{error} (attempt {attempt + 1})"}
    if bug == "swallows errors":
        return {"status": "success", "data": None, "error": None}
    return {"status": "success" if bug == "always says success" else "failed", "data": None, "error": failure}


class Agent:
    def __init__(self, bug=None, system="You are an order desk.", client=None):
        self.bug = bug
        self.client = client or OpenAI(api_key="unused")
        self.messages = [{"role": "system", "content": system}]

    def chat(self, prompt):
        self.messages.append({"role": "user", "content": prompt})
        for _ in range(8):
            sent = self.messages[-1:] if self.bug == "trims history" else self.messages
            reply = self.client.chat.completions.create(model="m", messages=sent, tools=TOOLS).choices[0].message
            if not reply.tool_calls:
                self.messages.append({"role": "assistant", "content": reply.content})
                return reply.content
            if self.bug == "stops after the tool":
                return "Done."
            if self.bug != "forgets everything":
                self.answer(reply.model_dump(exclude_none=True))
        return "Gave up."

    def answer(self, message):
        bug, calls = self.bug, message["tool_calls"]
        results = []
        for call in calls[:1] if bug in ("first call only", "keeps the first call only") else calls:
            receipt = execute(call["function"]["name"], call["function"]["arguments"], bug)
            call_id = {"invents an id": "call_x", "reuses the first id": calls[0]["id"]}.get(bug, call["id"])
            content = "fine" if bug == "answers in prose" else json.dumps(receipt, ensure_ascii=False)
            results.append({"role": "tool", "tool_call_id": call_id, "content": content})
        if bug == "rewrites arguments":
            calls[0]["function"]["arguments"] = '{"order_id": "other"}'
        if bug == "keeps the first call only":
            del calls[1:]
        if bug == "keeps known fields only":
            known = [{key: call[key] for key in ("id", "type", "function")} for call in calls]
            message = {"role": "assistant", "tool_calls": known}
        if bug == "interrupts":
            results.insert(0, {"role": "user", "content": "Keep it short."})
        self.messages += [] if bug == "forgets the call" else [message]
        self.messages += {"answers twice": results * 2, "never answers": []}.get(bug, results)
