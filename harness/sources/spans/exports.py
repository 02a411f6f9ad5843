"""Find the spans and log records in OTLP JSON, the SDK's console form, and the exports of tracing servers."""

import math
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import suppress

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject, parse
from harness.base.text import show
from harness.sources.logged.values import object_in, seconds
from harness.sources.spans.span import Event, Span, SpanStatus
from harness.wire.fields import as_object, as_objects, as_text, first_object
from harness.wire.protobuf_json import fields_of

_ExportReader = Callable[[JsonObject], Iterator[Span | Event]]

_RESOURCE_KEYS = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
_METRICS_KEYS = ("resourceMetrics", "resource_metrics")  # a collector may write them to the same file
_CONVENTION_PREFIXES = ("gen_ai.", "openinference.", "llm.input_messages.", "langfuse.observation.")
_OPENINFERENCE_ROOTS = ("openinference", "llm", "input", "output", "tool", "tool_call", "session")
_WHOLE_VALUES = (".value", ".json_schema", ".arguments", "parameters", ".content")
_SCOPE_KEYS = ("scopeSpans", "instrumentationLibrarySpans", "scopeLogs", "instrumentationLibraryLogs")
_WRAPPER_KEYS = ("observations", "data", "trace", "result", "spans")  # a Langfuse `trace` lists them without content
_IDENTIFYING_KEYS = frozenset(
    {*_RESOURCE_KEYS, *_METRICS_KEYS, *_WRAPPER_KEYS, "attributes", "context.span_id", "spanID", "traceId"}
)
_DEEPEST_WRAPPER = 3
_NANOSECOND, _MICROSECOND = 1e-9, 1e-6


def holds_spans(value: Json) -> bool:
    return isinstance(value, dict) and _reader_of(value) is not None


def spans_in(value: Json) -> Iterator[Span | Event]:
    """Raises a UsageError, without a place, for anything that `holds_spans` does not recognise."""
    if not (isinstance(value, dict) and (read := _reader_of(value))):
        raise UsageError(f"not an OpenTelemetry span: {show(value, 60)}")
    return read(value)


def _reader_of(row: JsonObject, depth: int = 0) -> _ExportReader | None:
    if _IDENTIFYING_KEYS.isdisjoint(row):
        return None
    if any(isinstance(row.get(key), list) for key in _RESOURCE_KEYS + _METRICS_KEYS if key != "batches"):
        return _otlp
    if not fields_of(first_object(row.get("batches"))).keys().isdisjoint(_SCOPE_KEYS):
        return _otlp
    if "attributes" in row:
        if "span_id" in as_object(row.get("context")):
            return _console_span
        if "body" in row and "span_id" in row and "severity_number" in row:
            return _console_record
        if "name" in row and ("spanId" in row or "span_id" in row or _follows_a_convention(row["attributes"])):
            return _otlp_span
    if "context.span_id" in row and "name" in row:
        return _phoenix_row
    if "spanID" in row and "operationName" in row:
        return _jaeger_span
    if row.keys() >= {"traceId", "type", "startTime"} and row.keys() & {"input", "parentObservationId"}:
        return _langfuse_observation
    return _unwrapped if depth < _DEEPEST_WRAPPER and _wrapped_in(row, depth) else None


def _follows_a_convention(attributes: Json) -> bool:
    return any(str(key).startswith(_CONVENTION_PREFIXES) for key in _attributes(attributes))


def _wrapped_in(row: JsonObject, depth: int = 0) -> list[Json]:
    """Servers put traces under `data` or the like, and Jaeger and Langfuse a trace's spans under one more key."""
    for key in _WRAPPER_KEYS:
        inner = row.get(key)
        items = inner if isinstance(inner, list) else [inner]
        if items and isinstance(items[0], dict) and _reader_of(items[0], depth + 1):
            return items
    return [{"resourceSpans": []}] if "traceID" in row and row.get("spans") == [] else []


def _unwrapped(row: JsonObject) -> Iterator[Span | Event]:
    for item in _wrapped_in(row):
        yield from spans_in(item)


