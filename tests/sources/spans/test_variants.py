"""Spans as other libraries and servers write them, and as people write them by hand."""

import json

import pytest

from tests.sources.spans import exports
from tests.sources.spans.exports import asks, cancel_span, chat, faulty_chat, span, spans_of

SOUND = (1, 2, [], [])
FAULTY = (1, 2, ["id-mismatch", "unbacked-claim"], [])
FALSE_CLAIM = (1, 2, ["unbacked-claim"], [])
FAILED = "Error: the order has shipped"


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def with_more(convention, more):
    return lambda history, reply: convention(history, reply) | more


def test_an_input_value_with_only_the_prompt_does_not_hide_the_history(check):
    prompt = {"input.value": json.dumps(chat()[:1])}
    assert check(spans_of(faulty_chat(), with_more(exports.openinference, prompt))) == FAULTY


def test_a_providers_whole_reply_is_read(check):
    def bodies(history, reply):
        fields = {"input": json.dumps({"messages": history}), "output": json.dumps({"choices": [{"message": reply}]})}
        return {"openinference.span.kind": "LLM"} | {f"{key}.value": text for key, text in fields.items()}

    assert check(spans_of(faulty_chat(), bodies)) == FAULTY


def test_a_structured_answer_is_not_taken_for_a_wrapper(check):
    spans = spans_of(chat(FAILED), exports.langfuse)
    answer = {"text": "Your order has been cancelled.", "result": "ok"}
    spans[-1]["attributes"]["langfuse.observation.output"] = json.dumps(answer)
    assert check(spans) == FALSE_CLAIM


def test_an_operation_may_have_a_name_of_its_own(check):
    named = {"gen_ai.operation.name": "call_llm", "gen_ai.request.model": "m"}
    assert check(spans_of(faulty_chat(), with_more(exports.current, named))) == FAULTY


def test_a_langfuse_span_with_messages_needs_no_type(check):
    spans = spans_of(faulty_chat(), exports.langfuse)
    for each in spans:
        del each["attributes"]["langfuse.observation.type"]
    assert check(spans) == FAULTY


@pytest.mark.parametrize("keys", [("input.value", "output.value"), ("gen_ai.input.messages", "gen_ai.output.messages")])
def test_a_plain_prompt_is_content(check, keys):
    texts = dict(zip(keys, ("Give this chat a title.", "A kettle"), strict=True))
    assert check([*spans_of(chat()), span({"openinference.span.kind": "LLM"} | texts, 90)]) == SOUND


def test_an_input_of_an_unknown_form_is_not_called_missing(check):
    generation = {"langfuse.observation.type": "generation", "langfuse.observation.input": '{"args": ["Hello"]}'}
    [problem] = check([span(generation, 0)]).problems
    assert "an input that is not a list of messages" in problem


def test_text_under_an_unknown_key_is_refused(check):
    spans = spans_of(chat(FAILED))
    spans[-1]["attributes"]["gen_ai.output.messages"] = '[{"parts": [{"type": "text", "value": "It is cancelled."}]}]'
    [problem] = check(spans).problems
    assert "its text under 'value'" in problem


def test_a_failed_request_needs_no_content_where_the_others_have_it(check):
    failed = span({"gen_ai.operation.name": "chat"}, 5, error="RateLimitError: slow down")
    assert check([failed, *spans_of(chat())]) == SOUND
    assert "without content" in check([failed]).problems[0]


def test_a_history_whose_calls_were_not_recorded_is_named_and_not_blamed(check):
    spans = spans_of(chat(), exports.indexed)
    for each in spans:
        lost = [key for key in each["attributes"] if "prompt" in key and "tool_call" in key]
        each["attributes"] = {key: value for key, value in each["attributes"].items() if key not in lost}
    _, _, rules, [problem] = check(spans)
    assert rules == []
    assert "a history without its calls" in problem


@pytest.mark.parametrize(
    ("convention", "start", "trace"),
    [(exports.current, 0, 1), (exports.langfuse, 0, 1), (exports.langfuse, 3, 1), (exports.langfuse, 0, 2)],
)
def test_a_second_span_of_the_same_name_counts_once(check, convention, start, trace):
    assert check(spans_of(faulty_chat()) + spans_of(faulty_chat(), convention, trace, start)) == FAULTY


