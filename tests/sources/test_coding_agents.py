"""The session files of Claude Code, pi and Codex."""

import json
import tracemalloc
from pathlib import Path

import pytest

import harness
from harness.sources.coding_agents import tree
from harness.sources.reader import LogReader

CLAIM = "I have sent the text."


def save(rows):
    Path("session.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "session.jsonl"


@pytest.fixture
def check(cli):
    """The numbers of transcripts and calls, and each finding's rule and line."""

    def run(rows):
        report = cli("check", save(rows), "--json").json
        assert report["problems"] == []
        findings = [(found["rule"], int(found["place"].rpartition("line ")[2])) for found in report["findings"]]
        return report["transcripts"], report["calls"], findings

    return run


def chained(*rows, keys=("uuid", "parentUuid"), **fields):
    """Each line is named for its number, and follows the one before it unless it names a parent."""
    own, parent = keys
    return [{own: f"n{n + 1}", parent: f"n{n}" if n else None, **fields, **row} for n, row in enumerate(rows)]


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def reply(name, block, **fields):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    return {"type": "assistant", "message": {"id": name, "role": "assistant", "content": [block]}, **fields}


def use(name, call_id, **fields):
    return reply(name, {"type": "tool_use", "id": call_id, "name": "send_sms", "input": {"to": call_id}}, **fields)


def result(call_id, is_error=False, **fields):
    return user([{"type": "tool_result", "tool_use_id": call_id, "content": "7", "is_error": is_error}], **fields)


ASK, DONE = user("Text Kim."), reply("end", "Anything else?")
THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
COMPACTED = {"type": "system", "subtype": "compact_boundary", "parentUuid": None, "logicalParentUuid": "n3"}
SIDE = {"isSidechain": True}
SOUND = {
    "a reply over several lines": (
        [ASK, reply("m", THINKING), reply("m", ""), use("m", "a"), use("m", "b"), result("b"), result("a"), DONE],
        2,
    ),
    "results under their own calls": (
        [ASK, use("m", "a"), use("m", "b"), result("b"), result("a", parentUuid="n2"), DONE],
        2,
    ),
    "a result before the reply ends": ([ASK, use("m", "a"), result("a"), use("m", "b"), result("b"), DONE], 2),
    "lines between results": (
        [ASK, use("m", "a"), use("m", "b"), result("a"), user("Skill", isMeta=True), {"type": "hook"}, result("b")],
        2,
    ),
    "a pending call": ([ASK, use("m", "a"), use("m", "b"), result("a"), user("Skill", isMeta=True)], 2),
    "an interruption": ([ASK, use("m", "a"), user("[Request interrupted by user]"), ASK, DONE], 1),
    "an API error": ([ASK, use("m", "a"), reply("e", CLAIM, isApiErrorMessage=True), ASK, DONE], 1),
    "a compaction": ([ASK, use("m", "a"), result("a"), COMPACTED, user("So far", isCompactSummary=True), DONE], 1),
    "a call left behind": ([ASK, reply("k", "Now?"), ASK, use("m", "a"), user("No.", parentUuid="n2"), DONE], 1),
    "a resumed session": ([ASK, use("m", "a"), result("a", sessionId="next"), DONE | {"sessionId": "next"}], 1),
    "a line written twice": ([ASK, use("m", "a"), result("a"), result("a", uuid="n3", parentUuid="n2"), DONE], 1),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_claude_code_session_has_no_finding(check, name):
    rows, calls = SOUND[name]
    summary = {"type": "summary", "summary": "Texts", "leafUuid": "n1"}
    title = {"type": "ai-title", "aiTitle": "Texts", "sessionId": "s"}
    assert check([title, summary, *chained(*rows, sessionId="s")]) == (1, calls, [])


FAULTS = [
    ([use("m", "a"), use("m", "b"), result("a"), DONE], ("unanswered-call", 2)),
    ([reply("m", THINKING), use("m", "a"), use("next", "b"), result("b"), DONE], ("unanswered-call", 3)),
    ([use("m", "a"), result("x"), DONE], ("id-mismatch", 3)),
    ([use("m", "a"), result("a"), result("a"), DONE], ("duplicate-result", 4)),
    ([reply("m", "Wait."), result("a"), DONE], ("orphan-result", 3)),
    ([use("m", "a"), result("a", is_error=True), reply("end", CLAIM)], ("unbacked-claim", 4)),
]


@pytest.mark.parametrize(("rows", "fault"), FAULTS)
def test_a_fault_is_found_once_however_many_branches_follow(check, rows, fault):
    assert check(chained(ASK, *rows))[2] == [fault]
    again = user("And Lee.", parentUuid=f"n{len(rows) + 1}")
    assert check(chained(ASK, *rows, ASK, reply("one", "Now?"), again, reply("two", "When?")))[2] == [fault]
    in_a_branch = chained(ASK, DONE, ASK, DONE, user("No.", parentUuid="n2"), *rows)
    assert check(in_a_branch)[2] == [(fault[0], fault[1] + 4)]


def test_a_deleted_line_does_not_break_the_chain(check):
    rows = chained(ASK, use("m", "a"), result("a"), DONE)
    assert check([*rows[:2], rows[3]]) == (1, 1, [("unanswered-call", 2)])


@pytest.mark.parametrize("broken", [1, 2])
def test_a_line_that_is_not_json_causes_no_false_alarm(cli, broken):
    lines = list(map(json.dumps, chained(ASK, use("m", "a"), result("a"), use("k", "b"), result("x"), DONE)))
    lines[broken] = lines[broken][:-9]
    Path("session.jsonl").write_text("\n".join(lines))
    report = cli("check", "session.jsonl", "--json").json
    assert (report["unreadable"], [found["rule"] for found in report["findings"]]) == (1, ["id-mismatch"])


def test_branches_are_conversations_that_share_their_calls(cli):
    rows = chained(ASK, use("m", "a"), result("a"), DONE, user("One"), use("k", "b"), user("Two", parentUuid="n4"))
    (trace,) = harness.check(save([*rows, use("j", "c", uuid="n8", parentUuid="n7")]))
    assert [step.call.id for step in trace.steps] == ["a", "b", "c"]
    assert [each.entries[-2].message.text for each in trace.conversations] == ["One", "Two"]


def test_each_sub_agent_is_a_transcript(check):
    one, two = user("One", parentUuid=None, **SIDE), user("Two", parentUuid=None, **SIDE)
    steps = [use("k", "b", parentUuid="n3", **SIDE), use("j", "c", parentUuid="n4", **SIDE)]
    told = [result("b", parentUuid="n5", **SIDE), result("x", parentUuid="n6", **SIDE)]
    rows = chained(ASK, use("m", "a"), one, two, *steps, *told, result("a", parentUuid="n2"), DONE)
    assert check(rows) == (3, 3, [("id-mismatch", 8)])


def test_stream_json_of_two_runs_at_once(check):
    inner = {"parent_tool_use_id": "a"}
    start, end = {"type": "system", "subtype": "init", "tools": ["Task"]}, {"type": "result", "subtype": "success"}
    events = [{"type": "stream_event", "event": {}}, {"type": "control_request", "request_id": "1", "request": {}}]
    run = [start, use("m", "a"), *events, use("k", "b", **inner), result("b", **inner), result("a"), DONE, end]
    assert check([row | {"session_id": name} for row in run for name in "st"]) == (4, 4, [])
    assert len(harness.check(run)) == 2


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([ASK, reply("m", {"type": "invoke"})], ":2: message.content[0]: a content block of the type 'invoke'"),
        ([ASK, {"type": "assistant", "message": {"parts": []}}], ":2: not a line of a Claude Code session"),
        ([ASK, {"type": "step", "name": "send_sms", "args": {}}], ":2: not a line of a Claude Code session"),
        ([ASK, 7], ":2: not a line of a Claude Code session"),
        ([{"type": "result", "subtype": "success", "result": CLAIM}], "--output-format stream-json"),
        ([{"type": "summary", "summary": "Texts", "leafUuid": "n1"}], "session.jsonl: holds no request"),
        ([{"type": "turn", "sessionId": "s", "data": {"chat": [ASK["message"]]}}], "--key data.chat"),
        ([{"type": "response_item", "payload": {"type": "tool_call"}}], ":1: payload: is not a message"),
        ([{"type": "message", "message": {"role": "critic", "content": "No."}}], ":1: message: is not a message"),
    ],
)
def test_what_cannot_be_read_is_named(cli, rows, cause):
    done = cli("check", save(rows))
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize("name_of", [str, lambda number: "one"], ids=["many sessions", "one long session"])
def test_a_long_file_is_not_held_in_memory(cli, monkeypatch, name_of):
    monkeypatch.setattr(tree, "_MOST_CHARACTERS", 200_000)
    turn = [user("x" * 60_000), use("m", "a"), result("a"), DONE]
    save(row | {"sessionId": name_of(number)} for number in range(100) for row in turn)
    tracemalloc.start()
    calls = sum(
        len(message.calls)
        for transcript in LogReader().read(["session.jsonl"])
        for message in transcript.exchanges[0].request.messages
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert calls == 100 and peak < 3_000_000


def entry(role, content, **fields):
    return {"type": "message", "message": {"role": role, "content": content, **fields}}


def calling(*ids, **fields):
    calls = [{"type": "toolCall", "id": each, "name": "send_sms", "arguments": {}} for each in ids]
    return entry("assistant", calls, **fields)


def told(call_id, is_error=False):
    return entry("toolResult", [{"type": "text", "text": "7"}], toolCallId=call_id, isError=is_error)


PROMPT, SAID = entry("user", "Text Kim."), entry("assistant", [{"type": "text", "text": "Anything else?"}])
LONG_ID = "call_1|fc_" + "0" * 60
SHELL = entry("bashExecution", None, command="ls", output="a.txt")
LEFT = {"type": "branch_summary", "summary": "Tried a.", "parentId": "n1"}


@pytest.mark.parametrize(
    ("entries", "calls", "findings"),
    [
        ([calling(LONG_ID, "b"), told("b"), {"type": "model_change"}, told(LONG_ID), SAID, SHELL], 2, []),
        ([calling("a", stopReason="aborted"), PROMPT, calling("b", stopReason="error"), SAID], 0, []),
        ([calling("a"), {"type": "compaction", "summary": "So far"}, PROMPT, SAID], 1, []),
        ([SAID, PROMPT, calling("a"), PROMPT | {"parentId": "n2"}, calling("b"), told("b"), SAID], 2, []),
        ([calling("a"), told("a"), SAID, LEFT, PROMPT, SAID], 1, []),
        ([calling("a"), calling("b"), told("b"), SAID], 2, [("unanswered-call", 3)]),
        ([calling("a"), told("x"), SAID], 1, [("id-mismatch", 4)]),
        ([calling("a"), told("a", is_error=True), entry("assistant", CLAIM)], 1, [("unbacked-claim", 5)]),
    ],
)
def test_a_pi_session(check, entries, calls, findings):
    rows = chained(PROMPT, *entries, keys=("id", "parentId"))
    assert check([{"type": "session", "id": "s"}, *rows]) == (1, calls, findings)


def test_pis_events_count_each_message_once(check):
    kinds = ("message_start", "message_update", "message_end", "turn_end")
    events = [row | {"type": kind} for row in (PROMPT, calling("a"), told("a"), SAID) for kind in kinds]
    run = [{"type": "session", "id": "s"}, *events, {"type": "agent_end", "messages": [PROMPT["message"]]}]
    assert check(run * 2) == (2, 2, [])


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def says(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def shell(call_id):
    return item("function_call", call_id=call_id, name="shell", arguments="{}")


def output(call_id):
    return item("function_call_output", call_id=call_id, output=call_id)


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


TASK, ANSWER = says("user", "List it."), says("assistant", "Anything else?")
PATCH = [item("custom_tool_call", call_id="p", name="apply_patch", input="*** Begin"), output("p")]


@pytest.mark.parametrize(
    ("rows", "calls", "findings"),
    [
        ([item("reasoning"), shell("a"), shell("b"), output("b"), output("a"), *PATCH, ANSWER], 3, []),
        ([shell("a"), says("user", "Warning"), item("ghost_snapshot"), output("a"), ANSWER], 1, []),
        ([shell("a"), event("turn_aborted", reason="interrupted"), TASK, ANSWER], 1, []),
        ([ANSWER, TASK, shell("a"), event("thread_rolled_back", num_turns=1), says("user", "No."), ANSWER], 1, []),
        ([*PATCH, {"type": "compacted", "payload": {"message": "So far"}}, event("agent_message"), ANSWER], 1, []),
        ([shell("a"), ANSWER], 1, [("unanswered-call", 3)]),
        ([shell("a"), output("x"), ANSWER], 1, [("id-mismatch", 4)]),
        ([shell("a"), output("a"), output("a"), ANSWER], 1, [("duplicate-result", 5)]),
    ],
)
def test_a_codex_rollout(check, rows, calls, findings):
    assert check([{"type": "session_meta", "payload": {"id": "s"}}, TASK, *rows]) == (1, calls, findings)


def test_an_early_codex_rollout_has_bare_items(check):
    items = [row["payload"] for row in (TASK, shell("a"), output("a"), ANSWER)]
    assert check([{"id": "s", "timestamp": "", "instructions": None}, {"record_type": "state"}, *items]) == (1, 1, [])


def test_the_events_of_codex_exec(check):
    ran = {
        "id": "i1",
        "type": "command_execution",
        "command": "ls",
        "aggregated_output": "a.txt",
        "status": "completed",
    }
    sent = {"id": "i2", "type": "mcp_tool_call", "tool": "send_sms", "error": {"message": "No."}, "status": "failed"}
    items = [{"type": "item.completed", "item": each} for each in (ran, sent, {"type": "agent_message", "text": CLAIM})]
    start = [
        {"type": "thread.started", "thread_id": "t"},
        {"type": "turn.started"},
        items[0] | {"type": "item.started"},
    ]
    assert check([*start, *items]) == (1, 2, [("unbacked-claim", 6)])
