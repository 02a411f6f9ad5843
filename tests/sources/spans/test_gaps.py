"""What a span does not hold is named, and is never blamed on the agent."""

import json
import random

import pytest

from tests.sources.spans import exports
from tests.sources.spans.exports import (
    CANCELLED,
    CONTAINERS,
    CONVENTIONS,
    asks,
    cancel_span,
    chat,
    span,
    spans_of,
    told,
)

LONG_ARGUMENTS = json.dumps({"order": 7, "note": "The customer has changed their mind. " * 4})
LONG_RESULT = json.dumps({"status": "cancelled", "error": None, "history": ["payment failed once"] * 12})


def changed(spans, change):
    def text_changed(attributes):
        return {key: change(key, value) if isinstance(value, str) else value for key, value in attributes.items()}

    return [each | {"attributes": text_changed(each["attributes"])} for each in spans]


@pytest.mark.parametrize(
    ("attributes", "setting"),
    [
        ({"gen_ai.operation.name": "chat"}, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
        ({"gen_ai.input.messages": '[{"role": "user", "parts": [{"type": "text"}]}]'}, "CAPTURE_MESSAGE_CONTENT"),
        ({"llm.request.type": "chat"}, "TRACELOOP_TRACE_CONTENT"),
        ({"openinference.span.kind": "LLM", "input.value": "__REDACTED__"}, "OPENINFERENCE_HIDE_INPUTS"),
        ({"gcp.vertex.agent.llm_request": "{}"}, "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS"),
        ({"langfuse.observation.type": "generation"}, "capture_input"),
    ],
)
def test_spans_without_content_are_named_once_with_their_setting(check, attributes, setting):
    transcripts, _, rules, [problem] = check([span(attributes, 0), span(attributes, 5)])
    assert (transcripts, rules) == (0, [])
    assert problem.startswith("spans.json:1: 2 OpenTelemetry spans have no messages")
    assert "without content" in problem
    assert setting in problem


def test_of_two_spans_without_content_the_frameworks_names_the_setting(check):
    outer = span({"gcp.vertex.agent.llm_request": "{}"}, 0, name="call_llm")
    [problem] = check([span({"gen_ai.operation.name": "generate_content"}, 0, parent=outer), outer]).problems
    assert "1 OpenTelemetry span has" in problem
    assert "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS" in problem


@pytest.mark.parametrize("container", CONTAINERS)
def test_other_spans_are_skipped_but_are_not_a_pass_by_themselves(check, container):
    embedding = span({"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "small"}, 2)
    others = [
        span({"http.method": "GET", "gen_ai.conversation.id": "a"}, 0),
        embedding,
        cancel_span(trace=2, call_id="x"),
    ]
    assert check(others + spans_of(chat()), container=container) == (1, 2, [], [])
    [problem] = check(others, container=container).problems
    assert "OpenTelemetry export holds no span of a request to a model" in problem
    assert "--key" not in problem


@pytest.mark.parametrize("convention", [exports.current, exports.indexed, exports.openinference, exports.langfuse])
@pytest.mark.parametrize("limit", [50, 128, 500])
def test_values_that_are_cut_off_cause_no_finding(check, convention, limit):
    spans = [*spans_of(chat(LONG_RESULT, arguments=LONG_ARGUMENTS), convention)]
    spans.append(cancel_span(LONG_RESULT, arguments=LONG_ARGUMENTS))
    cut = changed(spans, lambda key, text: text[:limit])
    found = check(cut)
    assert found.rules == []
    assert bool(found.problems) == (cut != spans)
    assert all("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT" in problem for problem in found.problems)


@pytest.mark.parametrize("result", [LONG_RESULT[:200] + "... [truncated]", "{'note': '" + "x" * 388 + "'}"])
def test_a_result_that_the_agent_clipped_or_wrote_as_a_repr_is_no_gap(check, result):
    assert check(spans_of([*chat(result)[:-1], {"role": "assistant", "content": "Bye."}], exports.indexed)) == (
        1,
        2,
        [],
        [],
    )


def test_arguments_that_the_model_itself_cut_off_are_still_found(check):
    assert check(spans_of(chat(arguments='{"order": 7'), exports.indexed)).rules == [
        "accepted-bad-call",
        "malformed-arguments",
    ]


@pytest.mark.parametrize("mark", ["__REDACTED__", "[REDACTED]", "<redacted>", "[Scrubbed due to 'auth']", "***"])
def test_redacted_arguments_and_results_cause_no_finding(check, mark):
    messages = [chat()[0]]
    for number in range(3):
        messages += [asks("cancel_order", f"c{number}", f'{{"order": {number}}}'), told(f"c{number}", CANCELLED)]
    spans = [
        *spans_of([*messages, chat()[-1]], exports.indexed),
        cancel_span(None, 52, error="too late", arguments=None),
    ]
    hidden = changed(
        spans, lambda key, text: mark if text == CANCELLED or ("prompt" in key and 'order"' in text) else text
    )
    _, calls, rules, [problem] = check(hidden[:-1], "--contract", "standard")
    assert (calls, rules) == (3, [])
    assert "redacted" in problem
    assert "receipt-contradiction" not in check(hidden).rules


def test_one_redacted_field_is_held_against_no_schema(check):
    assert check([*spans_of(chat(arguments='{"order": "[REDACTED]"}')), cancel_span()]) == (1, 2, [], [])


@pytest.mark.parametrize("convention", [exports.indexed, exports.openinference])
def test_attributes_beyond_the_limit_on_their_number_cause_no_finding(check, convention):
    messages = [chat()[0]]
    for number in range(20):
        messages += [asks("get_order", f"c{number}", f'{{"order": {number}}}'), told(f"c{number}", f"item {number}")]
    spans = spans_of(messages, convention)
    for kept in (slice(128), slice(-128, None)):
        _, _, rules, [problem] = check(
            [each | {"attributes": dict([*each["attributes"].items()][kept])} for each in spans]
        )
        assert rules == []
        assert "OTEL_ATTRIBUTE_COUNT_LIMIT" in problem


def test_a_reply_that_is_missing_is_named_and_the_history_is_checked(check):
    spans = spans_of(exports.faulty_chat())
    del spans[-1]["attributes"]["gen_ai.output.messages"]
    _, calls, rules, [problem] = check(spans)
    assert (calls, rules) == (2, ["id-mismatch"])
    assert problem.startswith("spans.json:3: 1 OpenTelemetry span has a request but no reply")


def test_a_bad_row_is_named_and_the_rest_is_read(check):
    bad = span({"gen_ai.input.messages": "[7]"}, 99)
    text = exports.console([*spans_of(chat()), bad]) + '{"resourceSpans": [7]}\n{"level": "info"}\n'
    transcripts, calls, _, problems = check(text, container=str)
    assert (transcripts, calls) == (1, 2)
    assert sorted(problems) == [
        "spans.json:4: span 'chat': messages[0] is not a message: 7",
        "spans.json:5: resourceSpans is not a list of objects: [7]",
        'spans.json:6: not an OpenTelemetry span: {"level": "info"}',
    ]


def spoiled(value, chance):
    if chance.random() < 0.015:
        return chance.choice([None, 7, 1e308, 10**30, True, "", "x\ud800", "{", [], [[]], [{}], {}, {"a": None}])
    if isinstance(value, str) and value.startswith(("{", "[")):
        return json.dumps(spoiled(json.loads(value), chance))
    if isinstance(value, dict):
        return {key: spoiled(item, chance) for key, item in value.items()}
    return [spoiled(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_values_of_the_wrong_type_never_crash(check, convention):
    spans, chance = [*spans_of(chat(), convention), cancel_span(error="too late")], random.Random(0)
    rows = [list(map(exports.console_form, spans)), json.loads(exports.otlp(spans)), json.loads(exports.jaeger(spans))]
    for row in rows * 2:
        found = check(spoiled(row, chance), container=json.dumps)
        assert found.transcripts or found.problems
