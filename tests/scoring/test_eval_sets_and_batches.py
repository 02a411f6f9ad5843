"""ADK's eval sets as cases, and the output of OpenAI's Batch API as saved outputs."""

import json
import re
from pathlib import Path

import pytest

import harness
from harness.scoring.inputs.suite import load_suite

FIND, BOOK = {"name": "find", "args": {"cityName": "Oslo"}}, {"name": "book", "args": {"seat": {"$ref": 1}}}
FOUND = {"name": "find", "response": {"free": True}}


def said(text):
    return {"parts": [{"text": text, "function_call": None}]}


def turn(text, **steps):
    return {"user_content": said(text), "final_response": said("Done."), "intermediate_data": steps or None}


def eval_set(*turns):
    return {"eval_set_id": "set", "eval_cases": [{"eval_id": "trip", "conversation": list(turns)}]}


def in_camel_case(document):
    return json.loads(re.sub(r'_(\w)(?=\w*":)', lambda found: found[1].upper(), json.dumps(document)))


def event(**part):
    return {"author": "agent", "content": {"parts": [part]}}


def early(text, call, **more):
    uses = [{"tool_name": call["name"], "tool_input": call["args"], **more}]
    return {"query": text, "expected_tool_use": uses, "reference": "Done."}


def saved(document, name="trip.test.json", indent=1):
    Path(name).write_text(json.dumps(document, indent=indent))
    return name


def output(case, *calls):
    return {"id": case, "tool_calls": [{"name": call["name"], "arguments": call["args"]} for call in calls]}


CONFIRM = {"name": "adk_request_confirmation", "args": {}}
USES = eval_set(turn("Find.", tool_uses=[FIND], tool_responses=[FOUND]), turn("Book.", tool_uses=[BOOK]))
EVENTS = eval_set(
    turn("Find.", invocation_events=[event(function_call=FIND), event(function_response=FOUND), {"content": None}]),
    turn("Book.", invocation_events=[event(function_call=BOOK), event(function_call=CONFIRM)]),
)
EARLY = [early("Find.", FIND, mock_tool_output={"free": True}), early("Book.", BOOK)]
FORMS = [USES, EVENTS, in_camel_case(USES), in_camel_case(EVENTS), EARLY, [{"name": "trip", "data": EARLY}]]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("document", FORMS)
def test_each_turn_is_a_case_with_the_earlier_ones_as_its_history(cli, document, indent):
    file = saved(document, indent=indent)
    results = harness.score(file, outputs=[output("trip-turn-1", FIND), output("trip-turn-2", BOOK)])
    assert list(results.passed) == [True, True]
    asked, called, told, answer, prompt = load_suite(file).cases[1].messages
    assert (asked.text, answer.text, prompt.text) == ("Find.", "Done.", "Book.")
    assert (called.calls[0].arguments, told.result.value) == (FIND["args"], {"free": True})


MORE, OTHER = {"name": "find", "args": {"cityName": "Oslo", "day": 1}}, {"name": "other", "args": {}}


@pytest.mark.parametrize(
    ("criterion", "passes"),
    [
        (1.0, [True, False, False, False]),
        ({"matchType": "in order"}, [True, False, True, False]),
        ({"match_type": 2}, [True, True, True, False]),
        ({"ignore_args": True}, [True, False, False, True]),
    ],
)
def test_calls_are_matched_as_adk_would(cli, criterion, passes):
    saved({"criteria": {"tool_trajectory_avg_score": criterion}}, "test_config.json")
    tries = [(FIND, BOOK), (BOOK, FIND), (FIND, OTHER, BOOK), (MORE, BOOK)]
    outputs = [output("trip", *calls) | {"trial": number} for number, calls in enumerate(tries, 1)]
    assert list(harness.score(saved(eval_set(turn("Go.", tool_uses=[FIND, BOOK]))), outputs=outputs).passed) == passes


