"""Pieces from many rows become conversations, whatever their order."""

import json
import random
from contextlib import closing

import pytest

from harness.checks.trace import Trace
from harness.checks.verdict import judge
from harness.sources.joining.joiner import Joiner
from harness.sources.protocol import Piece, Row
from harness.trace.messages import Exchange, Reply
from harness.trace.steps import Run
from harness.wire import read_transcript
from tests.sources.conversations import FAULTS, conversation


def exchange(messages, said, reply_id=""):
    reply = Reply(500, error="down")
    if said:
        reply = Reply(message=read_transcript([said]).messages[0], id=reply_id)
    return Exchange(read_transcript(json.loads(json.dumps(messages))), reply)


def pieces(user, fault=None, *, start=None, ids=None, **known):
    return [
        Piece(
            Row(user, step, step + 1, None, None),
            exchange(messages, said, f"{user}-{step}"),
            time=None if start is None else start + step,
            **known,
        )
        for step, (messages, said) in enumerate(conversation(ids or user, fault))
    ]


def joined(found):
    with closing(Joiner()) as joiner:
        for piece in found:
            joiner.add(piece)
        return list(joiner.transcripts())


def rows_of(transcripts):
    return sorted([row.place for row in transcript.rows] for transcript in transcripts)


def whole(*users):
    return [[f"{user}:{line}" for line in (1, 2, 3, 4)] for user in users]


@pytest.mark.parametrize("start", [None, 1000])
@pytest.mark.parametrize("fault", FAULTS)
def test_users_who_begin_alike_stay_apart_in_any_order_and_a_fault_counts_once(fault, start):
    found = [*pieces("ann", start=start), *pieces("bob", fault, start=start), *pieces("cy", start=start)]
    in_one_trace = [each.rule for each in judge(Trace([piece.exchange for piece in found[4:8]]))]
    for order in (found, found[::-1], *(random.Random(seed).sample(found * 2, 24) for seed in range(3))):
        transcripts = joined(order)
        assert rows_of(transcripts) == whole("ann", "bob", "cy")
        assert [each.rule for one in transcripts for each in judge(Trace(one.exchanges))] == in_one_trace


def test_conversations_of_the_very_same_content_are_told_apart_by_their_replies_ids():
    transcripts = joined([*pieces("ann", ids="x"), *pieces("bob", ids="x")])
    assert [len(each.exchanges) for each in transcripts] == [4, 4]


@pytest.mark.parametrize("kind", ["trace", "session", "user"])
def test_an_id_decides_between_conversations_of_the_same_content(kind):
    ann, bob = ([piece._replace(**{kind: name}) for piece in pieces(name, ids="x", start=5)] for name in ("ann", "bob"))
    assert rows_of(joined(random.Random(1).sample(ann + bob, 8))) == whole("ann", "bob")


def test_a_conversation_goes_on_in_another_trace_but_not_in_another_session():
    assert len(joined(piece._replace(trace=piece.row.place) for piece in pieces("ann"))) == 1
    assert len(joined(piece._replace(session=piece.row.place) for piece in pieces("ann"))) == 4


def test_a_conversation_whose_first_row_is_missing_takes_nobody_elses():
    assert rows_of(joined([*pieces("bob")[1:], *pieces("ann")])) == [*whole("ann"), ["bob:2", "bob:3", "bob:4"]]


@pytest.mark.parametrize("fault", FAULTS)
def test_call_ids_that_are_only_counters_are_enough(fault):
    steps = json.loads(json.dumps(conversation("x", fault)).replace("call_x_000", "c"))
    found = [Piece(Row("ann", n, n + 1, None, None), exchange(*step)) for n, step in enumerate(steps)]
    assert rows_of(joined(found[::-1])) == whole("ann")


def test_users_of_the_same_words_and_ids_each_keep_their_own_fault():
    found = [piece for fault in FAULTS for piece in pieces(str(fault), fault, ids="x")]
    transcripts = joined(random.Random(0).sample(found, len(found)))
    endings = sorted([row.place for row in each.rows[2:]] for each in transcripts)
    assert endings == sorted([f"{fault}:3", f"{fault}:4"] for fault in FAULTS)


def test_a_missing_row_splits_nothing():
    first, _, *rest = pieces("ann")
    assert rows_of(joined([first, *rest])) == [["ann:1", "ann:3", "ann:4"]]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("step", [0, 1])
def test_requests_that_failed_come_before_their_retry(step, order):
    found = pieces("ann")
    messages = conversation("ann")[step][0]
    found[step:step] = [Piece(Row("down", 0, line, None, None), exchange(messages, None)) for line in (1, 2)]
    (transcript,) = joined(found[::order])
    assert [row.file for row in transcript.rows] == [piece.row.file for piece in found]


def test_nested_spans_count_once_and_runs_join_their_trace():
    inner = [piece._replace(end_time=piece.time + 0.5) for piece in pieces("ann", start=10, trace="t")]
    outer = [piece._replace(time=piece.time - 0.1, end_time=piece.time + 0.6) for piece in inner]
    run = Piece(Row("ann", 9, 10, None, None), runs=[Run("get_order", {}, 10.7)], time=10.7, trace="t")
    (transcript,) = joined([run, *inner, *outer, run])
    assert (len(transcript.exchanges), [run.tool for run in transcript.runs], transcript.line) == (4, ["get_order"], 1)


def test_one_trace_does_not_join_two_sessions():
    found = [*pieces("ann", start=1, trace="t", session="a"), *pieces("bob", start=9, trace="t", session="b")]
    assert rows_of(joined(found)) == whole("ann", "bob")


def test_an_id_that_a_whole_service_shares_joins_nothing(monkeypatch):
    found = [*pieces("ann", session="all"), *pieces("bob", session="all")]
    assert len(joined(found)) == 1
    monkeypatch.setattr("harness.sources.joining.joiner._MOST_BYTES_FOR_AN_ID", 1000)
    assert rows_of(joined(found)) == whole("ann", "bob")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_long_conversation_holds_what_repeats_once_and_has_the_same_findings(monkeypatch, fault):
    (plain,) = joined(pieces("ann", fault))
    monkeypatch.setattr("harness.sources.joining.joiner._WORTH_SHARING", 0)
    (shared,) = joined(pieces("ann", fault))
    first, *_, last = (exchange.request for exchange in shared.exchanges)
    assert first.messages[0] is last.messages[0] and first.raw["messages"][0] is last.raw["messages"][0]
    assert judge(Trace(shared.exchanges)) == judge(Trace(plain.exchanges))


@pytest.mark.parametrize(("limit", "value"), [("joiner._LARGEST_TRANSCRIPT", 1000), ("groups._MOST_PIECES", 2)])
def test_an_endless_conversation_is_given_in_parts_and_loses_no_row(monkeypatch, limit, value):
    monkeypatch.setattr(f"harness.sources.joining.{limit}", value)
    parts = rows_of(joined(pieces("ann")))
    assert len(parts) > 1 and [[row for part in parts for row in part]] == whole("ann")
