"""Work that is measured at two sizes. The agent here speaks plain httpx, so that no SDK's cost hides the harness's."""

import json
import random
from collections import Counter
from pathlib import Path

import httpx2
import logs
import pytest
from orders import BASE_URL, SYSTEM, TOOLS, answer, order_ids, query_order, question

import harness
from harness import Model, call, say

_SUITE = """
import httpx2, pytest
from growth import Agent
from harness import call, say

client = httpx2.Client()

@pytest.mark.parametrize("number", range({size}))
def test_order(model, number):
    model.script(call("query_order", order_id=f"SO{{number}}"), say("On its way."))
    assert Agent(client).ask("Where is my order?") == "On its way."
"""


class Agent:
    """One conversation. One that `trims` sends only its prompts and its last call, so that requests keep one size."""

    def __init__(self, client, id_suffix="", trims=False):
        self.client, self.id_suffix, self.trims = client, id_suffix, trims
        self.messages = [{"role": "system", "content": SYSTEM}]
        self.bytes_sent = 0

    def ask(self, prompt):
        self.messages.append({"role": "user", "content": prompt})
        while calls := self._next_message().get("tool_calls"):
            for asked in calls:
                result = json.dumps(query_order(**json.loads(asked["function"]["arguments"])))
                self.messages.append({"role": "tool", "tool_call_id": asked["id"] + self.id_suffix, "content": result})
        return self.messages[-1]["content"]

    def _next_message(self):
        if self.trims:
            del self.messages[2:-2]
        body = json.dumps({"model": "gpt-4o-mini", "messages": self.messages, "tools": TOOLS})
        self.bytes_sent += len(body)
        self.messages.append(
            self.client.post(f"{BASE_URL}/chat/completions", content=body).json()["choices"][0]["message"]
        )
        return self.messages[-1]


def turns(size, meter):
    """Each request repeats the history, so the input itself grows as the square of the turns."""
    model = Model()
    agent = Agent(httpx2.Client(transport=model.transport()))
    with meter():
        for order_id in order_ids(size):
            model.script(call("query_order", order_id=order_id), say(answer(order_id)))
            assert agent.ask(question(order_id)) == answer(order_id)
        findings = model.finish()
    assert findings == []
    return {"units": agent.bytes_sent / 1000}


def steps_read(size, meter):
    """Each reply is made from the Trace so far."""
    _steps_read(size, meter, trims=True)


def steps_read_with_history(size, meter):
    return {"units": _steps_read(size, meter, trims=False).bytes_sent / 1000}


def _steps_read(size, meter, trims):
    def next_order(trace):
        return call("query_order", order_id=str(int(trace.steps[-1].receipt["order_id"]) + 1))

    model = Model()
    model.watch(query_order)
    model.script(call("query_order", order_id="1"), *[next_order] * (size - 1), say("All on their way."))
    agent = Agent(httpx2.Client(transport=model.transport()), trims=trims)
    with meter():
        agent.ask("Where are my orders?")
        findings = model.finish()
    assert (findings, model.trace.calls[-1].arguments) == ([], {"order_id": str(size)})
    return agent


def logged_turns(size, meter):
    messages = list(logs.conversation(size, random.Random(0)))
    messages[2]["tool_call_id"] = "call_other"
    Path("long.json").write_text(json.dumps(messages))
    with meter():
        checked = harness.check("long.json")
    assert [found.rule for found in checked.findings] == ["id-mismatch"]


def tests(size, meter):
    file = Path(f"test_{size}.py")
    file.write_text(_SUITE.format(size=size))
    with meter():
        status = pytest.main(["-q", "--import-mode=importlib", str(file)])
    assert status == pytest.ExitCode.OK


def batch(size, meter):
    assert _batch(Model(), size, meter) == {}


def watched_batch(size, meter):
    """Every other call is the same, which is the hard case for telling which run was for which."""
    model = Model()
    model.watch(query_order)
    assert _batch(model, size, meter) == {}
    assert [len(step.runs) for step in model.trace.steps] == [1] * size


def broken_batch(size, meter):
    assert _batch(Model(), size, meter, id_suffix="_other") == {"unanswered-call": size, "orphan-result": size}


def _batch(model, size, meter, id_suffix=""):
    calls = [call("query_order", order_id=one if n % 2 else "SO-SAME") for n, one in enumerate(order_ids(size))]
    agent = Agent(httpx2.Client(transport=model.transport()), id_suffix)
    with meter():
        model.script(calls, say("All on their way."))
        assert agent.ask("Where are my orders?") == "All on their way."
        model.trace.expect(*reversed(calls))
        findings = model.finish()
    return Counter(found.rule for found in findings)
