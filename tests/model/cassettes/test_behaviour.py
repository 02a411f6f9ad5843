import json
from dataclasses import replace

import pytest

from harness.model.cassettes.behaviour.comparison import compare_recordings
from harness.model.cassettes.behaviour.wording import summary_lines
from harness.model.cassettes.store import Interaction
from harness.trace.messages import Call, Message
from harness.wire import HttpRequest, HttpResponse, write_error
from tests.support.recordings import FORMATS, asks, calls, recording, says, together

ASK, DONE = asks("My flight was late."), says("Done.")
A, B, C = (calls("look_up", id=name) for name in "ABC")
FIFTY, FIVE_HUNDRED = calls("credit", user="u", amount=50), calls("credit", user="u", amount=500)
LONG = (
    "We are sorry for the delay of your flight to Oslo, "
    "and have sent a credit of {} to your account, to use within a year."
)


def listed(old, new):
    lines = summary_lines([compare_recordings("c", old, new)])
    return [line.strip() for line in lines if line.startswith("  ")]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("format", FORMATS)
def test_only_the_changed_argument_counts_in_any_format(format, stream):
    old = recording(ASK, together(A, B), FIFTY, DONE, asks("Thanks"), DONE)
    other = {"format": format, "stream": stream, "system": "Be kind.", "model": "n", "result": "fine"}
    assert listed(old, recording(ASK, together(A, B), FIFTY, DONE, asks("Thanks"), DONE, **other)) == []
    new = recording(ASK, together(A, B), FIVE_HUNDRED, DONE, asks("Thanks"), DONE, **other)
    assert listed(old, new) == ["turn 1: credit amount: 50 -> 500"]


def test_a_long_argument_hides_no_change():
    def credits(**arguments):
        return recording(ASK, calls("credit", **arguments), DONE)

    (line,) = listed(*(credits(code="x" * 300 + amount + "y" * 300) for amount in ("50", "500")))
    assert "x50y" in line and "x500y" in line
    (line,) = listed(recording(ASK, DONE), credits(note="So sorry. " * 50, amount=500))
    assert line.endswith('..., "amount": 500})') and len(line) < 200


def raw(arguments):
    return Message("assistant", "", (Call("", "credit", arguments),))


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ([FIFTY], [raw('{ "amount":50.0,\n"user":"u"}')], []),
        ([A, B], [C, A, B], ['call added: look_up({"id": "C"})']),
        ([A, B, C], [A, C], ['call dropped: look_up({"id": "B"})']),
        ([A], [A, A], ['call added: look_up({"id": "A"})']),
        ([A, FIFTY], [FIFTY, A], ['call reordered: look_up({"id": "A"}) now comes after credit']),
        (
            [together(A, B)],
            [together(B, A)],
            ['call reordered: look_up({"id": "A"}) now comes after look_up({"id": "B"})'],
        ),
        ([A, B], [together(A, B)], ['call regrouped: look_up({"id": "B"}) is now parallel to look_up']),
        ([together(A, B)], [A, B], ['call regrouped: look_up({"id": "B"}) now waits for look_up']),
        ([FIFTY, FIFTY], [FIVE_HUNDRED, FIFTY], ["credit amount: 50 -> 500"]),
        ([FIFTY], [calls("credit", user="u", amount="50")], ['credit amount: 50 -> "50"']),
        ([calls("credit", sure=1)], [calls("credit", sure=True)], ["credit sure: 1 -> true"]),
        ([FIFTY], [calls("credit", amount=50)], ['credit user: "u" -> (absent)']),
        ([calls("credit", to=[1, 2])], [calls("credit", to=[0, 1, 2])], ["credit to[0]: (absent) -> 0"]),
        ([calls("credit", to=[{"n": 1}])], [calls("credit", to=[{"n": 2}])], ["credit to[0].n: 1 -> 2"]),
        ([raw("{}")], [raw("{")], ['credit: {} -> "{"']),
        ([A], [calls("look_up", "One moment.", id="A")], ['text beside calls added: "One moment."']),
    ],
)
def test_one_difference_in_the_calls_is_one_change(old, new, changes):
    assert listed(recording(ASK, *old, DONE), recording(ASK, *new, DONE)) == [f"turn 1: {each}" for each in changes]


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("Yes.", " Yes.\n", []),
        ("Yes.", "No.", ['answer: "Yes." -> "No."']),
        ('{"a": 1, "b": 2}', '{"b":2,"a":3}', ["answer a: 1 -> 3"]),
        (
            LONG.format("$50"),
            LONG.format("$500"),
            ["answer: ... have sent a credit of [-$50-]{+$500+} to your account, to ..."],
        ),
    ],
)
def test_answers(old, new, changes):
    assert listed(recording(ASK, says(old)), recording(ASK, says(new))) == [f"turn 1: {each}" for each in changes]


