"""What an unknown key holds, going by the words of its name or by the shape of its value."""

import re
from collections.abc import Iterator
from functools import lru_cache

from harness.base.jsonvalues import Json, JsonObject
from harness.base.words import words_of
from harness.wire.fields import as_object

CALLS = r"((invalid|requested|pending) )?(tool|function)s? ?(call|use|invocation|request)s?( list| json)?|calls"
RESULTS = r"(tool|function)s?( ?calls?)? ?(result|response|output|return)s?|observations?"
CALL_ID = r"(tool ?|function )?(tool|call|use|function|invocation) ?ids?"
NAME = r"(tool|function)( ?name)?|name"
ARGUMENTS = r"((tool|function|action) )?(args|arguments?|kwargs|inputs?|params|parameters)( json)?"
OUTCOME = r"((tool|function) )?(results?|outputs?|responses?|observation|return value)"
TEXT = rf"(?!extra|error)(\w+ )?(text|contents?|message)|msg|value|body|data|answer|reply|completion|{OUTCOME}"
ASIDE = r"(\w+ )*(reasoning|thinking|thought|refusal|audio|images?|executed|server)( \w+)*"
"""Reasoning, media and what the provider ran, which no rule needs."""
METADATA = r"(\w+ )*(meta|metadata|model|usage|config|settings|agent|trace|span)"
LABEL = rf"(\w+ )*(role|type|name|id|at|time|timestamp|ts|status|reason|tools)|{METADATA}"

_DEEPEST = 4


@lru_cache(maxsize=4096)
def means(key: str, meaning: str) -> bool:
    """In any spelling: `toolCallId` is `tool_call_id`."""
    return re.fullmatch(meaning, " ".join(words_of(str(key)[:100]))) is not None


@lru_cache(maxsize=1024)
def names_calls_or_results(key: str) -> bool:
    return means(key, f"{CALLS}|{RESULTS}|intermediate steps")


def key_for(meaning: str, holder: JsonObject, *, besides: str = "") -> str:
    """A key that has this meaning and is filled in, or ""."""
    return next((key for key in holder if key != besides and means(key, meaning) and is_filled(holder[key])), "")


def is_filled(value: Json) -> bool:
    """A number or a flag holds no text and no call."""
    return bool(value) and isinstance(value, str | list | dict)


def looks_like_a_call(value: Json) -> bool:
    """A name with arguments. A tool's definition has a description or a schema instead."""
    if not isinstance(value, dict) or "description" in value:
        return False
    arguments = [value[key] for key in value if means(key, ARGUMENTS)]
    has_schema = any("properties" in as_object(each) for each in arguments)
    return bool(arguments) and not has_schema and any(means(key, NAME) for key in value)


def holds_a_call(value: Json) -> bool:
    return any(map(looks_like_a_call, _within(value)))


def holds_an_id(value: Json, ids: set[str]) -> bool:
    """As a value or as a key, at any depth."""
    return any(isinstance(inner, str) and inner in ids for inner in _within(value))


def _within(value: Json, depth: int = _DEEPEST) -> Iterator[Json]:
    yield value
    if depth and isinstance(value, dict | list):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _within(inner, depth - 1)