def _otlp(row: JsonObject) -> Iterator[Span | Event]:
    for resource in map(fields_of, _listed(row, *_RESOURCE_KEYS)):
        for scope in map(fields_of, _listed(resource, *_SCOPE_KEYS)):
            for span in _listed(scope, "spans"):
                yield from _otlp_span(span)
            yield from map(_otlp_event, _listed(scope, "logRecords"))


def _listed(holder: JsonObject, *keys: str) -> Iterator[JsonObject]:
    for key in keys:
        items = holder.get(key) or []
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            raise UsageError(f"{key} is not a list of objects: {show(items, 60)}")
        yield from items


def _otlp_span(span: JsonObject) -> Iterator[Span]:
    fields = fields_of(span)
    status = as_object(fields.get("status")) or {"code": fields.get("status") or fields.get("statusCode")}
    yield Span(
        trace=_id(fields.get("traceId")),
        id=_id(fields.get("spanId") or fields.get("id")),
        parent=_id(fields.get("parentSpanId") or fields.get("parentId")),
        name=as_text(fields.get("name")),
        start=_seconds(fields.get("startTimeUnixNano") or fields.get("startTime")),
        end=_seconds(fields.get("endTimeUnixNano") or fields.get("endTime")),
        attributes=_attributes(fields.get("attributes")),
        events=list(map(_otlp_event, _listed(fields, "events"))),
        status=_status(status.get("code") or status.get("status_code")),
        status_message=as_text(status.get("message")),
        has_dropped_attributes=fields.get("droppedAttributesCount") not in (None, 0, "0"),
    )


def _otlp_event(event: JsonObject) -> Event:
    fields = fields_of(event)
    attributes = _attributes(fields.get("attributes"))
    name = as_text(fields.get("eventName") or attributes.get("event.name") or fields.get("name"))
    time = _seconds(fields.get("timeUnixNano")) or _seconds(fields.get("observedTimeUnixNano"))
    trace, span = _id(fields.get("traceId")), _id(fields.get("spanId"))
    return Event(name, attributes, _any_value(fields.get("body")), time, trace, span)


def _attributes(pairs: Json) -> JsonObject:
    if isinstance(pairs, dict):
        return pairs
    return {as_text(pair.get("key")): _any_value(pair.get("value")) for pair in as_objects(pairs)}


def _any_value(value: Json) -> Json:
    """OTLP puts a value under the name of its type. Jaeger's stand bare."""
    if not isinstance(value, dict):
        return value
    if "stringValue" in value:
        return value["stringValue"]
    for kind, inner in fields_of(value).items():
        if kind == "arrayValue":
            return list(map(_any_value, as_objects(as_object(inner).get("values"))))
        if kind == "kvlistValue":
            return _attributes(as_object(inner).get("values"))
        if kind == "intValue" and isinstance(inner, str):
            with suppress(ValueError):
                return int(inner)
        return inner
    return None


def _console_span(row: JsonObject) -> Iterator[Span]:
    """Phoenix exports the same, but for the status and the kind, which stand beside the attributes."""
    status, attributes = as_object(row.get("status")), _attributes(row["attributes"])
    if isinstance(attributes.get("openinference") or attributes.get("llm"), dict):
        attributes = _spread_out(attributes)
    if "span_kind" in row:
        attributes = {"openinference.span.kind": row["span_kind"], **attributes}
    yield Span(
        trace=_id(row["context"].get("trace_id")),
        id=_id(row["context"]["span_id"]),
        parent=_id(row.get("parent_id")),
        name=as_text(row.get("name")),
        start=_seconds(row.get("start_time")),
        end=_seconds(row.get("end_time")),
        attributes=attributes,
        events=list(map(_otlp_event, _listed(row, "events"))),
        status=_status(status.get("status_code") or row.get("status_code")),
        status_message=as_text(status.get("description") or row.get("status_message")),
    )


