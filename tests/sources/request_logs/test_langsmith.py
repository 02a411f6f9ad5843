"""LangSmith's runs, of wrapped clients and of LangChain."""

import json

import pytest

import harness
from tests.sources.conversations import (
    BOTH_FAULTS,
    TOOLS,
    calling,
    completion,
    conversation,
    false_claim,
    save,
    summary,
)

CLASSES = {"user": "Human", "assistant": "AI", "tool": "Tool"}


def run(kind, second, inputs, outputs, **more):
    times = {"start_time": f"2026-01-05T10:00:{second:02}", "end_time": f"2026-01-05T10:00:{second:02}.5"}
    ids = {"id": f"{kind}{second}", "trace_id": "t", "parent_run_id": "t", "session_id": "the project"}
    return {"run_type": kind, "name": kind, "inputs": inputs, "outputs": outputs} | ids | times | more


def flat(message):
    calls = [
        {"id": call["id"], "name": call["function"]["name"], "args": json.loads(call["function"]["arguments"])}
        for call in message.get("tool_calls", ())
    ]
    fields = {"content": message.get("content", ""), "tool_call_id": message.get("tool_call_id"), "tool_calls": calls}
    return {"type": CLASSES[message["role"]].lower(), **fields}


def constructor(message):
    name = f"{CLASSES[message['role']]}Message"
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", name], "kwargs": flat(message)}


def under_data(message):
    return {"type": flat(message)["type"], "data": flat(message)}


def llm_runs(form=None, steps=None):
    runs = []
    for step, (messages, said) in enumerate(steps or false_claim()):
        if form:
            inputs, outputs = {"messages": [list(map(form, messages))]}, {"generations": [[{"message": form(said)}]]}
            runs.append(run("llm", 2 * step, inputs, outputs, extra={"invocation_params": {"tools": TOOLS}}))
        else:
            runs.append(run("llm", 2 * step, {"messages": messages, "tools": TOOLS}, completion(said, f"r{step}")))
    return runs


def root(**more):
    messages, said = false_claim()[-1]
    return run("chain", 0, {}, {"messages": list(map(flat, [*messages, said]))}, id="t", parent_run_id=None, **more)


def test_runs_with_only_their_inputs_and_outputs_are_read(cli):
    rows = [{key: each[key] for key in ("inputs", "outputs")} for each in llm_runs(constructor)]
    assert summary(cli("check", save("runs.jsonl", rows), "--json").json) == BOTH_FAULTS


def checked(cli, rows):
    return summary(cli("check", save("runs.jsonl", rows), "--json").json)


@pytest.mark.parametrize("form", [None, flat, constructor, under_data])
def test_every_form_of_message_is_read(cli, form):
    assert checked(cli, [root(), *llm_runs(form)][::-1]) == BOTH_FAULTS


def test_runs_may_be_nested_listed_or_sent_in_two_halves(cli):
    nested = root(child_runs=[run("chain", 0, {}, {}, child_runs=[each]) for each in llm_runs(flat)])
    assert checked(cli, [nested]) == BOTH_FAULTS
    assert checked(cli, [{"runs": llm_runs(), "cursors": {}}]) == BOTH_FAULTS
    begun = [each | {"outputs": {}, "end_time": None} for each in llm_runs()]
    assert checked(cli, begun + [each | {"inputs": None} for each in llm_runs()]) == BOTH_FAULTS


def test_a_wrapped_client_inside_a_langchain_model_counts_once():
    (trace,) = harness.check(llm_runs(flat) + llm_runs())
    assert len(trace.exchanges) == 3


def test_an_export_of_root_runs_is_read_by_their_final_messages(cli):
    assert checked(cli, [root()]) == BOTH_FAULTS


def test_the_anthropic_wrappers_rewriting_is_no_fault(cli):
    tools = [{"name": "get_order", "input_schema": {"type": "object"}}]
    inputs = {
        "messages": [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hi"}],
        "tools": tools,
    }
    assert checked(cli, [run("llm", 0, inputs, calling("c1", "get_order") | {"content": "Wait."})]) == (1, 1, [], [])


def test_a_call_that_langchain_could_not_parse_is_malformed(cli):
    first = llm_runs(flat)[0]
    said = {"type": "ai", "content": "", "invalid_tool_calls": [{"id": "c1", "name": "get_order", "args": '{"order'}]}
    first["outputs"] = {"generations": [[{"message": said}]]}
    assert checked(cli, [first]) == (1, 1, ["malformed-arguments"], [])


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ({"order": 7}, {"output": "cancelled"}),
        ({"input": "{'order': 7}"}, {"output": {"type": "tool", "content": "cancelled", "status": "success"}}),
        ({"order": 7, "notify": True, "runtime": "<ToolRuntime>"}, {"output": "cancelled"}),
        ({"args": {"order": 7}}, {"output": "cancelled"}),
        ({}, {"output": "cancelled"}),
        ({}, {}),
    ],
)
def test_a_sound_tool_run_raises_nothing(cli, inputs, outputs):
    others = [run("tool", 1, {"key": "a"}, {"hit": False}, name="cache"), run("tool", 9, {}, {"a": 1}, trace_id="u")]
    tool = run("tool", 3, inputs, outputs, name="cancel_order")
    assert checked(cli, [*llm_runs(steps=conversation()), tool, *others]) == (1, 2, [], [])


def test_a_tool_run_shows_an_error_that_the_model_was_not_told(cli):
    tool = run("tool", 3, {"order": 7}, None, name="cancel_order", error="KeyError(7)Traceback (most recent call last)")
    steps = conversation()[:3]
    steps[2][0][-1]["content"] = '{"status": "success"}'
    assert not harness.check(llm_runs(steps=steps)).findings
    (found,) = harness.check([*llm_runs(steps=steps), tool]).findings
    assert found.rule == "receipt-contradiction" and "KeyError(7)" in str(found) and "Traceback" not in str(found)


def test_a_run_that_failed_is_a_failed_request(cli):
    done = cli("check", save("runs.jsonl", [llm_runs()[0] | {"outputs": None, "error": "RateLimitError()"}]))
    assert done.returncode == 0 and "1 transcript, 0 calls, 1 failed request" in done.stdout


@pytest.mark.parametrize(
    ("change", "advice"),
    [({"inputs": {}}, "HIDE_INPUTS"), ({"outputs": {}}, "HIDE_OUTPUTS"), ({"run_type": "tool"}, "no request to a")],
)
def test_what_the_export_lacks_is_named(cli, change, advice):
    done = cli("check", save("runs.jsonl", [llm_runs()[0] | change]))
    assert done.returncode == 2 and advice in done.stderr
