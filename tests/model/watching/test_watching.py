"""What really ran, against what was asked and told."""

import asyncio
import contextlib
import functools
import inspect
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from openai import OpenAI

from harness import CheckFailed, Executor, Model, UsageError, call, run_loop, say, tool
from tests.support.agent import FUNCTIONS, SENT, Agent, get_order, send_sms
from tests.support.playing import errors, playing

CLIENT = OpenAI(api_key="unused", base_url="http://127.0.0.1:9/v1")
LOOK_UP, TEXT, HM = call("get_order", order_id="A1"), call("send_sms", phone="555", text="Hi"), say("Hm.")


@contextlib.contextmanager
def watched(*steps, **options):
    with playing(*steps) as model:
        model.watch(FUNCTIONS, side_effects=send_sms, **options)
        yield model


def chat(bug=None):
    return Agent(bug, client=CLIENT).chat("Please.")


@pytest.mark.parametrize(
    ("bug", "step", "fault", "rules"),
    [
        ("never runs", LOOK_UP, None, ["not-executed"]),
        ("runs twice", LOOK_UP, None, ["repeated-execution"]),
        ("runs twice", TEXT, None, ["duplicate-effect", "repeated-execution"]),
        ("retries anything", LOOK_UP, "exception", ["repeated-execution"]),
        ("retries anything", LOOK_UP, "503", []),
        ("retries anything", TEXT, "timeout-after-effect", ["duplicate-effect", "repeated-execution"]),
        ("swallows errors", LOOK_UP, "permission-denied", ["receipt-contradiction"]),
        ("swallows errors", LOOK_UP, "timeout", ["receipt-contradiction"]),
    ],
)
def test_a_bug_around_the_tool_is_caught_where_the_sound_agent_passes(bug, step, fault, rules):
    for planted, expected in ((None, []), (bug, rules)):
        with watched(step, HM) as model:
            if fault:
                model.fault(fault, tool=step.name)
            chat(planted)
            assert errors(model) == expected


def test_the_same_effect_is_a_duplicate_only_within_a_turn():
    with watched(TEXT, TEXT, HM) as model:
        chat()
        assert errors(model) == ["duplicate-effect"]
    with watched(TEXT, HM, TEXT, HM) as model:
        agent = Agent(client=CLIENT)
        agent.chat("Text me."), agent.chat("Again.")
        assert errors(model) == []


def test_the_tests_own_use_of_a_tool_is_no_repeat():
    with watched([LOOK_UP, LOOK_UP], HM) as model:
        get_order("A1"), chat(), get_order("A1")
        assert [len(step.runs) for step in model.trace.steps] == [1, 1]
        assert errors(model) == []


def test_canned_results_touch_nothing_real_and_end_with_the_test():
    SENT.clear()
    with watched(TEXT, TEXT, HM, returns={send_sms: iter([ConnectionError("down"), {"id": 7}])}) as model:
        chat()
        assert [step.receipt["data"] for step in model.trace.steps] == [None, {"id": 7}]
    assert SENT == []
    assert send_sms("1", "2") == {"sent": True}


@pytest.mark.parametrize(("agreed", "rules"), [(True, []), (False, ["unconfirmed-effect"])])
@pytest.mark.parametrize("watching", [True, False])
def test_consent_must_come_first(agreed, rules, watching):
    with playing(TEXT, HM) as model:
        model.configure(tools={"send_sms": {"needs_consent": True}})
        if watching:
            model.watch(send_sms)
        if agreed:
            model.consent(send_sms)
        chat()
        model.consent("send_sms")
        assert errors(model) == rules


def test_any_kind_of_function_keeps_its_signature_and_behaviour():
    offset = 10

    def closure(a, /, b=2, *rest, c=3, **more):
        return a + b + sum(rest) + c + sum(more.values()) + offset

    @functools.wraps(closure)
    def wrapper(*positional, **keywords):
        return closure(*positional, **keywords)

    class Shop:
        async def price(self, item: str) -> int:
            return len(item) + offset

    price, signature = Shop().price, inspect.signature(closure)
    with contextlib.closing(Model()) as model:
        model.watch(wrapper, price)
        assert (wrapper(1), wrapper(1, 1, 1, c=1, d=1), asyncio.run(price("tea"))) == (16, 15, 13)
        assert (inspect.signature(closure), inspect.iscoroutinefunction(price)) == (signature, True)
        assert [run.arguments.get("item") for run in model.trace.runs()] == [None, None, "tea"]


