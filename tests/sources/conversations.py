"""One conversation of four requests in Chat Completions, as a sound agent and as faulty ones would send it."""

import json
from copy import deepcopy
from pathlib import Path

TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": {"order": {}}}}}
    for name in ("get_order", "cancel_order")
]
FAULTS = (None, "wrong id", "dropped call", "dropped result", "dropped both", "altered", "new id", "trimmed")


def calling(call_id, name, order=7):
    function = {"name": name, "arguments": json.dumps({"order": order})}
    return {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]}


def conversation(user="ann", fault=None):
    """Each request's messages, with the model's reply. The fault is in what is sent back about the second call."""
    first, second = f"call_{user}_0001", f"call_{user}_0002"
    asked, answer = calling(second, "cancel_order"), {"role": "assistant", "content": f"Anything else, {user}?"}
    result = {"role": "tool", "tool_call_id": second, "content": "cancelled"}
    sent_back = {
        "wrong id": [asked, result | {"tool_call_id": "call_other"}],
        "dropped call": [result],
        "dropped result": [asked],
        "dropped both": [{"role": "user", "content": "Go on."}],
        "altered": [calling(second, "cancel_order", 8), result],
        "new id": [calling("call_made_up", "cancel_order"), result | {"tool_call_id": "call_made_up"}],
    }.get(fault, [asked, result])
    one = [{"role": "user", "content": "Cancel order 7."}]
    two = [*one, calling(first, "get_order"), {"role": "tool", "tool_call_id": first, "content": "open"}]
    three = [*(one if fault == "trimmed" else two), *sent_back]
    four = [*three, answer, {"role": "user", "content": "No, thanks."}]
    return deepcopy([(one, two[1]), (two, asked), (three, answer), (four, {"role": "assistant", "content": "Bye."})])


def completion(message, reply_id="r"):
    return {"id": reply_id, "object": "chat.completion", "choices": [{"index": 0, "message": message}]}


def false_claim(user="ann"):
    """Three requests: the first result has a wrong id, the second is an error, and the model claims success."""
    (one, first), (two, second), (three, _), _ = conversation(user)
    two[2]["tool_call_id"] = three[2]["tool_call_id"] = "call_other"
    three[4]["content"] = "Error: order not found"
    return [(one, first), (two, second), (three, {"role": "assistant", "content": "Your order has been cancelled."})]


def save(name, rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def summary(report):
    """The transcripts, the calls, each finding's rule, and what could not be read."""
    return (
        report["transcripts"],
        report["calls"],
        sorted(found["rule"] for found in report["findings"]),
        report["problems"],
    )


BOTH_FAULTS = (1, 2, ["id-mismatch", "unbacked-claim"], [])
