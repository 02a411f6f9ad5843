"""A JSON value in a cassette: a text as it is, and anything else as JSON text, whose long texts stand beside it.

JSON text loads many times faster than the same structure in YAML, and keeps its numbers and the order of its keys.
"""

from collections.abc import Callable

from harness.base.jsonvalues import Json, JsonObject, parse
from harness.model.cassettes.formats.compact.edits import one_line
from harness.model.cassettes.formats.compact.limit import DamagedInteraction, SizeLimit
from harness.model.cassettes.formats.scalars import SURROGATE

_HOLE = "<text>"
_LONG_TEXT = 400
_LONG_LINES = 120
_WIDTH = 200


def stored_value(value: Json, is_prompt: Callable[[str], bool], *, is_compact: bool = False) -> JsonObject:
    """If it `is_compact`, each item of a list has only one line."""
    if isinstance(value, str) and not SURROGATE.search(value):
        return {"text": value}
    texts: list[str] = []

    def with_holes(part: Json) -> Json:
        if isinstance(part, dict):
            return {key: with_holes(item) for key, item in part.items()}
        if isinstance(part, list):
            return list(map(with_holes, part))
        if isinstance(part, str) and (_is_long(part) or is_prompt(part)) and not SURROGATE.search(part):
            texts.append(part)
            return _HOLE
        return part

    shown = value if _HOLE in one_line(value) else with_holes(value)
    is_list = isinstance(shown, list)
    text = "[" + ",\n ".join(map(one_line, shown)) + "]" if is_compact and is_list else _laid_out(shown)
    return {"json": text, "texts": texts} if texts else {"json": text}


def value_in(stored: JsonObject, limit: SizeLimit) -> Json:
    if "text" in stored:
        if not isinstance(stored["text"], str):
            raise DamagedInteraction("a `text` is not a text")
        limit.spend(len(stored["text"]))
        return stored["text"]
    text, texts = stored["json"], stored.get("texts")
    if texts is not None:
        first, *parts = text.split(f'"{_HOLE}"')
        if len(parts) != len(texts):
            raise DamagedInteraction(f'a `json` has {len(parts)} of "{_HOLE}", and {len(texts)} `texts` to fill them')
        text = first + "".join(one_line(long) + part for long, part in zip(texts, parts, strict=True))
    limit.spend(len(text))
    try:
        return parse(text)
    except ValueError as error:
        raise DamagedInteraction(f"a `json` is not valid JSON: {error}") from None


def _is_long(text: str) -> bool:
    return len(text) >= (_LONG_LINES if "\n" in text else _LONG_TEXT)


def _laid_out(value: Json, indent: str = "") -> str:
    """On one line if it fits. Otherwise each item has a line, so that a diff shows which of them has changed."""
    line = one_line(value)
    if len(line) <= _WIDTH or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, list):
        items = [_laid_out(item, inner) for item in value]
    else:
        items = [f"{one_line(key)}:{_laid_out(item, inner)}" for key, item in value.items()]
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{line[-1]}"
