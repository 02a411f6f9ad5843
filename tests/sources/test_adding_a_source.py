"""A source whose conversations span several rows works once it is in the one list."""

import gzip
import json
from copy import deepcopy
from pathlib import Path

import pytest

import harness
from harness import UsageError
from harness.sources import reader
from harness.sources.protocol import Source, Transcript
from harness.trace.messages import Exchange
from harness.wire import read_transcript
from tests.wire.samples import FORMATS, PATHS, one_round


def is_event(value):
    return isinstance(value, dict) and "session" in value


def read_sessions(rows):
    """One message a row. A conversation ends where the session's name changes."""
    held = []
    for row in rows:
        if not is_event(row.value):
            yield UsageError(f"{row.place}: not an event")
            continue
        if held and held[0].value["session"] != row.value["session"]:
            yield transcript_of(held)
            held = []
        held.append(row)
    yield transcript_of(held)


def transcript_of(rows):
    return Transcript.starting_at(rows[0], [Exchange(read_transcript([row.value["said"] for row in rows]))])


def events(session, result_id="c1"):
    return [{"session": session, "said": message} for message in one_round("chat", result_id=result_id)["messages"]]


def lines(*rows):
    return "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows)


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setattr(reader, "SOURCES", (Source(is_event, read_sessions), *reader.SOURCES))


@pytest.fixture
def check(cli):
    def run(text, *flags):
        Path("log").write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("check", "log", "--json", *flags).json

    return run


def places(report):
    return [(found["rule"], found["index"], found.get("line")) for found in report["findings"]]


def test_rows_join_into_conversations_placed_at_their_first_row(check):
    rows = [*events("a"), *events("b", result_id="c2")]
    report = check(lines(*rows))
    assert (report["transcripts"], report["calls"], places(report)) == (2, 2, [("id-mismatch", 3, 4)])
    assert places(check(json.dumps(rows, indent=1))) == [("id-mismatch", 3, None)]


def test_a_broken_line_and_a_row_that_nobody_knows_are_reported_and_split_nothing(check):
    question, asked, result = events("a")
    report = check(lines(question, asked, '{"session": "a", "sa', {"level": "info"}, result))
    assert (report["transcripts"], report["calls"], report["findings"]) == (1, 1, [])
    assert [problem[:21] for problem in report["problems"]] == ["log:3: not valid JSON", "log:4: not an event"]


def test_a_row_of_another_source_ends_the_run(check):
    question, asked, result = events("a")
    report = check(lines({"level": "info"}, question, asked, one_round("anthropic"), result))
    assert (report["transcripts"], places(report)) == (3, [("orphan-result", 4, 5)])
    assert [problem[:23] for problem in report["problems"]] == ["log:1: not a transcript"]


def test_what_came_before_a_file_was_cut_off_is_still_checked(check):
    report = check(gzip.compress(lines(*events("a", result_id="c2")).encode())[:-4])
    assert places(report) == [("id-mismatch", 0, 1)]
    assert "cut off" in report["problems"][0]


def test_with_a_key_every_row_is_a_message_log(check):
    report = check(lines(*[{"session": "a", "chat": one_round("chat")}] * 2), "--key", "chat")
    assert (report["transcripts"], report["unreadable"]) == (2, 0)


def test_a_conversation_is_given_before_the_rows_after_it_are_read(monkeypatch):
    values = enumerate([*events("a"), *events("b"), *events("c")], 1)
    monkeypatch.setattr(reader, "read_values", lambda name: values)
    transcripts = reader.LogReader().read(["log"])
    assert next(transcripts).line == 1
    assert next(values)[0] == 5


def test_rows_that_a_source_leaves_are_reported(check, monkeypatch):
    def read_first(rows):
        yield transcript_of([next(rows)])

    monkeypatch.setattr(reader, "SOURCES", (Source(is_event, read_first),))
    assert check(lines(*events("a")))["problems"] == ["log:2: was not read", "log:3: was not read"]


@pytest.mark.parametrize("format", FORMATS)
def test_reading_changes_none_of_its_input(format):
    body = one_round(format, tools=[{"name": "other"}])
    request = {"method": "POST", "uri": PATHS[format], "parsed_body": body}
    cassette = {"interactions": [{"request": request, "response": {"status_code": 500, "content": "down"}}]}
    logs = [body, {"request": body, "tools": []}, cassette, events("a")]
    before = deepcopy(logs)
    assert len(harness.check(*logs, tools=[{"name": "get_order"}])) == 4
    assert logs == before
