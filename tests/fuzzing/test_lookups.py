import json

import pytest

import harness
from tests.fuzzing.support import findings_of, strict_json, tool_taking, validating

TOOLS = tool_taking(["order_id", "n"], order_id={"type": "string"}, n={"type": "integer", "maximum": 9})
KNOWN = {"name": "t", "arguments": {"order_id": "SO7", "n": 2}}


def looking_up_first(miss):
    """It forgets the maximum, which shows only for an order that exists."""
    lax = validating(tool_taking(["n"], n={"type": "integer"})[0]["parameters"], lambda _: {"total": 3, "paid": True})

    def dispatch(name, text):
        if (arguments := strict_json(text)) is None:
            return "Invalid arguments"
        return lax(name, text) if arguments.get("order_id") == "SO7" else miss

    return dispatch


def faults(dispatch, **options):
    return [(each.rule, each.details.get("constraint")) for each in findings_of(dispatch, examples=0, **options)]


@pytest.mark.parametrize(
    "miss", ["Error: order not found", "Nothing on file", "Which order is that?", {"found": False}, None, "订单不存在"]
)
def test_a_known_call_gets_past_a_lookup_however_that_is_worded(miss):
    assert faults(looking_up_first(miss), tools=TOOLS, known_calls=[KNOWN]) == [("accepted-bad-call", "n: maximum 9")]


@pytest.mark.parametrize("miss", ["Error: order not found", "Nothing on file", {"found": False}])
def test_a_run_that_never_gets_past_it_says_so(miss):
    run = harness.fuzz(looking_up_first(miss), tools=TOOLS, examples=0)
    assert [(found.rule, found.severity) for found in run.findings] == [("stopped-at-lookup", "warning")]
    assert run.coverage["t"].past_lookup == run.to_json()["coverage"][0]["past_lookup"] == 0
    assert "0 past the look-up" in run.summary()


def test_a_value_is_tried_wherever_its_name_occurs():
    other = {"name": "other", "parameters": {"type": "object", "properties": {"orderId": {"type": "string"}}}}
    known = {"name": "other", "arguments": {"orderId": "SO7"}}
    found = faults(looking_up_first("Error: no order"), tools=[*TOOLS, other], only="t", known_calls=known)
    assert found == [("accepted-bad-call", "n: maximum 9")]


def test_without_a_reset_a_tool_that_uses_up_its_order_is_still_fuzzed():
    orders = {"SO7"}

    def cancel(arguments):
        if arguments["order_id"] not in orders:
            return {"error": "it is gone"}
        orders.clear()
        return {"status": "success"}

    lax = validating(
        tool_taking(["order_id", "n"], order_id={"type": "string"}, n={"type": "integer"})[0]["parameters"], cancel
    )
    assert faults(lax, tools=TOOLS, known_calls=KNOWN) == [("accepted-bad-call", "n: maximum 9")]


def test_a_known_path_is_not_sent():
    tools = tool_taking(["path", "user"], path={"type": "string"}, user={"type": "string"})
    dispatch = validating(tools[0]["parameters"])
    known = {"name": "t", "arguments": {"path": "reports/thesis.txt", "user": "u7"}}
    harness.fuzz(dispatch, tools=tools, known_calls=known, examples=0)
    assert "u7" in dispatch.sent[0]
    assert not any("thesis" in text for text in dispatch.sent)


@pytest.mark.parametrize(("error", "rules"), [("file not found", ["stopped-at-lookup"]), ("outside the folder", [])])
def test_a_lookup_of_a_path_is_warned_of_and_an_allow_list_is_not(error, rules):
    tools = tool_taking(["path"], path={"type": "string"})
    run = harness.fuzz(validating(tools[0]["parameters"], lambda _: {"error": error}), tools=tools, examples=0)
    assert [found.rule for found in run.findings] == rules
    assert all("the fuzzer's own" in found.message for found in run.findings)


def log_of(arguments, result):
    call = {"id": "c1", "type": "function", "function": {"name": "t", "arguments": json.dumps(arguments)}}
    messages = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c1", "content": result}]
    return json.dumps({"messages": [{"role": "user", "content": "hello"}, *messages]})


FILES = {
    "lines": json.dumps(KNOWN),
    "as saved on Windows": "\ufeff" + json.dumps(KNOWN) + "\r\n\r\n" + json.dumps(KNOWN) + "\r\n",
    "an indented list": json.dumps([KNOWN], indent=2),
    "arguments as text": json.dumps({"name": "t", "arguments": json.dumps(KNOWN["arguments"])}),
    "a log": log_of({"order_id": "X", "n": 1}, "Error: no such order") + "\n" + log_of(KNOWN["arguments"], "{}"),
    "a result in a log": log_of({"order_id": "X", "n": 1}, '{"next": {"order_id": "SO7"}}'),
}


@pytest.mark.parametrize("kind", FILES)
def test_known_calls_come_from_a_file(tmp_path, kind):
    (file := tmp_path / "known.jsonl").write_bytes(FILES[kind].encode())
    assert faults(looking_up_first("Error: no such order"), tools=TOOLS, known_calls=file) == [
        ("accepted-bad-call", "n: maximum 9")
    ]


def test_a_folder_may_hold_a_cassette_without_a_model(tmp_path):
    (tmp_path / "known.jsonl").write_text(FILES["a log"])
    request = {"method": "GET", "uri": "http://shop.test/a", "headers": {}, "body": None}
    response = {"status": {"code": 200, "message": "OK"}, "headers": {}, "body": {"string": ""}}
    cassette = {"version": 1, "interactions": [{"request": request, "response": response}]}
    (tmp_path / "shop.yaml").write_text(json.dumps(cassette))
    assert faults(looking_up_first("Error: no such order"), tools=TOOLS, known_calls=tmp_path) == [
        ("accepted-bad-call", "n: maximum 9")
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "known.jsonl: is empty"),
        (json.dumps(KNOWN) + "\n{", "known.jsonl:2"),
        (json.dumps(KNOWN) + '\n{"name": "tt"}', "known.jsonl:2: .*did you mean 't'"),
        ('{"name": "t", "arguments": [1]}', "known.jsonl:1: its arguments are not a JSON object"),
        ('{"tool": "t"}', "known.jsonl:1.*known calls are"),
        (log_of({}, "Error: no such order"), "no successful call"),
    ],
)
def test_a_bad_file_is_refused_before_any_tool_runs(tmp_path, text, message):
    (file := tmp_path / "known.jsonl").write_text(text)
    dispatch = validating({})
    with pytest.raises(harness.UsageError, match=message):
        harness.fuzz(dispatch, tools=TOOLS, known_calls=file)
    assert dispatch.sent == []


def test_an_incomplete_known_call_gives_its_values_and_a_warning():
    with pytest.warns(UserWarning, match=r"known_calls\[0\]: the call breaks the schema of t"):
        found = faults(
            looking_up_first("Error: no such order"),
            tools=TOOLS,
            known_calls={"name": "t", "arguments": {"order_id": "SO7"}},
        )
    assert found == [("accepted-bad-call", "n: maximum 9")]
