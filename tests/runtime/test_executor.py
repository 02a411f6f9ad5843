"""The Executor answers every call with a receipt. Each test runs through `execute` and `aexecute` alike."""

import asyncio
import contextvars
import json
import subprocess
import sys
import threading
import time
from datetime import date
from decimal import Decimal

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from harness import Executor, ToolError, expect_receipt, tool


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The back-offs that were asked for. None of them really waits."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr(time, "sleep", asked.append)
    monkeypatch.setattr(asyncio, "sleep", sleep)
    return asked


@pytest.fixture(params=["execute", "aexecute"])
def method(request):
    return request.param


@pytest.fixture(params=["sync tool", "async tool"])
def run(request, method):
    """Run a body as the tool `work`, and hold the receipt against the standard contract."""

    def run(body, arguments="", name="work", **options):
        def work(amount: float = 0, text: str = ""):
            return body()

        async def awork(amount: float = 0, text: str = ""):
            return body()

        executor = Executor([tool(work if request.param == "sync tool" else awork, name="work", **options)])
        receipt = getattr(executor, method)(name, arguments, call_id="c1")
        receipt = asyncio.run(receipt) if method == "aexecute" else receipt
        expect_receipt(receipt, call_id="c1", tool_name=name)
        assert json.loads(receipt.to_json().encode()) == receipt.to_dict()
        return receipt

    return run


def raising(*errors):
    """A body that raises each of these in turn, and then returns."""
    left = list(errors)

    def body():
        if left:
            raise left.pop(0)
        return "done"

    return body


def http_error(status):
    return httpx2.HTTPStatusError("refused", request=None, response=httpx2.Response(status))


class Reading(BaseModel):
    value: float


def test_a_result_becomes_plain_readable_json(run):
    receipt = run(lambda: ("已发货", date(2026, 8, 27), Decimal("1.10"), Reading(value=1), "\ud83d"))
    assert receipt.data == ["已发货", "2026-08-27", "1.10", {"value": 1}, "\ud83d"]
    assert "已发货" in receipt.to_json()


def test_an_unknown_tool_gets_the_nearest_name(run):
    error = run(raising(), name="wrok").error
    assert (error.code, error.message) == ("UNKNOWN_TOOL", "unknown tool 'wrok'; did you mean 'work'?")


def test_bad_arguments_never_reach_the_tool(run):
    ran = []
    malformed = ['{"amount": 1', "{}{}", "{'amount': 1}", "```json\n{}\n```", '"{}"', "[]", "null", "[" * 100_000]
    numbers = [f'{{"amount": {number}}}' for number in ("NaN", "-Infinity", "1e999", "9" * 400, '"1"', "true", "null")]
    values = [{"amount": float("nan")}, {"text": object()}, {"other": 1}, '{"text": "\\ud83d"}']
    for arguments in [*malformed, *numbers, *values]:
        assert run(lambda: ran.append(1), arguments).error.code == "INVALID_ARGUMENTS", arguments
    assert ran == []


def test_each_exception_has_its_code_and_only_transient_ones_are_retried(run):
    for error, status, code, retries in [
        (KeyError("sku"), "failed", "TOOL_CRASHED", 0),
        (SystemExit(3), "failed", "TOOL_CRASHED", 0),
        (StopIteration(), "failed", "TOOL_CRASHED", 0),
        (asyncio.CancelledError(), "failed", "TOOL_CRASHED", 0),
        (PermissionError(), "failed", "PERMISSION_DENIED", 0),
        (http_error(403), "failed", "PERMISSION_DENIED", 0),
        (http_error(404), "failed", "TOOL_CRASHED", 0),
        (http_error(503), "failed", "UNAVAILABLE", 2),
        (ConnectionResetError(), "failed", "UNAVAILABLE", 2),
        (httpx2.ConnectError("down"), "failed", "UNAVAILABLE", 2),
        (TimeoutError(), "timeout", "TIMEOUT", 2),
        (httpx2.ReadTimeout("slow"), "timeout", "TIMEOUT", 2),
        (ToolError("NOT_FOUND", "no such order"), "failed", "NOT_FOUND", 0),
        (ToolError("BUSY", "try later", transient=True), "failed", "BUSY", 2),
    ]:
        receipt = run(raising(error, error, error))
        assert (receipt.status, receipt.error.code, receipt.retry_count) == (status, code, retries), error


