"""Parse the requests of one agent, each of which repeats the tools and the history of the one before."""

from typing import NamedTuple

import msgspec

from harness.base.jsonvalues import MISSING, Json, parse_leniently, parse_quickly

_texts_of_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class _Field(NamedTuple):
    text: bytes
    value: Json
    private_copy: Json
    """It shows whether `value` has been changed, which a test can do through a request's `raw`."""


class BodyParser:
    """What a body repeats byte for byte is the same object again, so it is parsed, kept and compared only once."""

    def __init__(self) -> None:
        self._last: dict[str, _Field] = {}

    def parse(self, body: bytes) -> Json:
        """As `parse_leniently` does."""
        try:
            texts = _texts_of_fields(body)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return parse_leniently(body)
        fields = {name: _field(bytes(text), self._last.get(name)) for name, text in texts.items()}
        if any(field.value is MISSING for field in fields.values()):
            return parse_leniently(body)
        self._last = fields
        return {name: field.value for name, field in fields.items()}


def _field(text: bytes, before: _Field | None) -> _Field:
    if before and before.value == before.private_copy:
        if text == before.text:
            return before
        if isinstance(before.value, list) and text.startswith(before.text[:-1] + b","):
            added = _field(b"[" + text[len(before.text) :], None)
            if added.value is not MISSING:
                return _Field(text, before.value + added.value, before.private_copy + added.private_copy)
    return _Field(text, parse_quickly(text), parse_quickly(text))
