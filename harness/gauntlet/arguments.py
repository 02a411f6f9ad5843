"""Valid arguments for the tool: plain, different from each other, and the same on every run."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject, put, value_at
from harness.base.schemas import BadSchema, validator_for
from harness.base.text import show
from harness.checks.trials.comparing import marker, markers_in
from harness.fuzzing.inputs.scalars import TEXTS
from harness.fuzzing.inputs.space import InputSpace, Site
from harness.trace.messages import ToolSpec
from harness.wire.fields import as_object

WIDE_CHARACTERS = "é東京🙂"
"""Of two, three and four bytes in UTF-8."""

_WANTED = 12


class ValidArguments(NamedTuple):
    different: list[JsonObject]
    """At least one."""
    with_array: JsonObject | None
    are_the_users: bool = False


def valid_arguments_for(tool: ToolSpec, given: Sequence[JsonObject]) -> ValidArguments:
    """The user's own arguments are never varied: they may be the only ones that the tool knows."""
    for arguments in given:
        if problem := violation_in(arguments, tool):
            raise UsageError(f"the arguments {show(arguments)} break the schema of {tool.name}: {problem}")
    if given:
        return ValidArguments(list(given), next(filter(_has_array, given), None), are_the_users=True)
    try:
        return _made_up(json.dumps(tool.parameters or {}))
    except BadSchema as error:
        raise UsageError(f"cannot make up arguments for {tool.name}, so give some with --arguments: {error}") from None


def answer_arguments(tool: ToolSpec, words: str) -> JsonObject:
    """Valid arguments for an answer tool, with the words in the first field that takes them."""
    try:
        plain = _made_up(json.dumps(tool.parameters or {})).different[0]
    except BadSchema:  # smolagents, for one, gives its answer a type that JSON Schema lacks
        plain = {}
    fields = [*plain, *as_object(as_object(tool.parameters).get("properties"))]
    worded = (plain | {name: words} for name in fields)
    return next((arguments for arguments in worded if not violation_in(arguments, tool)), plain)


def with_wide_characters(arguments: JsonObject, tool: ToolSpec) -> JsonObject:
    """With characters of several bytes after each marker, as many as the schema allows. That may be none."""
    for ending in (WIDE_CHARACTERS, WIDE_CHARACTERS[0]):
        text = json.dumps(arguments)
        for found in markers_in(text):
            text = text.replace(f'"{found}"', f'"{found}{ending}"')
        widened: JsonObject = json.loads(text)
        if not violation_in(widened, tool):
            return widened
    return arguments


def violation_in(arguments: JsonObject, tool: ToolSpec) -> str | None:
    with suppress(BadSchema):
        return next(map(str, validator_for(tool.parameters or {}).violations(arguments)), None)
    return None


@lru_cache
def _made_up(schema: str) -> ValidArguments:
    """The fuzzer's plainest arguments, in which paths and addresses lead nowhere, with one value counting up."""
    space = InputSpace(json.loads(schema))
    best = [_marked(space.plain, space)]
    for site in sorted(space.sites, key=lambda site: (site.base != space.plain, not _is_free_text(site))):
        base = _marked(site.base, space)
        varied = (put(base, site.path, value) for value in _values(site, value_at(base, site.path)))
        best = max(best, list(islice(filter(space.is_valid, varied), _WANTED)), key=len)
        if len(best) > 1:
            break
    with_array = next(filter(_has_array, (_marked(site.base, space) for site in space.sites)), None)
    return ValidArguments(best, with_array)


def _is_free_text(site: Site) -> bool:
    return site.shape.choices is None and bool(value_at(site.base, site.path) == TEXTS[0])


def _marked(arguments: JsonObject, space: InputSpace) -> JsonObject:
    """With a marker for each free text, where the schema allows one. The first counts up from 1, and meets no other."""
    markers = map(marker, [1, *range(21, 100)])
    for site in filter(_is_free_text, space.sites):
        if value_at(arguments, site.path) == TEXTS[0]:
            marked = put(arguments, site.path, next(markers, marker(99)))
            arguments = marked if space.is_valid(marked) else arguments
    return arguments


def _values(site: Site, first: Json) -> Iterator[Json]:
    """Values like the first, which may or may not be valid."""
    if site.shape.choices is not None:
        yield from site.shape.choices if site.path else ()
    elif isinstance(first, bool):
        yield from (first, not first)
    elif isinstance(first, int | float):
        yield from (first + step * site.shape.keywords.get("multipleOf", 1) for step in range(_WANTED))
    elif isinstance(first, str) and (found := re.search(r"\d{1,9}(?=\D*$)", first)):
        before, after = first[: found.start()], first[found.end() :]
        yield from (f"{before}{int(found[0]) + step:0{len(found[0])}}{after}" for step in range(_WANTED))
    elif isinstance(first, str) and first:
        yield from dict.fromkeys([first, *(letter + first[1:] for letter in "bcdefgBCDEFG")])


def _has_array(arguments: JsonObject) -> bool:
    return any(value and isinstance(value, list) for value in arguments.values())