@pytest.mark.parametrize("trace", [1, 2])
def test_two_models_that_are_asked_the_same_at_once_count_twice(check, trace):
    one = spans_of([chat()[0], asks("get_order", "a")], name="chat small")
    other = spans_of([chat()[0], asks("get_order", "b")], name="chat large", trace=trace)
    assert check(one + other).calls == 2


def test_an_agents_span_is_read_where_its_requests_have_none(check):
    def agent(messages):
        written = json.loads(exports.current(messages, messages[-1])["gen_ai.input.messages"])
        lists = {"gen_ai.input.messages": json.dumps(written[:1]), "gen_ai.output.messages": json.dumps(written[1:])}
        return span({"gen_ai.operation.name": "invoke_agent"} | lists, 0, seconds=99)

    assert check([agent(faulty_chat())]) == FAULTY
    assert check([agent(faulty_chat()), *spans_of(faulty_chat())]) == FAULTY
    assert check([agent(chat()), cancel_span()]) == SOUND
    assert "receipt-contradiction" in check([agent(chat()), cancel_span(None, error="too late")]).rules


def test_a_span_needs_only_a_name_and_attributes(check):
    rows = [{"name": each["name"], "attributes": each["attributes"]} for each in spans_of(faulty_chat())]
    assert check(rows, container=as_lines) == FAULTY


def test_metrics_in_the_same_file_are_skipped(check):
    assert check('{"resourceMetrics": []}\n' + exports.otlp_lines(spans_of(chat())), container=str) == SOUND


def test_the_rows_of_phoenixs_data_frame_are_read(check):
    def columns(history, reply):
        def written(message):
            calls = [exports.flat(call, "tool_call") for call in message.get("tool_calls", ())]
            return {f"message.{key}": value for key, value in (message | {"tool_calls": calls}).items()}

        return {"llm.input_messages": list(map(written, history)), "llm.output_messages": [written(reply)]}

    rows = [
        {"name": "chat", "span_kind": "LLM", "context.trace_id": "t", "context.span_id": f"s{each['id']}"}
        | {"start_time": each["start"] * 1000, "attributes.tool.name": None}
        | {f"attributes.{key}": value for key, value in each["attributes"].items()}
        for each in spans_of(faulty_chat(), columns)
    ]
    assert check(rows, container=as_lines) == FAULTY


def test_a_trace_that_was_downloaded_from_langfuse_is_read(check):
    """Its values are JSON text within JSON text, and its `trace` lists the observations again without them."""
    bare, whole = [], []
    for each in spans_of(faulty_chat(), exports.langfuse):
        bare.append({"id": f"o{each['id']}", "traceId": "t", "type": "GENERATION", "parentObservationId": None})
        bare[-1]["startTime"] = exports.console_form(each)["start_time"]
        values = {key: json.dumps(each["attributes"][f"langfuse.observation.{key}"]) for key in ("input", "output")}
        whole.append(bare[-1] | values)
    download = {"trace": {"observations": bare}, "observations": [*whole, bare[0] | {"id": "x", "type": "SPAN"}]}
    assert check(download, container=json.dumps) == FAULTY


def in_additional_kwargs(message):
    calls = message.get("tool_calls")
    return {"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": calls}} if calls else message


def with_the_tool_as_the_role(message):
    names = {"c1": "get_order", "c2": "cancel_order"}
    return (
        {"role": names[message["tool_call_id"]], "content": message["content"]}
        if "tool_call_id" in message
        else message
    )


def with_calls_as_content(message):
    calls = message.get("tool_calls")
    return {"role": "assistant", "content": json.dumps(calls)} if calls else message


@pytest.mark.parametrize("rewrite", [in_additional_kwargs, with_the_tool_as_the_role, with_calls_as_content])
def test_the_messages_of_langfuses_integrations_are_read(check, rewrite):
    assert check(spans_of(list(map(rewrite, chat(FAILED))), exports.langfuse)) == FALSE_CLAIM


@pytest.mark.parametrize("place", range(4))
def test_what_the_program_prints_between_the_consoles_spans_loses_none(check, place):
    printed = [exports.indented_console([each]) for each in spans_of(faulty_chat())]
    printed.insert(place, "[INFO] The agent says:\n")
    *found, [problem] = check("".join(printed), container=str)
    assert found == list(FAULTY[:3])
    assert "not valid JSON" in problem