def test_a_suite_can_name_an_eval_set_and_simulated_users_are_named(cli):
    document = eval_set(turn("Hello."))
    document["eval_cases"].append({"eval_id": "free", "conversation_scenario": {"starting_prompt": "Hi"}})
    with pytest.warns(UserWarning, match="left out: free"):
        results = harness.score(saved({"cases": saved(document)}, "suite.json"), outputs=[output("trip")])
    assert list(results.passed) == [True]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (eval_set(), 'eval case trip: "conversation" holds no turn'),
        (eval_set({}), 'conversation[0]: "user_content" is missing'),
        (eval_set(turn("Go.", tool_use=[FIND])), "did you mean 'tool_uses'"),
        (eval_set(turn("Go.", tool_uses=[{"name": "find", "arguments": {}}])), "has 'arguments' but no \"args\""),
        ({"eval_cases": [7]}, "eval_cases[0]: an eval case must be an object"),
        ({"eval_cases": []}, "holds no rows"),
    ],
)
def test_a_broken_eval_set_is_named(cli, document, cause):
    done = cli("score", saved(document), "--outputs", saved([output("trip")], "outputs.json"))
    assert done.returncode == 2 and "trip.test.json: " in done.stderr and cause in done.stderr


def test_a_public_eval_set(cli, corpus):
    call = {"name": "helm_list_releases", "args": {"all_namespaces": "true", "output": "json"}}
    results = harness.score(corpus / "spans/adk.evalset.json", outputs=[output("c9a03cc4_case_1", call)])
    assert list(results.passed) == [True]


def batch_row(case, body, status=200):
    return {"id": "batch_req_1", "custom_id": case, "response": {"status_code": status, "body": body}, "error": None}


def completion(name, reason="tool_calls"):
    calls = [{"id": "c", "type": "function", "function": {"name": name, "arguments": "{}"}}]
    choice = {"message": {"role": "assistant", "tool_calls": calls}, "finish_reason": reason}
    return {"model": "m", "choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}


def test_a_batchs_failed_rows_are_the_providers_failures(cli, write, read_results):
    item = {"type": "function_call", "call_id": "c", "name": "find", "arguments": "{}"}
    answered = [
        batch_row("chat", completion("find")),
        batch_row("responses", {"object": "response", "status": "completed", "output": [item]}),
        batch_row("wrong", completion("book")),
    ]
    failed = [
        batch_row("refused", {"error": {"message": "Too many tokens."}}, 429),
        batch_row("broke", {"object": "response", "status": "failed", "error": {"message": "Oops."}, "output": []}),
        {"custom_id": "expired", "response": None, "error": {"code": "batch_expired", "message": "Too late."}},
    ]
    cases = [{"id": row["custom_id"], "prompt": "-", "expect": ["find"]} for row in answered + failed]
    files = ("--outputs", write("output.jsonl", answered), "--outputs", write("errors.jsonl", failed))
    done = cli("score", write("cases.jsonl", cases), *files, "--out", "run", "--json")
    assert done.json["variants"]["default"]["accuracy"] == 2 / 3
    results = {row["case"]: row for row in read_results("run")}
    assert results["chat"]["input_tokens"] == "9"
    errors = {json.loads(line).get("error") for line in Path("run/samples.jsonl").read_text().splitlines()}
    assert errors == {None, "HTTP 429: Too many tokens.", "HTTP 200: Oops.", "batch_expired: Too late."}


def test_an_empty_error_file_does_no_harm(cli, write):
    body = {"choices": [{"message": {"role": "assistant", "content": "Hello."}}]}
    Path("errors.jsonl").touch()
    files = ("--outputs", write("output.jsonl", [batch_row("a", body)]), "--outputs", "errors.jsonl")
    assert cli("score", write("cases.jsonl", [{"id": "a", "prompt": "-", "expect": []}]), *files).returncode == 0


@pytest.mark.parametrize(
    ("row", "cause"),
    [({"custom_id": "a", "body": {}}, "a batch's input"), (batch_row("a", {"data": [1]}), "no reply of Chat")],
)
def test_a_batch_row_with_no_reply_is_named(cli, row, cause):
    with pytest.raises(harness.UsageError, match=cause):
        harness.score([{"id": "a", "prompt": "-", "expect": []}], outputs=[row])
