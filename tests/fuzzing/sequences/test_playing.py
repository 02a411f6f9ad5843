"""Small runs. The benchmark plays the same backends at default settings on ten seeds."""

import itertools
import sys
import time
from typing import Annotated

import pytest
from pydantic import Field

import harness
from harness import ToolError, tool
from tests.fuzzing.backends import bank, desk
from tests.fuzzing.support import findings_of, sequence_in


@pytest.mark.parametrize("backend", [bank, desk], ids=["bank", "desk"])
def test_a_sound_backend_gets_no_finding(backend):
    run = harness.fuzz(**backend.OPTIONS, examples=2)
    assert run.findings == []
    assert all(covered.past_lookup for covered in run.coverage.values())
    assert 0 < run.sequences["past_lookup"] < run.sequences["calls"]


def counter_tools(*, on_refusal=lambda box: None, on_repeat=lambda box: None):
    """One box, which can be locked once, and a tool that reads it."""
    box = {}

    def reset():
        box.clear()
        box.update(locked=False, coins=5, notes=[], attempts=0, entries=[{"op": "make"}, {"op": "fill"}])

    @tool(side_effects=True)
    def lock() -> dict:
        if box["locked"]:
            on_refusal(box)
            raise ToolError("LOCKED", "it is locked")
        box["locked"] = True
        return {}

    @tool(side_effects=True, idempotent=True)
    def polish() -> dict:
        if box.get("shiny"):
            on_repeat(box)
        box["shiny"] = True
        return {}

    def look() -> dict:
        return box

    options = {"sequences": True, "allow_side_effects": True, "reset": reset, "examples": 0}
    return [lock, polish, look], options, box


def spend(box):
    box["coins"] -= 1


def test_a_refusal_and_a_repeat_that_change_the_state_are_found_without_an_invariant():
    tools, options, _ = counter_tools(on_refusal=spend, on_repeat=spend)
    assert [(found.rule, sequence_in(found), found.actual) for found in findings_of(tools, **options)] == [
        ("refusal-changed-state", ["lock", "lock"], "look.coins went from 5 to 4"),
        ("not-idempotent", ["polish", "polish"], "look.coins went from 5 to 4"),
    ]


def test_the_state_may_come_from_a_function_and_the_summary_says_if_it_is_not_read():
    tools, options, box = counter_tools(on_refusal=spend)
    assert "the state was not read" in harness.fuzz(tools[:1], **options).summary()
    [found] = findings_of(tools[:1], **options, state=lambda: box)
    assert (found.rule, found.actual) == ("refusal-changed-state", "state.coins went from 5 to 4")


def test_logs_counters_and_clocks_are_no_change():
    ticks = itertools.count()

    def note(box):
        box["attempts"] += 1
        box["notes"] = [*box["notes"], "refused"]
        box.update(when=time.time(), clock=next(ticks), history=[*box.get("history", []), 1])
        box["entries"] = [*box["entries"][1:], {"op": "lock polish"}]

    tools, options, _ = counter_tools(on_refusal=note, on_repeat=note)
    assert findings_of(tools, **options) == []


def test_an_idempotent_tool_is_judged_by_its_results_where_nothing_reads_the_state():
    tags = []

    @tool(idempotent=True)
    def tag() -> dict:
        tags.append("new")
        return {"tags": list(tags)}

    [found] = findings_of([tag], sequences=True, examples=2, reset=tags.clear)
    assert (found.rule, found.severity, sequence_in(found)) == ("not-idempotent", "error", ["tag", "tag"])


def test_a_bug_that_needs_the_right_amounts_is_found_at_random_and_its_test_repeats_it():
    refunds = []

    def refund(amount: Annotated[int, Field(ge=1, le=100)]) -> dict:
        refunds.append(amount)
        return {}

    options = {"reset": refunds.clear, "invariant": lambda: sum(refunds) <= 100}
    [found] = findings_of([refund], sequences=True, examples=10, **options)
    assert (found.rule, sequence_in(found)) == ("invariant-broken", ["refund", "refund"])
    with pytest.raises(harness.CheckFailed, match="returned False"):
        harness.fuzz([refund], calls=found.details["sequence"], **options)


def test_the_seed_decides_the_sequences():
    def played(seed):
        sent = []

        def dispatch(name, text):
            sent.append(name + text)
            return {"status": "success"} if text == "{}" else "Invalid arguments"

        tools = [{"name": name, "parameters": {"type": "object"}} for name in "abc"]
        harness.fuzz(dispatch, tools=tools, sequences=True, reset=lambda: None, examples=3, seed=seed)
        return sent

    assert played(1) == played(1) != played(2)


def test_side_effects_still_need_the_opt_in():
    tools, options, box = counter_tools()
    run = harness.fuzz(tools, **options | {"allow_side_effects": False})
    assert (list(run.skipped), box["locked"]) == (["lock", "polish"], False)


def test_a_dispatchers_undeclared_tools_are_listed_before_they_run(capsys):
    def dispatch(name, text):
        print("running", file=sys.stderr)
        return {"status": "success"} if text == "{}" else "Invalid arguments"

    tools = [{"name": "wipe"}, {"name": "peek", "annotations": {"readOnlyHint": True}}]
    harness.fuzz(dispatch, tools=tools, sequences=True, reset=lambda: None, examples=1)
    assert capsys.readouterr().err.splitlines()[0].endswith("whether they have side effects: wipe")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"invariant": lambda: None, "sequences": False}, "add --sequences"),
        ({"invariant": lambda: False}, "does not hold before any call"),
        ({"invariant": lambda state: None}, "invariant must be a function of no arguments"),
        ({"reset": lambda: 1 / 0}, "the reset function <lambda> raised ZeroDivisionError"),
        ({"calls": []}, "at least one call"),
        ({"calls": [{"name": "lck"}]}, "did you mean 'lock'"),
        ({"calls": [{"name": "lock", "uses": [{"call": 1}]}]}, r"calls\[0\]"),
    ],
)
def test_misuse_says_what_is_wrong(options, message):
    tools, usual, _ = counter_tools()
    with pytest.raises(harness.UsageError, match=message):
        harness.fuzz(tools, **usual | options)