def _phoenix_row(row: JsonObject) -> Iterator[Span]:
    """A row of Phoenix's data frame, with a column for each attribute."""
    attributes = {key.removeprefix("attributes."): row[key] for key in row if str(key).startswith("attributes.")}
    context = {"trace_id": row.get("context.trace_id"), "span_id": row["context.span_id"]}
    for span in _console_span(row | {"context": context, "attributes": _spread_out(attributes)}):
        yield span._replace(start=seconds(row.get("start_time")), end=seconds(row.get("end_time")))


def _spread_out(attributes: JsonObject) -> JsonObject:
    """Phoenix gathers OpenInference's dotted and numbered attributes into objects and lists. This undoes that."""
    spread: JsonObject = {}
    for key, value in attributes.items():
        is_gathered = str(key).partition(".")[0] in _OPENINFERENCE_ROOTS and not key.endswith(_WHOLE_VALUES)
        if is_gathered and isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            spread |= _spread_out({f"{key}.{name}": item for name, item in items})
        elif value is not None:
            spread[key] = value
    return spread


def _console_record(row: JsonObject) -> Iterator[Event]:
    attributes = as_object(row["attributes"])
    name = as_text(row.get("event_name") or attributes.get("event.name"))
    time = _seconds(row.get("timestamp") or row.get("observed_timestamp"))
    yield Event(name, attributes, row["body"], time, _id(row.get("trace_id")), _id(row["span_id"]))


def _jaeger_span(span: JsonObject) -> Iterator[Span]:
    tags = _attributes(span.get("tags"))
    parents = [each for each in _listed(span, "references") if each.get("refType") != "FOLLOWS_FROM"]
    logs = [_attributes(log.get("fields")) for log in _listed(span, "logs")]
    start = _seconds(span.get("startTime"), _MICROSECOND)
    yield Span(
        trace=_id(span.get("traceID")),
        id=_id(span["spanID"]),
        parent=_id(first_object(parents).get("spanID") or span.get("parentSpanID")),
        name=as_text(span["operationName"]),
        start=start,
        end=start and start + (_seconds(span.get("duration"), _MICROSECOND) or 0),
        attributes=tags,
        events=[Event(as_text(fields.get("event") or fields.get("event.name")), fields) for fields in logs],
        status="error" if tags.get("error") in (True, "true") else _status(tags.get("otel.status_code")),
        status_message=as_text(tags.get("otel.status_description")),
    )


def _langfuse_observation(row: JsonObject) -> Iterator[Span]:
    """As Langfuse's API and its download button give a span back, with its first attributes among the metadata."""
    own = {f"langfuse.observation.{key}": _unquoted(row.get(key)) for key in ("type", "input", "output", "level")}
    own |= {"gen_ai.request.model": row.get("model"), "session.id": row.get("sessionId")}
    first = object_in(object_in(_unquoted(row.get("metadata"))).get("attributes"))
    yield Span(
        trace=_id(row["traceId"]),
        id=_id(row.get("id")),
        parent=_id(row.get("parentObservationId")),
        name=as_text(row.get("name")),
        start=_seconds(row["startTime"]),
        end=_seconds(row.get("endTime")),
        attributes=first | {key: value for key, value in own.items() if value is not None},
        status_message=as_text(row.get("statusMessage")),
    )


def _unquoted(value: Json) -> Json:
    """A download has each value as JSON text, even one that was text already."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return parse(value)
    return value


def _id(value: Json) -> str:
    """The same id is written in hexadecimal, with or without "0x" and leading zeros, and in base64."""
    if not value:
        return ""
    text = value if isinstance(value, str) and value.isascii() else ascii(value)
    if len(text) in (12, 24) and text.endswith("="):
        with suppress(ValueError):
            text = b64decode(text, validate=True).hex()
    return text.removeprefix("0x").lstrip("0")


def _status(code: Json) -> SpanStatus:
    word = as_text(code).upper()
    if word.endswith(("2", "ERROR")):
        return "error"
    return "ok" if word.endswith(("1", "OK")) else "unset"


def _seconds(value: Json, unit: float = _NANOSECOND) -> float | None:
    """From a count of units, or from a date and time."""
    with suppress(TypeError, ValueError, OverflowError):
        counted = float(value) * unit
        return counted if 0 < counted < math.inf else None
    return seconds(value)
