"""No random example is sent here, so no seed decides what is found."""

import json
from itertools import combinations

import pytest

import harness
from tests.fuzzing.backends import depot
from tests.fuzzing.support import findings_of, strict_json, tool_taking, validating


def test_faults_that_need_a_setting_are_found_behind_several_lookups(monkeypatch):
    monkeypatch.setattr(depot, "BUGS", set(depot.PAIR_BUGS))
    found = findings_of(depot.dispatch, tools=depot.TOOLS, known_calls=depot.KNOWN_CALL, reset=depot.reset, examples=0)
    assert {(each.tool, each.details["constraint"]) for each in found} == set(depot.PAIR_BUGS.values())
    assert {each.rule for each in found} == {"accepted-bad-call"}
    assert any('when delivery.speed is "pickup"' in each.message for each in found)


@pytest.mark.parametrize("force", [True, False])
def test_a_fault_that_needs_a_second_argument_is_shrunk_to_the_two(force):
    tools = tool_taking(n={"type": "integer", "maximum": 9}, force={"type": "boolean"}, s={"type": "string"})
    sound = validating(tools[0]["parameters"])

    def dispatch(name, text):
        arguments = strict_json(text) or {}
        is_let_through = arguments.get("force") is force and arguments.get("n", 1) is None
        return {"status": "success"} if is_let_through else sound(name, text)

    [found] = findings_of(dispatch, tools=tools, examples=0)
    assert json.loads(found.details["arguments"]) == {"n": None, "force": force}


def test_a_row_that_the_tool_turns_down_hides_no_fault():
    tools = tool_taking(["size", "n"], size={"enum": ["s", "l"]}, gift={"type": "boolean"}, n={"maximum": 9})

    def body(arguments):
        is_impossible = arguments["size"] == "l" and "gift" in arguments
        return {"error": "large ones cannot be wrapped"} if is_impossible else {"status": "success"}

    sound = validating(tools[0]["parameters"], body)

    def dispatch(name, text):
        arguments = strict_json(text) or {}
        return body(arguments) if (arguments.get("size"), arguments.get("n")) == ("l", 10) else sound(name, text)

    assert [found.details["constraint"] for found in findings_of(dispatch, tools=tools, examples=0)] == ["n: maximum 9"]


def sent_for(flags):
    tools = tool_taking(flags, **{name: {"type": "boolean"} for name in flags})
    dispatch = validating(tools[0]["parameters"])
    harness.fuzz(dispatch, tools=tools, examples=0)
    return dispatch.sent


def test_twice_the_parameters_take_about_twice_the_examples():
    assert len(sent_for("abcdefghij")) < 2.2 * len(sent_for("abcde"))


def test_the_limit_for_the_values_of_an_enum_is_named():
    tools = tool_taking(["code"], code={"enum": list(range(301))})
    run = harness.fuzz(validating(tools[0]["parameters"]), tools=tools, examples=0)
    assert "300 values of an enum" in run.coverage["t"].not_tried["code: every value in pairs"]


def test_valid_calls_bring_every_two_settings_together():
    calls = [call for call in map(strict_json, sent_for("abcde")) if call and len(call) == 5]
    valid = [call for call in calls if all(isinstance(value, bool) for value in call.values())]
    for one, other in combinations("abcde", 2):
        assert len({(call[one], call[other]) for call in valid}) == 4


def test_a_fault_deep_in_nested_optionals_meets_a_setting_at_the_top():
    nested = {"type": "integer", "maximum": 9}
    for _ in range(4):
        nested = {"type": "object", "properties": {"inner": nested}}
    tools = tool_taking(["mode"], mode={"enum": ["a", "b", "c"]}, inner=nested)
    sound = validating(tools[0]["parameters"])

    def dispatch(name, text):
        return sound(name, text.replace(": 10}", ": 1}") if '"mode": "c"' in text else text)

    [found] = findings_of(dispatch, tools=tools, examples=0)
    assert found.details["constraint"] == "inner.inner.inner.inner.inner: maximum 9"