def test_a_call_made_before_the_user_agreed_has_moved():
    old = recording(ASK, A, says("Shall I?"), asks("Yes"), FIFTY, DONE)
    new = recording(ASK, A, FIFTY, says("Shall I?"), asks("Yes"), DONE)
    assert listed(old, new) == ['turn 1: call moved here from turn 2: credit({"user": "u", "amount": 50})']


def test_an_inserted_turn_does_not_shift_the_later_ones():
    old = recording(ASK, A, DONE, asks("And a credit?"), FIFTY, says("Sent."))
    new = recording(ASK, A, DONE, asks("Hm"), says("Yes?"), asks("What of a credit?"), FIFTY, says("Sent."))
    assert listed(old, new) == ['turn 2: answer added: "Yes?"']


def test_concurrent_conversations_are_paired_by_what_was_asked():
    def both(first, second):
        return recording(asks("For Ann"), first, DONE), recording(asks("For Bob"), second, DONE)

    ann, bob = both(A, B)
    assert listed(ann + bob, [bob[0], ann[0], ann[1], bob[1]]) == []
    swapped = both(B, A)
    assert listed(ann + bob, swapped[0] + swapped[1]) == [
        'conversation 1, turn 1: look_up id: "A" -> "B"',
        'conversation 2, turn 1: look_up id: "B" -> "A"',
    ]
    assert listed(ann + bob, bob) == [
        'conversation 1, turn 1: call dropped: look_up({"id": "A"})',
        'conversation 1, turn 1: answer dropped: "Done."',
    ]


def test_agents_with_one_question_are_told_apart_by_their_edited_prompts():
    old = recording(ASK, says("Pay."), system="You judge bills") + recording(ASK, DONE, system="Sum up the talk")
    new = recording(ASK, DONE, system="Sum up the whole talk") + recording(
        ASK, says("No."), system="You judge all bills"
    )
    assert listed(old, new) == ['conversation 2, turn 1: answer: "Pay." -> "No."']


def test_an_error_counts_only_if_no_retry_got_past_it():
    old = recording(ASK, A, DONE)
    refused = Interaction(old[1].request, write_error("chat", 429, "slow down"))
    assert listed(old, [old[0], refused, old[1]]) == []
    assert listed(old, [old[0], refused]) == ['turn 1: failure added: "HTTP 429"', 'turn 1: answer dropped: "Done."']


def test_the_summary_lists_calls_before_words_and_totals_the_tokens():
    old = recording(ASK, FIFTY, DONE)
    reworded = [compare_recordings(f"c{n}", old, recording(ASK, FIFTY, says("OK."))) for n in range(3)]
    same = compare_recordings("same", old, recording(ASK, FIFTY, DONE, system="Be very brief."))
    costly = compare_recordings("costly", old, recording(ASK, FIVE_HUNDRED, DONE, model="n"))
    comparisons = json.loads(json.dumps([*reworded, same, costly, compare_recordings("fresh", None, old)]))
    assert summary_lines(comparisons, limit=2) == [
        "costly",
        "  turn 1: credit amount: 50 -> 500",
        "c0, in what the model says",
        '  turn 1: answer: "Done." -> "OK."',
        "and 2 more changes; `harness cassettes diff` lists them all",
        "only in the new recording: fresh",
        "the model behaves differently in 4 of 5 cassettes (3 only in what it says); 1 added",
        "model: m -> m, n",
        "tokens: input 390 -> 400 (+2.6%)",
    ]


def test_replies_that_differ_and_cannot_be_read_are_named():
    def completion(text):
        request = HttpRequest("POST", "https://api.openai.com/v1/completions", {}, b'{"model": "m", "prompt": "Hi"}')
        return [Interaction(request, HttpResponse(200, {}, text))]

    assert compare_recordings("c", completion(b"1"), completion(b"1"))["unread"] == []
    (problem,) = compare_recordings("c", completion(b"1"), completion(b"2"))["unread"]
    assert problem.startswith("1 request to an unsupported API")


def test_a_change_before_a_fork_is_listed_once_whichever_branch_came_first():
    def forked(first_call, order):
        start = recording(ASK, first_call, DONE, asks("BRANCH"), says("Fine."))
        last, reply = start.pop()
        return start + [Interaction(replace(last, body=last.body.replace(b"BRANCH", name)), reply) for name in order]

    assert listed(forked(FIFTY, [b"Go", b"Stop"]), forked(FIFTY, [b"Stop", b"Go"])) == []
    changes = listed(forked(FIFTY, [b"Go", b"Stop"]), forked(FIVE_HUNDRED, [b"Stop", b"Go"]))
    assert changes == ["conversation 1, turn 1: credit amount: 50 -> 500"]
