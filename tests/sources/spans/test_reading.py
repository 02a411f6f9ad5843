"""Every convention in every container, however the spans are ordered, nested or repeated."""

import json
import random

import pytest

import harness
from tests.sources.spans import exports
from tests.sources.spans.exports import CONTAINERS, CONVENTIONS, asks, chat, faulty_chat, span, spans_of, told

SOUND = (1, 2, [], [])
FAULTY = (1, 2, ["id-mismatch", "unbacked-claim"], [])


@pytest.mark.parametrize("container", CONTAINERS)
def test_attributes_and_events_are_read_from_each_container(check, container):
    for convention in (exports.vercel, exports.an_event_a_message):
        assert check(spans_of(faulty_chat(), convention), container=container) == FAULTY


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_each_convention_is_read_with_a_trace_for_each_request(check, convention):
    assert check(spans_of(faulty_chat(), convention, trace=None)) == FAULTY
    assert check(spans_of(chat(), convention)) == SOUND


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_tool_definitions_are_read(check, convention):
    assert check(spans_of(chat(arguments='{"order": "seven"}'), convention)).rules == [
        "accepted-bad-call",
        "invalid-arguments",
    ]


@pytest.mark.parametrize("name", ["jaeger.json", "tempo.json"])
def test_a_public_export_has_one_call_and_its_run(corpus, name):
    checked = harness.check(corpus / "spans" / name)
    [trace] = checked
    [step] = trace.steps
    assert (step.call.name, len(step.runs), len(trace.exchanges), checked.findings) == ("helm_list_releases", 1, 2, [])
    assert trace.answer.startswith("There are two Helm releases")


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_conversations_that_are_word_for_word_alike_stay_apart(check, seed):
    spans = [each for trace in range(1, 6) for each in spans_of(faulty_chat(), trace=trace)]
    random.Random(seed).shuffle(spans)
    assert check(spans) == (5, 10, sorted(FAULTY[2] * 5), [])


def test_spans_that_were_exported_twice_count_once(check):
    assert check(spans_of(faulty_chat()) * 2) == FAULTY


@pytest.mark.parametrize("inner", [exports.indexed, lambda history, reply: {"gen_ai.operation.name": "chat"}])
def test_a_frameworks_span_around_the_sdks_counts_once(check, inner):
    outer, within = spans_of(faulty_chat(), exports.adk, seconds=3), spans_of(faulty_chat(), inner, start=1)
    between = [span({}, 0, name="retrying", parent=each) for each in outer]
    within = [each | {"parent": parent["id"]} for each, parent in zip(within, between, strict=True)]
    assert check(within + between + outer) == FAULTY


@pytest.mark.parametrize("trace", [1, None])
def test_two_instrumentations_side_by_side_count_once(check, trace):
    other = spans_of(faulty_chat(), exports.openinference, trace=trace, start=0.01, name="ChatCompletion")
    assert check(spans_of(faulty_chat(), trace=trace) + other) == FAULTY


def test_an_agents_own_span_does_not_repeat_its_requests(check):
    whole = exports.current(faulty_chat()[:-1], faulty_chat()[-1]) | {"gen_ai.operation.name": "invoke_agent"}
    agent = span(whole, 0, seconds=99)
    assert check([*spans_of(faulty_chat(), parent=agent), agent]) == FAULTY


def test_a_sub_agent_inside_a_tool_inside_a_requests_span_is_read(check):
    spans = spans_of(chat(), seconds=9)
    tool = exports.cancel_span(parent=spans[1], start=31, seconds=7)
    inner = span(exports.current([{"role": "user", "content": "Go."}], asks("erase", "s1")), 33, parent=tool)
    assert check([*spans, tool, inner]) == (1, 3, ["unknown-tool"], [])


@pytest.mark.parametrize("convention", [exports.an_event_a_message, exports.in_one_event])
def test_log_records_are_read_from_another_file_and_alone(cli, tmp_path, convention):
    spans = spans_of(faulty_chat(), convention)
    (tmp_path / "logs.json").write_text(exports.otlp_logs(spans))
    (tmp_path / "traces.json").write_text(exports.tempo([each | {"events": ()} for each in spans]))
    for files in (["traces.json", "logs.json"], ["logs.json"]):
        found = cli("check", *files, "--json").json
        assert [found[key] for key in ("transcripts", "calls", "errors", "problems")] == [1, 2, 2, []]


def test_a_failed_request_and_its_retry_are_one_conversation(check):
    spans = spans_of(faulty_chat())
    asked = {key: value for key, value in spans[1]["attributes"].items() if "output" not in key}
    assert check([*spans, span(asked, 25, error="RateLimitError: slow down")]) == FAULTY


def test_a_batch_that_is_written_call_by_call_is_one_message(check):
    user, first, _, second, _, answer = chat()
    batch = {"role": "assistant", "tool_calls": first["tool_calls"] + second["tool_calls"]}
    history = [user, first, second, told("c1", "kettle"), told("c2", "cancelled")]
    assert check([span(exports.current([user], batch), 0), span(exports.current(history, answer), 5)]) == SOUND


def test_results_whose_ids_were_not_recorded_pair_in_order(check):
    spans = spans_of(chat("Error: the order has shipped"), exports.indexed)
    for each in spans:
        each["attributes"] = {key: value for key, value in each["attributes"].items() if "tool_call_id" not in key}
    assert check(spans) == (1, 2, ["unbacked-claim"], [])


def test_the_id_of_a_calls_item_is_not_held_against_its_result(check):
    spans = spans_of(chat(), name="openai.response")
    text = exports.console(spans).replace(r"\"tool_call\", \"id\": \"c", r"\"tool_call\", \"id\": \"fc_")
    assert "fc_2" in text
    assert check(text, container=str) == SOUND


def test_spans_that_hold_only_the_new_results_are_linked_to_their_calls(check):
    messages = chat("Error: the order has shipped")
    spans = [span(exports.current([messages[at - 1]], messages[at]), at * 10) for at in (1, 3, 5)]
    assert check(spans) == (1, 2, ["unbacked-claim"], [])
    assert "not the request before them" in check(spans[2:]).problems[0]


def test_a_history_that_was_cut_before_a_result_is_still_a_fault(check):
    messages = chat()
    assert check([span(exports.current(messages[2:5], messages[5]), 0)]).rules == ["orphan-result"]


def test_observations_from_langfuses_api_are_read(check):
    def observations(spans):
        rows = [
            {"id": f"o{each['id']}", "traceId": "t", "type": "GENERATION", "startTime": f"2026-01-01T00:00:0{number}Z"}
            | {key: json.loads(each["attributes"][f"langfuse.observation.{key}"]) for key in ("input", "output")}
            for number, each in enumerate(spans)
        ]
        return json.dumps({"data": rows})

    assert check(spans_of(faulty_chat(), exports.langfuse), container=observations) == FAULTY
