"""A tool's span is evidence of what ran, and the lack of one is evidence of nothing."""

import json

import pytest

from tests.sources.spans.exports import CANCELLED, CONTAINERS, asks, cancel_span, chat, span, spans_of, told

SOUND = (1, 2, [], [])
HIDDEN_FAILURE = (1, 2, ["receipt-contradiction", "unbacked-claim"], [])
RAISED = [("exception", {"exception.type": "shop.OrderShipped", "exception.message": "too late"})]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("failure", [{"error": "too late"}, {"events": RAISED}])
def test_a_failure_that_was_passed_off_as_success_is_found(check, container, failure):
    assert check([cancel_span(None, **failure), *spans_of(chat())], container=container) == HIDDEN_FAILURE


@pytest.mark.parametrize(
    "fields",
    [
        {"arguments": None},
        {"call_id": None},
        {"call_id": "<not specified>"},
        {"call_id": None, "arguments": None},
        {"trace": 2},
        {"trace": 2, "call_id": None},
        {"start": -60},
        {"start": 600},
    ],
)
def test_a_run_finds_its_call_by_whatever_it_has(check, fields):
    assert check([*spans_of(chat()), cancel_span(None, error="too late", **fields)]) == HIDDEN_FAILURE
    assert check([*spans_of(chat()), cancel_span(**fields)]) == SOUND


def test_a_run_within_its_requests_span_is_found(check):
    spans = spans_of(chat(), seconds=9)
    assert check([*spans, cancel_span(None, error="too late", parent=spans[1])]) == HIDDEN_FAILURE


def test_a_run_is_found_though_its_traces_requests_were_read_from_another_instrumentation(check):
    frameworks = spans_of(chat(), trace=10**7, name="ChatOpenAI")
    failed = cancel_span(None, error="too late", call_id=None, arguments=None, trace=10**7)
    assert check([*spans_of(chat(), trace=None), *frameworks, failed]) == HIDDEN_FAILURE


def test_a_sub_agent_with_a_session_of_its_own_stays_in_its_callers_transcript(check):
    root = span({"session.id": "caller"}, 0, name="agent", seconds=99)
    failed = cancel_span(None, error="too late", parent=root, start=36)
    question = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello."}]
    [inner] = spans_of(question, start=23, parent=root)
    inner["attributes"]["session.id"] = "sub-agent"
    assert check([inner, *spans_of(chat(), parent=root), failed, root]) == HIDDEN_FAILURE


def test_spans_without_times_are_read_in_their_order(check):
    spans = [each | {"start": 0, "end": 0} for each in (*spans_of(chat()), cancel_span(None, error="too late"))]
    assert check(spans) == HIDDEN_FAILURE


def test_the_finding_names_the_exception(check, cli):
    check([*spans_of(chat()), cancel_span(None, events=RAISED)])
    assert (
        "raised OrderShipped('too late'), but the model was told that it succeeded" in cli("check", "spans.json").stdout
    )


def test_a_failure_that_the_model_was_told_is_no_fault(check):
    messages = [*chat("Error: too late")[:-1], {"role": "assistant", "content": "It is too late to cancel."}]
    assert check([*spans_of(messages), cancel_span(None, error="too late")]) == SOUND


@pytest.mark.parametrize("value", [CANCELLED, None])
def test_a_retry_that_succeeded_is_no_fault(check, value):
    attempts = [cancel_span(None, error="ConnectionError: reset"), cancel_span(value, start=35)]
    assert check([*spans_of(chat()), *attempts]) == SOUND


def test_a_pause_for_approval_is_no_failure(check):
    paused = cancel_span(None, error="GraphInterrupt: approve?")
    assert check([*spans_of(chat()), paused]) == SOUND


def test_a_call_without_a_span_is_no_alarm_though_another_to_its_tool_has_one(check):
    again = [asks("cancel_order", "c3", '{"order": 8}'), told("c3", '{"status": "cancelled", "order": 8}')]
    assert check([*spans_of([*chat()[:-1], *again, chat()[-1]]), cancel_span()]) == (1, 3, [], [])


def test_two_spans_of_one_run_are_one_run(check):
    outer = cancel_span(seconds=3)
    inner, beside = cancel_span(call_id=None, parent=outer), cancel_span(name="cancel_order")
    assert check([*spans_of(chat()), inner, outer]) == SOUND
    assert check([*spans_of(chat()), beside, outer]) == SOUND


def test_an_outer_span_does_not_hide_the_failure_within(check):
    outer = cancel_span(seconds=3)
    assert check([*spans_of(chat()), cancel_span(None, parent=outer, error="too late"), outer]) == HIDDEN_FAILURE


def test_whole_spans_show_a_second_run_other_arguments_and_a_failed_value(check):
    spans = spans_of(chat())
    assert check([*spans, cancel_span(), cancel_span(start=35)]).rules == ["repeated-execution"]
    assert check([*spans, cancel_span(arguments='{"order": 9}')]).rules == ["wrong-arguments"]
    assert check([*spans, cancel_span('{"status": "failed", "error": "too late"}')]) == HIDDEN_FAILURE


@pytest.mark.parametrize(
    ("given", "returned"),
    [
        ({"args": [7], "kwargs": {}}, {"result": CANCELLED}),
        ({"args": [], "kwargs": {"order": 7}}, {"type": "tool", "data": {"content": CANCELLED, "tool_call_id": "c2"}}),
        (
            {"input_str": "{'order': 7}", "inputs": {"order": 7}, "kwargs": {}},
            {"output": {"lc": 1, "kwargs": {"content": CANCELLED, "tool_call_id": "c2"}}, "kwargs": {}},
        ),
        ("__REDACTED__", "__REDACTED__"),
    ],
)
def test_a_frameworks_wrapping_is_no_change(check, given, returned):
    attributes = {
        "openinference.span.kind": "TOOL",
        "input.value": json.dumps(given),
        "output.value": json.dumps(returned),
    }
    assert check([*spans_of(chat()), span(attributes, 32, name="cancel_order")]) == SOUND
