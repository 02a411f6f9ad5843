"""Dispatchers answer in many styles. None may cause a false alarm, and none may hide a fault."""

import json
from dataclasses import dataclass
from datetime import date

import pytest

import harness
from tests.fuzzing.support import findings_of, rules_of, strict_json, tool_taking, validating

TOOLS = tool_taking(["n"], n={"type": "integer", "minimum": 1, "maximum": 9})
SCHEMA = TOOLS[0]["parameters"]


@dataclass
class Reply:
    ok: bool
    day: date = date(2026, 8, 27)


STYLES = {
    "standard": ({"status": "success", "error": None}, {"status": "failed", "error": {"code": "E", "message": "n"}}),
    "JSON text": ('{"total": 3}', '{"error": "n"}'),
    "a flag": ({"success": True}, {"success": False}),
    "a dataclass": (Reply(True), Reply(False)),
    "a lone status": ({"status": "ok"}, {"status": "failed"}),
    "MCP": ({"content": [], "isError": False}, {"content": [], "isError": True}),
    "a message": ({"message": "booked"}, {"message": "n must be from 1 to 9"}),
    "a number for a code": ({"code": 0, "msg": "好"}, {"code": 400, "msg": "参数错误"}),
    "text": ("Booked a table", "Error: n"),
    "polite text": ("Booked a table", "Please give a number from 1 to 9"),
    "a bare number": (3, "Invalid arguments"),
}


def lax(result, refusal):
    """It forgets the maximum."""
    return validating(
        tool_taking(["n"], n={"type": "integer", "minimum": 1})[0]["parameters"], lambda _: result, refusal
    )


@pytest.mark.parametrize("style", STYLES)
def test_a_style_passes_when_sound_and_fails_when_lax(style):
    result, refusal = STYLES[style]
    assert findings_of(validating(SCHEMA, lambda _: result, refusal), tools=TOOLS, examples=5) == []
    [found] = findings_of(lax(result, refusal), tools=TOOLS, examples=5)
    assert (found.rule, found.severity, found.details["arguments"]) == ("accepted-bad-call", "error", '{"n": 10}')


@pytest.mark.parametrize(
    ("error", "rules"),
    [
        ({"error": {"code": "NOT_FOUND", "message": "no such order"}}, set()),
        ({"error": {"code": "INVALID_ORDER_ID", "message": "Invalid order id"}}, set()),
        ({"error": "ValueError: the table is taken"}, set()),
        ({"error": "KeyError: 'order not found'"}, set()),
        ({"status": "failed", "payment": 7}, set()),
        ("The page on TypeError does not exist", set()),
        ({"error": "KeyError: 'rate'"}, {"tool-crashed"}),
        ("Error: division by zero", {"tool-crashed"}),
        ({"error": {"code": "INTERNAL_ERROR", "message": "oops"}}, {"tool-crashed"}),
        ({"error": {"code": "INVALID_ARGUMENTS", "message": "n is unlucky"}}, {"refused-valid-call"}),
        ("Invalid arguments: n is unlucky", {"refused-valid-call"}),
        ({"status": "timeout", "error": "too slow"}, {"tool-hung"}),
        ({"status": "success", "error": "but it failed"}, {"receipt-contradiction"}),
    ],
)
def test_business_errors_are_right_answers_and_hidden_faults_are_not(error, rules):
    dispatch = validating(SCHEMA, lambda arguments: error if arguments["n"] == 9 else {"status": "success"})
    assert rules_of(dispatch, tools=TOOLS, examples=5) == rules


def test_a_refusal_in_unknown_words_is_a_warning_until_a_contract_explains_it():
    dispatch = validating(SCHEMA, lambda _: {"state": "A"}, {"state": "B"})
    assert [(f.rule, f.severity) for f in findings_of(dispatch, tools=TOOLS)] == [("unclear-refusal", "warning")]
    contract = {"fields": {"status": "state"}, "statuses": {"A": "success", "B": "failed"}}
    assert findings_of(dispatch, tools=TOOLS, contract=contract) == []


def test_a_declared_contract_holds_for_refusals_too():
    good = {"status": "success", "result": 1, "error": None, "execute_time_ms": 1}
    [found] = findings_of(validating(SCHEMA, lambda _: good, {"error": "n"}), tools=TOOLS, contract="minimal")
    assert found.rule == "receipt-shape"
    assert "lacks status" in found.message


def test_a_refusal_by_accident_is_a_warning():
    dispatch = validating(SCHEMA, refusal={"error": "TypeError: unsupported operand"})
    assert [(f.rule, f.severity) for f in findings_of(dispatch, tools=TOOLS)] == [("refused-by-crash", "warning")]


def test_text_for_a_number_is_a_warning_unless_the_project_says_otherwise():
    sound = validating(SCHEMA)

    def converting(name, text):
        value = (strict_json(text) or {}).get("n")
        return sound(name, json.dumps({"n": int(value)}) if isinstance(value, str) and value.isdigit() else text)

    [found] = harness.fuzz(converting, tools=TOOLS).findings
    assert (found.rule, found.severity, found.details["arguments"]) == (
        "accepted-encoded-value",
        "warning",
        '{"n": "1"}',
    )
    assert harness.fuzz(converting, tools=TOOLS, rules={"accepted-encoded-value": "off"}).findings == []
    for rule in ("accepted-encoded-value", "accepted-bad-call"):
        with pytest.raises(harness.CheckFailed):
            harness.fuzz(converting, tools=TOOLS, rules={rule: "error"})


def test_a_business_error_that_hides_validation_leaves_constraints_untried_until_an_example_works():
    def dispatch(name, text):
        if (arguments := strict_json(text)) is None:
            return {"error": "not JSON"}
        return {"status": "success"} if arguments.get("order") == "SO7" else {"error": "no such order"}

    n = {"type": "integer", "minimum": 1}
    run = harness.fuzz(dispatch, tools=tool_taking(["order"], order={"type": "string"}, n=n))
    assert "without the fault" in run.coverage["t"].not_tried["n: minimum 1"]
    for told in ({"examples": ["SO7"]}, {"description": "The order, e.g. SO7."}):
        tools = tool_taking(["order"], order={"type": "string", **told}, n=n)
        assert "n: minimum 1" in [found.details["constraint"] for found in findings_of(dispatch, tools=tools)]


@pytest.mark.parametrize("error", ["the database is down", "unknown tool t"])
def test_a_tool_that_fails_at_everything_does_not_pass(error):
    assert rules_of(lambda name, text: {"error": error}, tools=TOOLS) == {"not-fuzzed"}