def test_a_retry_backs_off_and_can_succeed(run, waits):
    receipt = run(raising(ConnectionError(), TimeoutError()))
    assert (receipt.data, receipt.retry_count, waits) == ("done", 2, [0.1, 0.2])


def test_a_side_effect_is_retried_only_if_idempotent(run):
    assert run(raising(ConnectionError()), side_effects=True).status == "failed"
    assert run(raising(ConnectionError()), side_effects=True, idempotent=True).status == "success"


def test_a_retry_gets_the_arguments_as_they_were_sent():
    def drain(items: list):
        if len(taken) == 0:
            taken.append(items.pop())
            raise ConnectionError
        return items

    taken = []
    assert Executor([drain]).execute("drain", {"items": [1, 2]}).data == [1, 2]


def test_a_result_that_json_cannot_hold_is_an_error(run):
    circle = []
    circle.append(circle)
    for value in [object(), {1}, b"x", [float("nan")], Decimal("inf"), Reading(value=float("inf")), circle, {(1,): 2}]:
        assert run(lambda value=value: value).error.code == "UNSERIALIZABLE_RESULT", value


def test_an_error_message_holds_no_address_path_or_key(run, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "a-long-secret-value")
    assert run(raising(ValueError(object()))).error.message == "ValueError: <object object>"
    assert run((tmp_path / "absent").read_text).error.message == "FileNotFoundError: No such file or directory"
    crash = ValueError("bad key a-long-secret-value")
    error = run(raising(crash)).error
    assert (error.message, error.__cause__) == ("ValueError: bad key REDACTED", crash)


def test_context_variables_reach_the_tool(run):
    tenant = contextvars.ContextVar("tenant")
    tenant.set("acme")
    assert run(tenant.get).data == "acme"


def test_a_hung_tool_times_out(method):
    release, cancelled = threading.Event(), threading.Event()

    def blocks():
        release.wait()

    async def awaits():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    async def both():
        executor = Executor([tool(blocks, retries=0), tool(awaits, retries=0)], timeout=0.02)
        receipts = [getattr(executor, method)(name) for name in executor.tools]  # also: inside a running loop
        return [await receipt if method == "aexecute" else receipt for receipt in receipts]

    receipts = asyncio.run(both())
    release.set()
    assert [(receipt.status, receipt.error.code) for receipt in receipts] == [("timeout", "TIMEOUT")] * 2
    assert cancelled.wait(10)


def test_a_hung_tool_does_not_keep_the_interpreter_alive():
    program = """if True:
        import asyncio, threading
        from harness import Executor, tool
        executor = Executor([tool(lambda: threading.Event().wait(), name="hang", timeout=0.01, retries=0)])
        print(executor.execute("hang").status, asyncio.run(executor.aexecute("hang")).status)
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, ["timeout", "timeout"], "")


def test_with_no_timeout_a_tool_runs_in_the_calling_thread():
    executor = Executor([tool(lambda: threading.get_ident(), name="thread")], timeout=None)
    assert executor.execute("thread").data == threading.get_ident()


@tool
def echo(count: int, tags: list[str]):
    return [count, tags]


VALUES = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=4)


@given(st.text() | st.fixed_dictionaries({"count": VALUES, "tags": VALUES}).map(json.dumps))
def test_any_text_gets_a_receipt_and_none_crashes_the_tool(text):
    receipt = Executor([echo]).execute("echo", text)
    expect_receipt(receipt)
    assert receipt.status == "success" or receipt.error.code == "INVALID_ARGUMENTS"
