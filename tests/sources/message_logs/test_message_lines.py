"""Home-made logs: one message a line, and an SDK's objects saved as their text."""

import json
from itertools import chain
from pathlib import Path

import pytest
from anthropic.types import ToolUseBlock
from openai.types.chat import ChatCompletion, ChatCompletionMessage

from tests.sources.conversations import BOTH_FAULTS, calling, completion, false_claim, save, summary

SYSTEM = {"role": "system", "content": "Help."}
WRAPPERS = {
    "bare": lambda message: message,
    "stamped": lambda message: {"timestamp": "2026-01-01T10:00:00Z", **message},
    "under a key": lambda message: {"level": "info", "event": message},
    "as text": lambda message: {"level": "info", "event": json.dumps(message)},
    "role outside": lambda message: {"role": message.pop("role"), "message": message},
    "typed as pi does": lambda message: {"type": "message", "message": message},
}


def messages(user="ann"):
    sent, said = false_claim(user)[-1]
    return [*sent, said]


@pytest.mark.parametrize("form", WRAPPERS)
def test_the_lines_make_one_transcript(cli, form):
    rows = [{"type": "session_start"}, *map(WRAPPERS[form], messages()), {"type": "turn_ended"}]
    done = cli("check", save("log.jsonl", rows), "--json")
    assert summary(done.json) == BOTH_FAULTS
    assert "log.jsonl:2  line 7" in cli("check", "log.jsonl").stdout


def test_mixed_sessions_are_told_apart_by_their_ids(cli):
    sessions = [[message | {"session_id": user} for message in messages(user)] for user in ("ann", "bob", "cy")]
    report = cli("check", save("log.jsonl", chain(*zip(*sessions, strict=True))), "--json").json
    assert summary(report) == (3, 6, sorted(BOTH_FAULTS[2] * 3), [])


def test_a_system_prompt_begins_the_next_conversation(cli):
    report = cli("check", save("log.jsonl", [SYSTEM, *messages()] * 2), "--json").json
    assert summary(report) == (2, 4, sorted(BOTH_FAULTS[2] * 2), [])


def test_a_deep_key_is_advised_and_works(cli):
    save("log.jsonl", [{"record": {"chat.message": message}} for message in messages()])
    assert "--key record.chat.message" in cli("check", "log.jsonl").stderr
    assert summary(cli("check", "log.jsonl", "--key", "record.chat.message", "--json").json) == BOTH_FAULTS


def test_a_header_is_skipped_under_a_key_too(cli):
    save("log.jsonl", [{"type": "session_start"}, *({"record": {"said": message}} for message in messages())])
    assert summary(cli("check", "log.jsonl", "--key", "record.said", "--json").json) == BOTH_FAULTS


@pytest.mark.parametrize(
    ("key", "wrap"),
    [
        ("log", lambda sent, reply: {"log": {"request": {"messages": sent}, "response": reply}}),
        ("log.request", lambda sent, reply: {"log": {"request": {"messages": sent}, "response": reply}}),
        ("log.sent", lambda sent, reply: {"log": {"sent": sent, "res": json.dumps(reply)}}),
        ("app.request", lambda sent, reply: {"app.request": sent, "app.response": reply}),
    ],
)
def test_the_reply_near_a_key_is_read(cli, key, wrap):
    sent, said = false_claim()[-1]
    done = cli("check", save("log.jsonl", [wrap(sent, completion(said))]), "--key", key, "--json")
    assert summary(done.json) == BOTH_FAULTS


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([*messages(), {"tool": "pay", "outcome": "ok"}], ":7: holds no message"),
        ([*messages(), {"role": "assistant", "content": [{"type": "invoke"}]}], ":1: line 7.content[0]"),
        ([{"question": "Why?", "answer": messages()[-1]}] * 2, "the messages of one role"),
        ([SYSTEM, calling("", "pay"), messages()[-1]], "neither the ids of its calls nor their results"),
    ],
)
def test_what_cannot_be_read_is_named(cli, rows, cause):
    done = cli("check", save("log.jsonl", rows))
    assert done.returncode == 2 and cause in done.stderr


def test_an_empty_file_is_passed_over_only_beside_others(cli):
    empty = save("logs/new.jsonl", [])
    assert "is empty" in cli("check", "logs").stderr
    save("logs/old.jsonl", messages())
    assert summary(cli("check", "logs", "--json").json) == BOTH_FAULTS
    assert cli("check", empty).returncode == 2


def test_geminis_messages_in_the_lines_of_claude_code(cli):
    parts = [
        ("user", "user", {"text": "Cancel order 7."}),
        ("assistant", "model", {"functionCall": {"id": "c", "name": "cancel_order", "args": {}}}),
        ("tool_result", "user", {"functionResponse": {"id": "c", "name": "cancel_order", "response": {"error": "No"}}}),
        ("assistant", "model", {"text": "Your order has been cancelled."}),
    ]
    rows = [
        {"type": kind, "sessionId": "s", "parentUuid": "", "message": {"role": role, "parts": [part]}}
        for kind, role, part in parts
    ]
    assert summary(cli("check", save("log.jsonl", rows), "--json").json) == (1, 1, ["unbacked-claim"], [])


def printed(sent):
    return [str(ChatCompletionMessage(**message)) if message["role"] == "assistant" else message for message in sent]


def printed_reply(said):
    return str(ChatCompletion.construct(**completion(said)))


@pytest.mark.parametrize(
    "rows",
    [
        [{"messages": printed(messages())}],
        [{"messages": printed(sent), "response": printed_reply(said)} for sent, said in false_claim()],
        [
            {"call_type": "completion", "startTime": 1, "messages": printed(sent), "response": printed_reply(said)}
            for sent, said in false_claim()
        ],
    ],
    ids=["messages", "requests", "litellm"],
)
def test_an_sdks_objects_are_read_from_their_text(cli, rows):
    assert summary(cli("check", save("log.jsonl", rows), "--json").json) == BOTH_FAULTS


def test_so_are_anthropics_blocks(cli):
    block = ToolUseBlock(type="tool_use", id="t", name="pay", input={"amount": -1.5})
    told = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "ok"}]}
    rows = [[{"role": "user", "content": "Pay."}, {"role": "assistant", "content": [str(block)]}, told]]
    assert summary(cli("check", save("log.jsonl", rows), "--json").json) == (1, 1, [], [])


def test_such_text_is_never_run(cli):
    done = cli("check", save("log.jsonl", [[SYSTEM, "Message(role='user', content=open('made', 'w'))"]]))
    assert done.returncode == 2 and not Path("made").exists()
