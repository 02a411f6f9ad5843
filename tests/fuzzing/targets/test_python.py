import asyncio
import json
import sqlite3
import sys
import threading
from datetime import date
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

import harness
from harness import Executor, ToolError, tool
from tests.fuzzing.support import findings_of, rules_of, tool_taking, validating

TOOLS = tool_taking(["n"], n={"type": "integer", "minimum": 0, "maximum": 5000})
SCHEMA = TOOLS[0]["parameters"]


class Guest(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=9)]
    age: Annotated[int, Field(ge=0, le=120)] | None = None


@tool
async def book(day: date, guests: list[Guest], room: Literal["a", "b"] = "a", price: float = 1.5) -> dict:
    if not guests:
        raise ToolError("NO_GUESTS", "a booking needs a guest")
    return {"day": day, "guests": len(guests)}


@tool
def split(total: int, people: int, note: str = "") -> float:
    return total / people


def test_an_executor_is_sound():
    run = harness.fuzz(Executor([book]), examples=30)
    assert (run.tools, run.findings, run.coverage["book"].not_tried) == (1, [], {})
    assert run.examples > 100


def test_a_crash_is_one_finding_with_the_smallest_example_and_its_line():
    with pytest.raises(harness.CheckFailed) as failure:
        harness.fuzz([split], seed=7)
    [found] = failure.value.findings
    assert (found.rule, found.tool, found.details["seed"]) == ("tool-crashed", "split", 7)
    assert json.loads(found.details["arguments"]) == {"total": 1, "people": 0}
    assert "ZeroDivisionError" in found.actual
    assert "test_python.py:" in found.actual


def test_numbers_and_text_shrink_to_the_threshold():
    def body(arguments):
        assert arguments.get("n", 0) < 137
        assert "\n" not in arguments.get("s", "")

    tools = tool_taking(n={"type": "integer"}, s={"type": "string"})
    findings = findings_of(validating(tools[0]["parameters"], body), tools=tools)
    assert [json.loads(found.details["arguments"]) for found in findings] == [{"n": 137}, {"s": "\n"}]


def test_an_async_dispatcher_keeps_one_event_loop():
    loops, sound = set(), validating(SCHEMA)

    async def dispatch(name, text):
        loops.add(asyncio.get_running_loop())
        return sound(name, text)

    async def in_an_async_test():
        return harness.fuzz(dispatch, tools=TOOLS, examples=5)

    assert asyncio.run(in_an_async_test()).findings == []
    assert len(loops) == 1


def test_a_database_that_is_tied_to_the_tests_thread_is_no_crash():
    database = sqlite3.connect(":memory:")

    def double(n: Annotated[int, Field(ge=0, le=9)]) -> int:
        return database.execute("SELECT 2 * ?", [n]).fetchone()[0]

    assert harness.fuzz([double], examples=5).findings == []
    database.close()


def test_async_tools_keep_their_database_and_their_event_loop():
    database, loops = sqlite3.connect(":memory:"), set()

    async def double(n: Annotated[int, Field(ge=0, le=9)]) -> int:
        loops.add(asyncio.get_running_loop())
        return database.execute("SELECT 2 * ?", [n]).fetchone()[0]

    assert harness.fuzz({"twice": double}, examples=5).findings == []
    assert len(loops) == 1
    database.close()


def test_an_exit_is_a_crash():
    assert rules_of(validating(SCHEMA, lambda a: a["n"] or sys.exit(1)), tools=TOOLS, examples=0) == {"tool-crashed"}


def test_a_busy_loop_is_a_finding_and_is_stopped_and_the_run_goes_on():
    stopped = threading.Event()

    def spin(n: Annotated[int, Field(ge=0, le=1)]) -> int:
        try:
            while n == 0:
                pass
        finally:
            if n == 0:
                stopped.set()
        return n

    findings = findings_of(Executor([spin, split]), timeout=1, examples=0)
    assert [(found.tool, found.rule) for found in findings] == [("spin", "tool-hung"), ("split", "tool-crashed")]
    assert stopped.wait(10)


def test_side_effects_need_the_opt_in():
    ran = []

    @tool(needs_consent=True)
    def pay(amount: int) -> None:
        ran.append(amount)

    assert "side effects" in harness.fuzz([pay, book], examples=0).skipped["pay"]
    with pytest.raises(harness.UsageError, match="nothing was fuzzed"):
        harness.fuzz([pay], only="pay")
    with pytest.raises(harness.UsageError, match="nothing was fuzzed"):
        harness.fuzz(lambda name, text: ran.append(1), tools=[{**TOOLS[0], "annotations": {"readOnlyHint": False}}])
    assert ran == []
    assert harness.fuzz([pay], allow_side_effects=True, examples=0).tools == 1
    assert ran


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ([], {}, "nothing was fuzzed"),
        (7, {}, "cannot fuzz"),
        (lambda name, text: "", {}, "needs its tool definitions"),
        (lambda text: "", {"tools": TOOLS}, r"f\(name, arguments_text\)"),
        ([split], {"only": "splt"}, "did you mean 'split'"),
        ([split], {"timeout": 0}, "above 0"),
        ([split], {"examples": -1}, "from 0"),
        ([split], {"arguments": "{}"}, "one tool"),
        ([split], {"rules": {"tool-crash": "off"}}, "did you mean 'tool-crashed'"),
    ],
)
def test_misuse_says_what_is_wrong(target, options, message):
    with pytest.raises(harness.UsageError, match=message):
        harness.fuzz(target, **options)


def test_a_misspelt_rule_is_refused_before_any_tool_runs():
    dispatch = validating(SCHEMA)
    with pytest.raises(harness.UsageError, match="did you mean 'tool-hung'"):
        harness.fuzz(dispatch, tools=TOOLS, rules={"tool-hang": "off"})
    assert dispatch.sent == []