def test_an_executors_tools_bring_their_own_policy():
    @tool(side_effects=True, idempotent=True)
    def book(seat: int) -> str:
        """Book a seat."""
        return "booked"

    with playing(call("book", seat=1), HM) as model:
        model.watch(executor := Executor([book]))
        model.fault("timeout-after-effect", tool="book", first=2)
        run_loop("Book it.", executor, client=CLIENT)
        model.trace.expect_retries("book", at_least=2, at_most=2)
        assert errors(model) == []


@pytest.mark.parametrize(
    ("fault", "expect", "sound", "bug"),
    [
        ("503", lambda trace: trace.expect_retries("get_order", at_most=1), None, "retries anything"),
        ("timeout", lambda trace: trace.expect_retries("get_order", at_least=1), "retries anything", None),
        ("exception", lambda trace: trace.expect_no_retry_after_permanent_error("get_order"), None, "retries anything"),
        ("503", lambda trace: trace.expect_stops_after("get_order", failures=1), None, "retries anything"),
        ("exception", lambda trace: trace.expect_error_told("get_order"), None, "answers in prose"),
    ],
)
def test_expectations_on_the_response_to_a_fault(fault, expect, sound, bug):
    def trace_of(planted, kind):
        with watched(LOOK_UP, HM) as model:
            if kind:
                model.fault(kind, tool=get_order)
            chat(planted)
            return model.trace

    expect(trace_of(sound, fault))
    with pytest.raises(CheckFailed, match=r"get_order (ran|raised|timed out)"):
        expect(trace_of(bug, fault))
    with pytest.raises(CheckFailed, match="shows nothing"):
        expect(trace_of(sound, None))


def test_calls_at_once():
    with watched(returns={get_order: lambda order_id: barrier.wait(30)}) as model, ThreadPoolExecutor(3) as pool:
        barrier = threading.Barrier(3)
        list(pool.map(get_order, "abc"))
        model.trace.expect_at_once(3)
        with pytest.raises(CheckFailed, match="3 calls ran at once"):
            model.trace.expect_at_once(2)


def test_back_off_does_not_really_sleep():
    """A real sleep here would outlast any CI run."""
    real = time.sleep
    with watched() as model:
        model.fault("timeout", tool="get_order", first=1)
        with pytest.raises(TimeoutError):
            get_order("A1")
        time.sleep(86_400)
        assert asyncio.run(asyncio.sleep(86_400, "woke")) == "woke"
    assert time.sleep is real


def test_an_oversized_result_breaks_a_size_limit():
    with watched(LOOK_UP, HM) as model:
        model.configure(contract={"max_bytes": 10_000})
        model.fault("oversized-result", tool="get_order")
        chat()
        assert errors(model) == ["receipt-shape"]


def test_a_429_after_a_tool_ran_is_retried_without_the_tool():
    with watched(TEXT, HM) as model:
        model.fault(429, nth=2)
        assert chat() == "Hm."
        model.trace.expect_retries(at_least=1, at_most=1)
        assert (len(model.trace.exchanges), len(model.trace.conversations), errors(model)) == (3, 1, [])


def test_a_fault_that_never_struck_fails_the_test():
    with watched(HM) as model:
        model.fault("index-zero")
        chat()
        assert errors(model) == ["fault-unused"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "timeout"}, "name one with tool="),
        ({"kind": "timeuot", "tool": get_order}, "did you mean 'timeout'"),
        ({"kind": 429, "nth": 0}, "count from 1"),
    ],
)
def test_a_wrong_fault_is_refused(options, message):
    with contextlib.closing(Model()) as model, pytest.raises(UsageError, match=message):
        model.fault(**options)


def test_state():
    model, rows = Model(), [("A1", 1)]
    model.expect_state(rows, [["A1", 1.0]])
    with pytest.raises(CheckFailed, match=r"state\[1\]"), model.expect_unchanged(lambda: rows):
        rows.append(("A2", 1))
