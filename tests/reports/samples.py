"""Inputs for the reports: a small suite, a log, and score runs."""

import json
from pathlib import Path

MARKUP = "</script><img src=x onerror=alert(1)><b>bold</b> ``` | ]]> \x1b[31m\x00\u202e\ud83d"
SPELT_OUT = r"</script><img src=x onerror=alert(1)><b>bold</b> ``` | ]]> \x1b[31m\x00\u202e\ud83d"
KEY = "sk-" + "a1" * 16

SUITE = """
import pytest
from harness import call, say
from tests.support.agent import Agent, get_order, send_sms

@pytest.mark.executor
def test_finds_an_order():
    assert get_order("A1")["state"] == "shipped"

@pytest.mark.executor
def test_knows_the_state():
    assert get_order("A2")["state"] == "packed"

@pytest.mark.loop
def test_two_orders(model):
    model.watch(get_order)
    model.script([call("get_order", order_id="A1"), call("get_order", order_id="A2")], say("Both have shipped."))
    Agent().chat("Where are my orders?")

@pytest.mark.loop
def test_the_right_order(model):
    model.script(call("get_order", order_id="A1"), say("It has shipped."))
    Agent().chat("Where is order B2?")
    model.trace.expect(call("get_order", order_id="B2"))

@pytest.mark.scenario
def test_texts_the_status(model):
    model.watch(get_order)
    model.fault("timeout", tool=send_sms)
    model.script(
        [call("get_order", order_id="A1"), call("get_order", order_id="A2")],
        call("send_sms", phone="555-0100", text="Both have shipped"),
        say("Is there anything else?"),
    )
    Agent("swallows errors").chat("Text me the status of A1 and A2.")

@pytest.mark.scenario
def test_expects_its_finding(model):
    model.expect_findings("id-mismatch")
    model.script(call("get_order", order_id="A1"), say("Hm."))
    Agent("invents an id").chat("Where is A1?")

@pytest.mark.scenario
@pytest.mark.xfail(reason="a known bug")
def test_known_bug(model):
    model.script(call("get_order", order_id="A1"), say("Hm."))
    Agent("answers twice").chat("Where is A1?")

@pytest.mark.skip(reason="not today")
def test_later():
    pass
"""


def write_rows(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def asks(*ids, tool="get_order", arguments="{}"):
    calls = [{"id": one, "type": "function", "function": {"name": tool, "arguments": arguments}} for one in ids]
    return {"role": "assistant", "tool_calls": calls}


def tells(call_id, content="ok"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def user(text):
    return {"role": "user", "content": text}


def write_log(text="ok"):
    """A sound transcript, then one with `text` wherever an agent, a model or a tool can put it."""
    sound = [user("Hi"), asks("c1"), tells("c1")]
    broken = [user(text), asks("c1", text, tool=text, arguments=text), tells("c1", text), user("And?")]
    return write_rows("chats.jsonl", [{"messages": sound}, {"messages": broken}])


def write_score_inputs(cases=40, trials=1):
    """Variant "old" always misses every tenth case. "new" mends those, and misses three in ten by three mistakes."""
    tools = ["get_order", "send_sms", "search", "create_ticket"]

    def right(n):
        return {"name": tools[n % 4], "arguments": {"id": f"A{n}"}}

    def answer(variant, n, trial):
        wrong = {1: [right(n + 1)], 2: [], 3: [right(n) | {"arguments": {"id": "A0"}}]}
        if variant == "old":
            return [] if n % 10 == 0 else [right(n)]
        return [right(n)] if trial == 2 else wrong.get(n % 10, [right(n)])

    write_rows(
        "cases.jsonl", [{"id": f"case-{n}", "prompt": f"About A{n}", "expect": [right(n)]} for n in range(cases)]
    )
    for variant in ("old", "new"):
        samples = [(n, trial) for n in range(cases) for trial in range(1, trials + 1)]
        rows = [{"id": f"case-{n}", "trial": t, "tool_calls": answer(variant, n, t)} for n, t in samples]
        write_rows(f"{variant}.jsonl", [row | {"variant": variant} for row in rows])
