"""A stream wraps each few letters in an event of some hundred bytes.

Each run of such events is stored as one event with the whole text, which any client can read. Beside it stands how to
cut it up again, so that a replay gives the very bytes that came.
"""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from os.path import commonprefix
from typing import NamedTuple

from harness.base.jsonvalues import Json, JsonObject
from harness.model.cassettes.formats.compact.edits import one_line
from harness.model.cassettes.formats.compact.limit import DamagedInteraction, SizeLimit
from harness.wire import HttpResponse
from harness.wire.bedrock.event_stream import EVENT_STREAM

_REASONING = ("thinking", "reasoning", "reasoning_content")
_TEXTS = ("content", "text", "delta", "arguments", "partial_json", "input", "refusal", *_REASONING)
_COUNTERS = ("obfuscation", "p", "sequence_number", "created", "created_at", "candidatesTokenCount", "totalTokenCount")
"""What else may differ between the events of a run."""
# A slot is the value of a text or of a counter: the part of an event that may change within a run.
_SLOT = re.compile(
    rf'"(?P<text>{"|".join(_TEXTS)})": ?"((?:[^"\\]+|\\.)*+)(?=")'
    rf'|"(?P<counter>{"|".join(_COUNTERS)})": ?("[^"\\]*"|\d+)'
    r"|\}( *)(?=\}\s*$)"  # Anthropic pads an event with spaces
)
_SHORTEST_RUN = 2


class _EventLayout(NamedTuple):
    names: tuple[str, ...]
    """Those of its slots."""
    around: tuple[str, ...]
    """The text before, between and after them."""
    values: tuple[str, ...]

    def template(self) -> str:
        """The event's text, with `%s` for each slot."""
        return "%s".join(part.replace("%", "%%") for part in self.around)


def join_deltas(body: bytes) -> tuple[bytes, list[JsonObject]]:
    """The shorter stream, and for each event that stands for a run, its position and how to cut it up."""
    is_binary = _is_binary(body)
    originals = _frames(body, is_binary)
    events = [_event_in(frame, is_binary) for frame in originals]
    frames: list[bytes] = []
    cuts = []
    for _, group in groupby(range(len(events)), key=lambda index: (events[index].names, events[index].around)):
        run = list(group)
        text, columns = _as_one_event([events[index] for index in run])
        if columns:
            cuts.append({"event": len(frames), **columns})
            frames.append(_framed(text, originals[run[0]], is_binary))
        else:
            frames += [originals[index] for index in run]
    return b"".join(frames), cuts


def _as_one_event(run: list[_EventLayout]) -> tuple[str, JsonObject]:
    """Its text, and by slot what each event of the run held. There are no slots if the run cannot be joined."""
    names = run[0].names
    if len(run) < _SHORTEST_RUN or len(set(names)) < len(names) or set(names).isdisjoint(_TEXTS):
        return "", {}
    values = []
    columns: JsonObject = {}
    for slot, name in enumerate(names):
        column = [event.values[slot] for event in run]
        values.append("".join(column) if name in _TEXTS else column[-1])
        varies = any(column) if name in _TEXTS else len(set(column)) > 1
        if varies and name in _COUNTERS:
            columns[name] = _packed([json.loads(value) for value in column])
        elif varies:
            columns[name] = [len(value) for value in column]
    return run[0].template() % tuple(values), columns


def _packed(column: list[Json]) -> Json:
    """Texts such as timestamps, as their common start and their ends, if that is shorter than the list."""
    if not all(isinstance(value, str) and " " not in value for value in column):
        return column
    start = commonprefix(column)  # noqa: RUF071  these are texts, not paths
    packed = {"start": start, "ends": " ".join(value.removeprefix(start) for value in column)}
    return min(column, packed, key=lambda form: len(one_line(form)))


def _unpacked(column: Json, limit: SizeLimit) -> Json:
    if not isinstance(column, dict):
        return column
    ends = column["ends"].split(" ")
    limit.spend(len(column["start"]) * len(ends))
    return [column["start"] + end for end in ends]


def split_deltas(body: bytes, cuts: list[JsonObject], limit: SizeLimit) -> bytes:
    """An event whose text has been edited stays in one piece."""
    is_binary = _is_binary(body)
    frames = _frames(body, is_binary)
    for cut in cuts:
        if not (type(position := cut.get("event")) is int and 0 <= position < len(frames)):
            raise DamagedInteraction(f"`pieces` names event {position!r}, and the stream has {len(frames)}")
        frame = frames[position]
        event = _event_in(frame, is_binary)
        stored = {name: _unpacked(column, limit) for name, column in cut.items() if name != "event"}
        count = max(map(len, stored.values()))
        limit.spend(len(frame) + count * sum(map(len, event.around)))
        slots = zip(event.names, event.values, strict=True)
        columns = [_column(name, value, stored.get(name), count, limit) for name, value in slots]
        if columns and all(len(column) == count for column in columns):
            template = event.template()
            texts = (template % values for values in zip(*columns, strict=True))
            frames[position] = b"".join(_framed(text, frame, is_binary) for text in texts)
    return b"".join(frames)


def _column(name: str, value: str, stored: list[int] | None, count: int, limit: SizeLimit) -> list[str]:
    """A slot's value in each event of a run. Empty if the text no longer fits its lengths."""
    if stored is None:
        limit.spend(len(value) * count)
        return [] if value and name in _TEXTS else [value] * count
    if name in _COUNTERS:
        return list(map(one_line, stored))
    if min(stored) < 0:
        raise DamagedInteraction("`pieces` holds a negative length")
    if name == "padding":
        limit.spend(sum(stored))
        return [" " * spaces for spaces in stored]
    ends = list(accumulate(stored, initial=0))
    return [value[start:end] for start, end in pairwise(ends)] if ends[-1] == len(value) else []


def _event_in(frame: bytes, is_binary: bool) -> _EventLayout:
    text = _payload_of(frame) if is_binary else frame.decode(errors="surrogateescape")
    names, around, values, end = [], [], [], 0
    for found in _SLOT.finditer(text):
        assert found.lastindex
        names.append(found["text"] or found["counter"] or "padding")
        around.append(text[end : found.start(found.lastindex)])
        values.append(found[found.lastindex])
        end = found.end()
    return _EventLayout(tuple(names), (*around, text[end:]), tuple(values))


def _is_binary(body: bytes) -> bool:
    return EVENT_STREAM.is_stream(HttpResponse(200, {}, body))


def _frames(body: bytes, is_binary: bool) -> list[bytes]:
    """Together they are the whole body."""
    if is_binary:
        return list(_binary_frames(body))
    separator = b"\n" if body.startswith(b"{") else b"\n\n"
    *whole, rest = body.split(separator)
    return [*(frame + separator for frame in whole), rest]


def _binary_frames(body: bytes) -> Iterator[bytes]:
    """Each begins with its length."""
    start = 0
    while start < len(body):
        end = start + (int.from_bytes(body[start : start + 4]) or len(body))
        yield body[start:end]
        start = end


def _payload_of(frame: bytes) -> str:
    payloads = []

    def note(text: str) -> str:
        payloads.append(text)
        return text

    EVENT_STREAM.rewrite(frame, note)
    return "".join(payloads)


def _framed(text: str, like: bytes, is_binary: bool) -> bytes:
    return EVENT_STREAM.rewrite(like, lambda _: text) if is_binary else text.encode(errors="surrogateescape")
