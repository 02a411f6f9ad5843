"""The reference loop and the example's agent stay sound whatever the model does. The rules judge every test."""

import json

import openai
import pytest
from openai import OpenAI

from harness import ProviderError, UsageError, call, run_loop, say
from scenarios.order_desk import tools
from scenarios.order_desk.agent import Agent
from scenarios.order_desk.store import store
from tests.support.sdks import httpx_of

FIRST, SECOND = (call("query_order", order_id=f"SO2026082700{number}") for number in (1, 2))


@pytest.fixture(autouse=True)
def desk(no_provider_settings, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    store.reset()


@pytest.fixture(params=["run_loop", "example"])
def ask(request, model):
    """One conversation, with the tools watched and the receipts held to the standard contract."""
    model.configure(contract="standard")
    model.watch(tools.executor)
    history = []
    return Agent() if request.param == "example" else lambda prompt: run_loop(prompt, tools.executor, history=history)


def statuses(model):
    return [step.receipt["status"] for step in model.trace.steps]


@pytest.mark.parametrize(
    "quirk",
    [
        "empty-id",
        "duplicate-id",
        "reused-id",
        "stop-with-calls",
        "text-with-call",
        "thought-signature",
        "reasoning-content",
    ],
)
def test_an_odd_reply_is_answered_in_full(model, ask, quirk):
    model.fault(quirk)
    model.script([FIRST, SECOND], [SECOND, FIRST], say("Here they are."), FIRST, say("Still shipped."))
    assert (ask("Where are my orders?"), ask("And now?")) == ("Here they are.", "Still shipped.")
    assert statuses(model) == ["success"] * 5


@pytest.mark.parametrize(
    "mistake",
    ["empty-arguments", "cut-off-arguments", "glued-arguments", "array-arguments", "null-arguments", "unknown-tool"],
)
def test_a_bad_call_is_answered_with_an_error(model, ask, mistake):
    model.fault(mistake, nth=1)
    model.script(FIRST, FIRST, say("It has shipped."))
    ask("Where is my order?")
    assert statuses(model) == ["failed", "success"]


def test_the_same_call_twice_in_a_batch_gets_two_answers(model, ask):
    model.script([FIRST, FIRST, call("get_time").with_raw("")], say("It has shipped."))
    ask("Where is my order?")
    assert statuses(model) == ["success"] * 3


def test_an_outage_repeats_the_request_and_not_the_tool(model, ask):
    model.fault(503, nth=2)
    model.script(call("send_sms", phone="555-0100", text="Hi"), say("Sent."))
    assert ask("Text me") == "Sent."
    assert len(store.rows("SELECT * FROM texts")) == 1


def test_it_stops_when_nothing_changes_and_can_go_on_afterwards(model, ask):
    model.script(FIRST, FIRST, FIRST, say("It has shipped."))
    assert ask("Where is my order?").startswith(("Stopped", "Sorry"))
    assert ask("Well?") == "It has shipped."


def test_it_stops_at_its_limit_and_can_go_on_afterwards(model, ask):
    model.script(*(call("calculate", expression=f"{number} + 1") for number in range(10)), say("Ten."))
    assert ask("Count for ever").startswith(("Stopped", "Sorry"))
    assert ask("Well?") == "Ten."


def test_a_call_that_is_repeated_with_new_results_goes_on(model):
    states = iter(["queued", "queued", "packing", "shipped"])

    def poll():
        return next(states)

    model.script(*[call("poll")] * 4, say("Shipped."))
    assert run_loop("Wait for it", [poll]) == "Shipped."


def test_options_are_sent_and_a_forced_choice_is_released(model):
    model.script(FIRST, say("It has shipped."))
    run_loop("Where?", tools.TOOLS, model="small", system="Be brief.", tool_choice="required", temperature=0)
    first, second = (exchange.request.raw for exchange in model.trace.exchanges)
    assert (first["tool_choice"], first["messages"][0]["content"]) == ("required", "Be brief.")
    assert (second.get("tool_choice"), second["model"], second["temperature"]) == (None, "small", 0)


def answering(*bodies):
    replies, httpx = iter(bodies), httpx_of(openai)
    transport = httpx.MockTransport(lambda request: httpx.Response(200, json=next(replies)))
    return OpenAI(http_client=httpx.Client(transport=transport), base_url="http://127.0.0.1/v1")


def test_a_sloppy_server_still_gives_a_history_that_a_strict_one_takes():
    sloppy = {"type": "function", "function": {"name": "calculate", "arguments": {"expression": "1+1"}}}
    messages = [{"tool_calls": [sloppy]}, {"role": "assistant", "content": None, "tool_calls": []}]
    history = []
    run_loop("1+1", tools.TOOLS, client=answering(*({"choices": [{"message": m}]} for m in messages)), history=history)
    _, asked, told, last = history
    assert asked["tool_calls"][0]["function"]["arguments"] == '{"expression": "1+1"}'
    assert asked["tool_calls"][0]["id"] == told["tool_call_id"] == "call00001"
    assert (json.loads(told["content"])["data"], last) == ({"value": 2}, {"role": "assistant", "content": ""})


def test_what_the_loop_cannot_do_is_named():
    with pytest.raises(ProviderError, match="holds no message"):
        run_loop("Hi", [], client=answering({"choices": []}))
    with pytest.raises(UsageError, match="does not stream"):
        run_loop("Hi", [], stream=True)
