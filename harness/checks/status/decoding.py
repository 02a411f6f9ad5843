"""Find the data in a text, however it was printed."""

import re
from itertools import islice

from harness.base.jsonvalues import MISSING, Json, JsonObject, parse_quickly
from harness.checks.status.literals import parse_literal

_MAX_LINES = 12
_MAX_ELEMENTS = 30
_FENCE = re.compile(r"```\w*\n")
_PROLOGUE = re.compile(r"<[?!][^<>]{0,300}>\s*")
_OPENING_TAG = re.compile(r"\s*<(?P<tag>(?:[\w-]+:)?(?P<name>[A-Za-z][\w-]*))(?:\s[^<>]{0,500}?)?(?P<empty>/)?>")
_LABELLED = re.compile(r"[-*\s]*(?P<label>[^\W\d][\w ]{0,24})\**[:：]\**\s*(?P<value>.*)")


def decode(text: str) -> Json:
    """One layer of JSON, a repr, tags or a code fence. MISSING where the text is none of these."""
    if text[0] in '{["' and (value := parse_quickly(text)) is not MISSING:
        return value
    if fence := _FENCE.match(text):
        return text[fence.end() :].removesuffix("```")
    if text[0] == "<":
        return _elements(text) or MISSING
    return parse_literal(text)


def labelled_lines(text: str) -> JsonObject:
    """The opening lines of the form "Status: failed", as fields."""
    fields = {}
    for line in islice(filter(None, text[:2000].splitlines()), _MAX_LINES):
        if not (found := _LABELLED.fullmatch(line)):
            break
        fields[found["label"]] = found["value"].strip()
    return fields


def _elements(text: str) -> JsonObject:
    """The outermost elements, each with its content as text. An XML parser would refuse most of what tools send."""
    fields: JsonObject = {}
    position = prologue.end() if (prologue := _PROLOGUE.match(text)) else 0
    for _ in range(_MAX_ELEMENTS):
        if not (opening := _OPENING_TAG.match(text, position)):
            break
        if opening["empty"]:
            fields[opening["name"]], position = None, opening.end()
            continue
        closing = f"</{opening['tag']}>"
        if (end := text.find(closing, opening.end())) < 0:
            break
        fields[opening["name"]], position = text[opening.end() : end].strip(), end + len(closing)
    return fields
