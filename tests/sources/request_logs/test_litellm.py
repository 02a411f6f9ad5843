"""LiteLLM's three kinds of record."""

import json
from base64 import b64encode
from pathlib import Path

import pytest

from tests.sources.conversations import BOTH_FAULTS, TOOLS, completion, false_claim, save, summary


def payload(step, messages, response, **more):
    return {
        "id": f"r{step}",
        "trace_id": f"made up for {step}",
        "call_type": "acompletion",
        "status": "success",
        "startTime": 1000.0 + step,
        "endTime": 1000.5 + step,
        "model": "m",
        "messages": messages,
        "response": response,
        "model_parameters": {"tools": TOOLS},
    } | more


def spend_log(step, messages, response):
    return {
        "request_id": f"r{step}",
        "session_id": f"made up for {step}",
        "call_type": "acompletion",
        "startTime": f"2026-01-05T10:00:0{step}.000Z",
        "messages": "{}",
        "response": json.dumps(response),
        "proxy_server_request": json.dumps({"model": "m", "messages": messages, "tools": TOOLS}),
    }


def bare_kwargs(step, messages, response):
    known = {"litellm_call_id": f"c{step}", "call_type": "completion", "start_time": f"2026-01-05 10:00:0{step}"}
    return known | {
        "messages": messages,
        "optional_params": {"tools": TOOLS},
        "original_response": json.dumps(response),
    }


def callback(step, messages, response):
    return {"kwargs": bare_kwargs(step, messages, None) | {"original_response": "<Stream>"}, "response_obj": response}


def kwargs_with_payload(step, messages, response):
    return {"standard_logging_object": payload(step, messages, response), "response": None}


def records(form=payload):
    return [form(step, messages, completion(said, f"r{step}")) for step, (messages, said) in enumerate(false_claim())]


@pytest.mark.parametrize("form", [payload, spend_log, bare_kwargs, callback, kwargs_with_payload])
def test_each_fault_is_found_once_at_its_own_row(cli, form):
    report = cli("check", save("log.jsonl", records(form)[::-1] * 2), "--json").json
    assert summary(report) == BOTH_FAULTS
    assert [found["line"] for found in report["findings"]] == [2, 1]


def test_a_page_of_the_api_and_a_folder_with_a_file_for_each_request(cli):
    Path("page.json").write_text(json.dumps({"data": records(spend_log), "total": 3}))
    report = cli("check", "page.json", "--json").json
    assert (summary(report), [found["index"] for found in report["findings"]]) == (BOTH_FAULTS, [1, 2])
    for step, record in enumerate([*records(), payload(3, ["text"], {"data": []}, call_type="aembedding")]):
        save(f"bucket/{step}.json", [record])
    assert summary(cli("check", "bucket", "--json").json) == BOTH_FAULTS


def test_a_failed_request_is_counted_and_joins_its_retry(cli):
    failed = records()[1] | {"id": "f", "status": "failure", "response": {}, "startTime": 1000.6, "endTime": 1000.7}
    done = cli("check", save("log.jsonl", [*records(), failed | {"error_information": {"error_code": "429"}}]))
    assert "1 transcript, 2 calls, 1 failed request: 2 errors" in done.stdout


def test_a_request_of_anthropics_format_may_have_a_reply_of_another(cli):
    (one, first), *_ = false_claim()
    use = {"type": "tool_use", "id": first["tool_calls"][0]["id"], "name": "get_order", "input": {"order": 8}}
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": "open"}
    one = [{"role": "system", "content": "Be kind."}, *one]
    two = [*one, {"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    pairs = [(one, first), (two, {"role": "assistant", "content": "It is open."})]
    rows = [payload(n, sent, completion(said), call_type="anthropic_messages") for n, (sent, said) in enumerate(pairs)]
    assert summary(cli("check", save("log.jsonl", rows), "--json").json) == (1, 1, ["altered-call"], [])


def test_a_response_is_followed_by_its_id_although_litellm_wraps_that(cli):
    wrapped = "resp_" + b64encode(b"litellm:custom_llm_provider:openai;model_id:None;response_id:resp_1").decode()
    call = {"type": "function_call", "call_id": "c1", "name": "get_order", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "c2", "output": "open"}
    following = {"call_type": "aresponses", "model_parameters": {"previous_response_id": "resp_1"}}
    rows = [
        payload(0, "Where is it?", {"id": wrapped, "output": [call]}, call_type="aresponses"),
        payload(1, [result], {"id": "resp_2", "output": []}, **following),
    ]
    assert summary(cli("check", save("log.jsonl", rows), "--json").json) == (1, 1, ["id-mismatch"], [])


CUT = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "(litellm_truncated"}}]}


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"messages": [{"role": "user", "content": "redacted-by-litellm"}]}, "turn_off_message_logging"),
        ({"messages": [{"role": "user", "content": "default-message-value"}]}, "placeholder"),
        ({"messages": {}, "response": {}}, "store_prompts_in_spend_logs"),
        ({"response": completion(CUT)}, "MAX_STRING_LENGTH_PROMPT_IN_DB"),
        ({"response": "ModelResponse(id='r', choi..."}, "model_dump()"),
        ({"call_type": "embedding"}, "holds no request to a model"),
    ],
)
def test_what_litellm_left_out_is_named(cli, change, advice):
    done = cli("check", save("log.jsonl", [records()[0] | change]))
    assert done.returncode == 2 and "log.jsonl" in done.stderr and advice in done.stderr
