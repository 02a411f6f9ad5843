"""Watched tools that are methods or return more than plain JSON, and slips in pointing at them."""

import ast
import gc
import json
import traceback
from contextlib import closing
from dataclasses import asdict, dataclass, field

import pytest
from openai import OpenAI
from pydantic import BaseModel

from harness import CheckFailed, Model, UsageError, call, say
from tests.support.agent import FUNCTIONS, Agent, get_order, send_sms
from tests.support.playing import errors, playing

CLIENT = OpenAI(api_key="unused", base_url="http://127.0.0.1:9/v1")
LOOK_UP, TEXT, HM = call("get_order", order_id="A1"), call("send_sms", phone="555", text="Hi"), say("Hm.")


@dataclass
class Phone:
    outbox: list = field(default_factory=list)

    def send_sms(self, phone, text):
        self.outbox.append(text)


@dataclass
class Plain:
    status: str
    error: str | None


class Validated(BaseModel):
    status: str
    error: str | None


def chat(bug=None):
    return Agent(bug, client=CLIENT).chat("Please.")


def test_the_state_of_a_methods_object_is_no_argument(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "send_sms", Phone().send_sms)
    with playing(TEXT, TEXT, HM) as model:
        model.watch(FUNCTIONS, side_effects="send_sms")
        chat()
        assert model.trace.runs()[1].arguments == {"phone": "555", "text": "Hi"}
        assert errors(model) == ["duplicate-effect"]


@pytest.mark.parametrize("kind", [dict, Plain, Validated])
@pytest.mark.parametrize(("first", "rules"), [("failed", []), ("success", ["repeated-execution"])])
def test_a_retry_after_a_returned_failure_is_no_repeat(monkeypatch, kind, first, rules):
    def retrying(order_id):
        get_order(order_id)
        return json.dumps(
            get_order(order_id), default=lambda value: dict(value) if kind is Validated else asdict(value)
        )

    monkeypatch.setitem(FUNCTIONS, "get_order", retrying)
    results = [kind(status=first, error="busy" if first == "failed" else None), kind(status="success", error=None)]
    with playing(LOOK_UP, HM) as model:
        model.watch(get_order, returns={get_order: iter(results)})
        chat()
        assert errors(model) == rules


def test_a_result_that_json_cannot_hold_does_not_break_the_rules(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "get_order", lambda order_id: len(get_order(order_id)))
    circular = {}
    circular["self"] = circular
    with playing(LOOK_UP, HM) as model:
        model.watch(get_order, returns={get_order: circular})
        chat()
        assert errors(model) == []


def test_a_look_up_may_pass_on_a_record_of_a_failure(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "get_order", lambda order_id: asdict(get_order(order_id)))
    with playing(LOOK_UP, HM) as model:
        model.watch(get_order, returns={get_order: Plain("failed", "card declined")})
        chat()
        assert errors(model) == []


def test_a_part_without_requests_has_no_earlier_runs():
    with playing(LOOK_UP, HM) as model:
        model.watch(get_order)
        chat()
        assert [len(model.trace.since(number).runs()) for number in (1, 3)] == [1, 0]


def test_a_tool_given_as_its_function_is_refused_rather_than_never_found():
    with playing(LOOK_UP, HM) as model:
        chat()
        with pytest.raises(UsageError, match="by its name"):
            model.trace.expect_at_most(0, tool=get_order)
        with pytest.raises(UsageError, match="by its name"):
            model.trace.expect_never(send_sms)
        with pytest.raises(CheckFailed):
            model.trace.expect_at_most(0, tool="get_order")


def test_a_fault_takes_one_tool():
    with playing() as model, pytest.raises(UsageError, match="one tool"):
        model.fault("timeout", tool=FUNCTIONS)


def test_an_agents_own_exception_may_have_findings():
    failure = RuntimeError("the review failed")
    failure.findings = ["a typo"]
    with playing(HM) as model:
        chat()
        assert model.finish(failure) == []


@pytest.fixture
def idle_model():
    """One that is not judged, since no agent asks it anything."""
    with closing(Model()) as model:
        yield model


def test_a_tool_can_be_watched_while_finalizers_parse_python(idle_model):
    """As one does that logs a traceback. CPython 3.11's `ast.parse` fails if it is entered twice."""

    def tool_with_parameters_of_its_own(first_of_its_kind, second_of_its_kind): ...

    def parse(_phase, _info):
        ast.parse("value[key]")

    thresholds = gc.get_threshold()
    idle_model.watch(get_order)
    gc.callbacks.append(parse)
    gc.set_threshold(5, 10**6, 10**6)
    try:
        idle_model.watch(tool_with_parameters_of_its_own)
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(parse)
    tool_with_parameters_of_its_own(1, 2)
    assert len(idle_model.trace.runs("tool_with_parameters_of_its_own")) == 1


def test_a_traceback_shows_the_first_line_of_a_watched_tool_and_then_the_line_that_raised(idle_model):
    def divide(amount):
        share = 0
        return amount / share

    idle_model.watch(divide)
    with pytest.raises(ZeroDivisionError) as raised:
        divide(1)
    lines = [frame.line for frame in traceback.extract_tb(raised.tb) if frame.name == "divide"]
    assert lines == ["def divide(amount):", "return amount / share"]
