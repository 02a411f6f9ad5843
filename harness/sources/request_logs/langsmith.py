"""LangSmith's runs. An llm run is a request with its reply, and a tool run is evidence of what ran."""

from collections.abc import Iterator
from contextlib import suppress

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.literals import python_literal
from harness.sources.logged.replies import failure, read_logged_reply
from harness.sources.logged.values import decoded, first_of, object_in, seconds
from harness.sources.protocol import Piece, Row, Source, Transcript, each_row
from harness.sources.request_logs.langchain_messages import (
    fields_of,
    is_langchain_message,
    read_generation,
    read_history,
)
from harness.trace.messages import Exchange, Reply, Request, was_sent
from harness.trace.steps import Run
from harness.wire import history_keys, read_transcript
from harness.wire.fields import as_object, as_objects, as_text, first_object

_LISTS_OF_RUNS = ("runs", "post", "patch")
_THREAD_KEYS = ("thread_id", "session_id", "conversation_id")  # in the metadata. A run's own session is its project
_MOST_UNFINISHED = 500


def _recognises(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    return _is_run(value) or any(_is_run(first_object(value[key])) for key in _LISTS_OF_RUNS if key in value)


def _is_run(value: JsonObject) -> bool:
    if "run_type" not in value:  # an llm run that was exported with few fields, or added to a data set
        return "inputs" in value and "generations" in as_object(value.get("outputs"))
    return "inputs" in value or "dotted_order" in value or "trace_id" in value


def _read(rows: Iterator[Row]) -> Iterator[Piece | UsageError]:
    return each_row(_with_updates(run for row in rows for run in _runs_in(row)), _pieces_in)


def _runs_in(row: Row) -> Iterator[Row]:
    """Each run as a row of its own. Those under `child_runs` keep the place of their root."""
    waiting = [row]
    if _recognises(row.value) and not _is_run(row.value):
        listed = [run for key in _LISTS_OF_RUNS for run in as_objects(row.value.get(key))]
        waiting = [row.element(index, run) for index, run in enumerate(listed)][::-1]
    while waiting:
        yield (parent := waiting.pop())
        run = as_object(parent.value)
        for child in reversed(as_objects(run.get("child_runs"))):
            inherited = {"trace_id": _trace(run), "parent_run_id": run.get("id") or "the run around it"}
            waiting.append(parent._replace(value=_merged(inherited, child)))


def _with_updates(rows: Iterator[Row]) -> Iterator[Row]:
    """A client sends a run when it starts, and what it has gained when it ends."""
    unfinished: dict[str, Row] = {}
    for row in rows:
        run = as_object(row.value)
        run_id = as_text(run.get("id"))
        if started := unfinished.pop(run_id, None):
            run = _merged(started.value, run)
            row = started._replace(value=run)
        if run_id and _is_run(run) and not _has_ended(run):
            unfinished[run_id] = row
        else:
            yield row
        if len(unfinished) > _MOST_UNFINISHED:
            yield unfinished.pop(next(iter(unfinished)))
    yield from unfinished.values()


def _merged(old: JsonObject, new: JsonObject) -> JsonObject:
    return old | {key: value for key, value in new.items() if value or key not in old}


def _has_ended(run: JsonObject) -> bool:
    return bool(first_of(run, ("end_time", "outputs", "error")))


def _trace(run: JsonObject) -> str:
    return as_text(first_of(run, ("trace_id", "parent_run_id", "id")))


def _pieces_in(row: Row) -> Iterator[Piece]:
    run = as_object(row.value)
    if not _is_run(run):
        raise UsageError("not a run of LangSmith's, as the rows before it are")
    start, end = seconds(run.get("start_time")), seconds(run.get("end_time"))
    metadata = as_object(object_in(run.get("extra")).get("metadata"))
    thread = as_text(first_of(metadata, _THREAD_KEYS))
    piece = Piece(row, time=start, end_time=end, trace=_trace(run), session=thread)
    if start is None:  # otherwise the times tell a retry from a wrapped client inside a LangChain model
        piece = piece._replace(id=as_text(run.get("id")))
    if run.get("run_type", "llm") == "llm":
        request = _request(run)
        yield piece._replace(exchange=Exchange(request, _reply(run, request), start, end))
    elif run["run_type"] == "tool" and start and (tool_run := _tool_run(run, start, end)):
        yield piece._replace(runs=[tool_run])
    elif not run.get("parent_run_id") and (final := _final_messages(run)):
        yield piece._replace(exchange=Exchange(final), time=end or start)


def _request(run: JsonObject) -> Request:
    inputs = object_in(run.get("inputs"))
    if not inputs:
        raise UsageError("the run has no inputs; export them too, and unset LANGSMITH_HIDE_INPUTS")
    parameters = as_object(object_in(run.get("extra")).get("invocation_params"))
    history = inputs.get("messages")
    if isinstance(history, list) and len(history) == 1 and isinstance(history[0], list):  # a batch of one
        return read_history(history[0], parameters)
    if isinstance(history, list) and any(map(is_langchain_message, history)):
        return read_history(history, parameters | inputs)
    if prompt := None if first_of(inputs, history_keys()) else first_of(inputs, ("prompts", "prompt")):
        texts = prompt if isinstance(prompt, list) else [prompt]
        return read_history([{"role": "user", "content": text} for text in texts], {})
    tools = {"tools": parameters["tools"]} if "tools" in parameters else {}
    request = read_transcript(tools | as_object(inputs.get("kwargs")) | inputs)
    if request.format == "anthropic" and first_object(history).get("role") == "system":
        request.raw = None  # the wrapper has moved the system prompt, so this is not the shape that was sent
    return request


def _reply(run: JsonObject, request: Request) -> Reply | None:
    outputs = decoded(run.get("outputs"))
    if run.get("error"):
        return failure(run["error"])
    if not outputs:
        if _has_ended(run):
            raise UsageError("the run has no outputs; export them too, and unset LANGSMITH_HIDE_OUTPUTS")
        return None
    generations = as_object(outputs).get("generations")
    if isinstance(generations, list) and generations:
        return read_generation(first_object(generations[0]) or as_object(generations[0]))
    message = as_object(outputs).get("output", outputs)
    if is_langchain_message(message):
        return read_generation({"message": message})
    return read_logged_reply(as_object(outputs).get("messages") or outputs, request.format)


def _tool_run(run: JsonObject, start: float, end: float | None) -> Run | None:
    """None where the export hides what it was given or what it returned."""
    outputs = object_in(run.get("outputs"))
    if not (outputs or run.get("error")):
        return None
    made = Run(as_text(run.get("name")), _arguments(object_in(run.get("inputs"))), start, end or start)
    value = outputs["output"] if outputs.keys() == {"output"} else outputs
    error = run.get("error")
    if is_langchain_message(value):
        fields = fields_of(value)
        value = fields.get("content")
        error = error or (value if fields.get("status") == "error" else None)
    if error:
        made.outcome, made.error = "raised", Exception(failure(error).error)
    else:
        made.outcome, made.value, made.returned, made.took_effect = "returned", value, value, True
    return made


def _arguments(inputs: JsonObject) -> JsonObject:
    """Older versions of LangChain log them as one text, which is JSON or a Python literal."""
    if inputs.keys() != {"input"} or not as_text(inputs["input"]).startswith("{"):
        return inputs
    arguments = decoded(inputs["input"])
    if isinstance(arguments, str) and isinstance(literal := python_literal(arguments), dict):
        with suppress(TypeError, ValueError, RecursionError):  # for what JSON cannot hold
            arguments = decoded(as_text(literal))
    return as_object(arguments) or inputs


def _final_messages(run: JsonObject) -> Request | None:
    """An agent's root run ends with its whole conversation, which is all that an export of root runs holds."""
    messages = object_in(run.get("outputs")).get("messages")
    if not (isinstance(messages, list) and messages):
        return None
    with suppress(UsageError):  # a chain may return anything under that key
        return read_history(messages, {}) if any(map(is_langchain_message, messages)) else read_transcript(messages)
    return None


def _without_summaries(transcript: Transcript) -> Transcript | None:
    """The final messages of a root only repeat its llm runs. A trace that has only tool runs is left out."""
    kept = [index for index, exchange in enumerate(transcript.exchanges) if was_sent(exchange)]
    if not kept:
        return transcript if transcript.exchanges else None
    exchanges, rows = [transcript.exchanges[index] for index in kept], [transcript.rows[index] for index in kept]
    return Transcript.starting_at(rows[0], exchanges, transcript.runs)._replace(rows=rows)


LANGSMITH = Source(recognises=_recognises, read=_read, finish=_without_summaries)
