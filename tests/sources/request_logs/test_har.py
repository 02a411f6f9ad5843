"""HAR files, and home-made logs of requests with their responses."""

import gzip
import json
from base64 import b64encode
from pathlib import Path

import pytest

from harness.trace.messages import Request
from harness.wire import read_transcript, write_reply
from tests.sources.conversations import BOTH_FAULTS, TOOLS, completion, conversation, false_claim, save, summary

PAGE = {"request": {"method": "GET", "url": "http://localhost/"}, "response": {"status": 200, "content": {}}}


def streamed(said, format="chat"):
    message = read_transcript([said]).messages[0]
    return write_reply(Request(format, [], stream=True), message, reply_id=str(hash(str(said)))).body.decode()


def in_chunks(said, encode):
    data = gzip.compress(json.dumps(completion(said)).encode())
    return json.dumps([encode(data[:10]), encode(data[10:])])


CONTENTS = {
    "text": lambda said: {"text": json.dumps(completion(said))},
    "stream": lambda said: {"text": streamed(said), "mimeType": "text/event-stream"},
    "base64": lambda said: {"text": b64encode(streamed(said).encode()).decode(), "encoding": "base64"},
    "gzip": lambda said: {"text": b64encode(gzip.compress(streamed(said).encode())).decode(), "encoding": "base64"},
    "chunks": lambda said: {"text": in_chunks(said, lambda chunk: b64encode(chunk).decode()), "encoding": "base64"},
    "hex chunks": lambda said: {"text": in_chunks(said, bytes.hex), "_isBinary": True},
}


def entries(content="text", user="ann"):
    url = "http://localhost/v1/chat/completions"
    return [
        {
            "request": {
                "method": "POST",
                "url": url,
                "postData": {"text": json.dumps({"model": "m", "messages": sent})},
            },
            "response": {"status": 200, "content": CONTENTS[content](said)},
        }
        for sent, said in false_claim(user)
    ]


def har(*all_entries):
    Path("saved").mkdir(exist_ok=True)
    Path("saved/a.har").write_text(json.dumps({"log": {"entries": all_entries}}, indent=2), encoding="utf-8-sig")
    return "saved"


@pytest.mark.parametrize("content", CONTENTS)
def test_a_finding_names_its_entry(cli, content):
    report = cli("check", har(PAGE, *entries(content), PAGE), "--json").json
    assert (summary(report), [found["index"] for found in report["findings"]]) == (BOTH_FAULTS, [2, 3])


def test_a_damaged_body_matters_only_in_a_request_to_a_model(cli):
    image = PAGE | {"response": {"status": 200, "content": {"text": "a", "encoding": "base64"}}}
    assert summary(cli("check", har(image, *entries()), "--json").json) == BOTH_FAULTS


def test_two_users_are_two_transcripts_and_a_request_without_an_answer_has_failed(cli):
    aborted = entries()[0] | {"response": {"status": 0, "_error": "net::ERR_ABORTED"}}
    done = cli("check", har(aborted, *entries(), *entries(user="bob")))
    assert "2 transcripts, 4 calls, 1 failed request: 4 errors" in done.stdout


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"response": {"status": 200, "content": {"size": 90}}}, "[0]: the response's body was left out"),
        ({"request": entries()[0]["request"] | {"postData": None}}, "[0]: the request's body was left out"),
        ({"response": {"status": 200, "content": {"text": "a", "encoding": "base64"}}}, "[0]: a body is not valid"),
        ({"response": {"status": 200, "content": {"text": "<html>"}}}, "[0]: not a model's reply"),
        ({"request": 7}, "[0]: is not an entry"),
        (PAGE, ": the HAR holds no request to a model"),
    ],
)
def test_what_cannot_be_read_is_named(cli, change, problem):
    done = cli("check", har(entries()[0] | change))
    assert done.returncode == 2 and f"a.har{problem}" in done.stderr


def chunks(said):
    return [json.loads(line[5:]) for line in streamed(said).splitlines() if line.startswith("data: {")]


ROWS = {
    "objects": lambda body, said: {"request": body, "response": completion(said)},
    "text": lambda body, said: {"request_body": json.dumps(body), "response_body": json.dumps(completion(said))},
    "http": lambda body, said: {"request": {"body": body}, "response": {"status_code": 200, "body": streamed(said)}},
    "chunks": lambda body, said: {"request": body, "response": chunks(said)},
    "another format": lambda body, said: {"request": body, "response": streamed(said, "anthropic")},
    "req and res": lambda body, said: {"req": body, "res": completion(said)},
    "input and output": lambda body, said: {"input": body, "output": completion(said)},
    "kwargs": lambda body, said: {"kwargs": body, "response": said},
    "beside the messages": lambda body, said: body | {"response": said},
}


@pytest.mark.parametrize("form", ROWS)
def test_home_made_rows_of_a_request_and_a_response_are_joined(cli, form):
    rows = [ROWS[form]({"messages": sent, "tools": TOOLS}, said) for sent, said in false_claim()]
    assert summary(cli("check", save("log.jsonl", rows), "--json").json) == BOTH_FAULTS


@pytest.mark.parametrize("form", ["objects", "beside the messages"])
def test_a_request_that_lost_its_last_result_still_joins(cli, form):
    rows = [ROWS[form]({"messages": sent}, said) for sent, said in conversation(fault="dropped result")]
    assert summary(cli("check", save("log.jsonl", rows), "--json").json) == (1, 2, ["unanswered-call"], [])


def test_a_request_may_have_been_saved_with_its_reply_in_it(cli):
    rows = [ROWS["objects"]({"messages": [*sent, said]}, said) for sent, said in false_claim()]
    assert summary(cli("check", save("log.jsonl", rows), "--json").json) == BOTH_FAULTS


def test_a_response_that_is_only_a_status_is_no_reply(cli):
    row = {"request": {"messages": false_claim()[1][0]}, "response": {"status": 200, "milliseconds": 80}}
    assert summary(cli("check", save("log.jsonl", [row]), "--json").json) == (1, 1, ["id-mismatch"], [])


def test_in_a_plain_message_log_each_row_is_a_transcript(cli):
    rows = [{"messages": [*sent, said], "response": said} for sent, said in false_claim()]
    assert cli("check", save("log.jsonl", rows), "--json").json["transcripts"] == 3


@pytest.mark.parametrize("between", ["\n", "\r\n\r\n", ""])
def test_indented_objects_may_follow_one_another(cli, between):
    texts = [json.dumps({"request": {"messages": sent}, "response": said}, indent=4) for sent, said in false_claim()]
    text = between.join([*texts, '{\n    "cut": '])
    Path("printed.json").write_bytes(text.encode("utf-8-sig"))
    report = cli("check", "printed.json", "--json").json
    lines = [text[: text.index(each)].count("\n") + 1 for each in texts]
    assert (summary(report)[:3], [found["line"] for found in report["findings"]]) == (BOTH_FAULTS[:3], lines[1:])
    assert [problem.partition(" not")[0] for problem in report["problems"]] == [
        f"printed.json:{len(text.splitlines())}:"
    ]
