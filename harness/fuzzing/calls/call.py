"""A call that may take ids from the results of earlier ones, so that it can be repeated where ids are random."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject, last_key, parse_arguments, put
from harness.base.text import clip
from harness.checks.rules.fuzzing.evidence import ToolAnswer
from harness.fuzzing.calls.known_values import in_the_type_of, scalars_in
from harness.fuzzing.inputs.examples import as_text

_FORM = 'a call is {"name": ..., "arguments": ...}'


class ResultLink(NamedTuple):
    """The argument `key` has this `value` because the result of `source` had it at `place`."""

    key: str
    value: Json
    source: "ToolCall"
    place: str


@dataclass(eq=False)
class ToolCall:
    name: str
    text: str
    links: tuple[ResultLink, ...] = field(default=(), repr=False)

    @property
    def arguments(self) -> JsonObject:
        """Empty if the text is malformed."""
        return parse_arguments(self.text)[0] or {}

    def __str__(self) -> str:
        return f"{self.name} {clip(self.text)}"


@dataclass(eq=False, kw_only=True)
class SentCall(ToolCall):
    answer: ToolAnswer
    previous: "SentCall | None" = field(repr=False)
    """The call before it, unless the tools were at their start."""

    def earlier(self) -> list["SentCall"]:
        calls, call = [], self.previous
        while call:
            calls.append(call)
            call = call.previous
        return calls[::-1]


def with_new_values(text: str, changes: Sequence[tuple[ResultLink, Json]]) -> str:
    """The arguments with another value for each of these links."""
    if not changes:
        return text
    arguments = parse_arguments(text)[0]
    if arguments is None:
        for link, new in changes:
            old = re.escape(str(link.value))
            under_its_key = re.search(rf"""{re.escape(link.key)}\\?["']: \[?\\?["']?({old})(?![\w.-])""", text)
            if under_its_key:
                text = text[: under_its_key.start(1)] + str(new) + text[under_its_key.end(1) :]
        return text
    for path, value in list(scalars_in(arguments)):
        for link, new in changes:
            if link.key == last_key(path) and str(value) == str(link.value):
                arguments = put(arguments, path, in_the_type_of(value, new))
    return as_text(arguments)


def calls_as_json(calls: Iterable[ToolCall], sequence: Sequence[ToolCall]) -> list[JsonObject]:
    """Links are given where their source is in `sequence`, whose calls are numbered from 1."""
    written = []
    for call in calls:
        arguments = parse_arguments(call.text)[0]
        is_plain = arguments is not None and as_text(arguments) == call.text
        entry: JsonObject = {"name": call.name, "arguments": arguments if is_plain else call.text}
        uses = [
            {"argument": link.key, "value": link.value, "call": sequence.index(link.source) + 1, "result": link.place}
            for link in call.links
            if link.source in sequence
        ]
        written.append(entry | {"uses": uses} if uses else entry)
    return written


def calls_from_json(written: Any, label: str, sequence: Sequence[ToolCall] = ()) -> list[ToolCall]:
    """The reverse of `calls_as_json`. Without a `sequence`, links lead to earlier ones of these calls."""
    if not isinstance(written, list | tuple):
        raise UsageError(f"{label} takes a list of calls, where {_FORM}")
    calls: list[ToolCall] = []
    for index, entry in enumerate(written):
        try:
            arguments = entry.get("arguments", {})
            text = as_text(dict(arguments)) if isinstance(arguments, Mapping) else arguments
            if not (isinstance(entry["name"], str) and isinstance(text, str)):
                raise TypeError
            links = [_link(use, sequence or calls) for use in entry.get("uses", ())]
            calls.append(ToolCall(entry["name"], text, tuple(links)))
        except (AttributeError, LookupError, TypeError, ValueError):
            uses = '"uses" lists {"argument", "value", "call", "result"} with the number of an earlier call'
            raise UsageError(f"{label}[{index}]: {_FORM}, and its optional {uses}") from None
    return calls


def _link(use: JsonObject, earlier: Sequence[ToolCall]) -> ResultLink:
    source = dict(enumerate(earlier, 1))[use["call"]]
    return ResultLink(use["argument"], use["value"], source, use["result"])
