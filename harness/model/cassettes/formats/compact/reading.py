"""Read the interactions of format 2, in their order, back into whole bodies."""

from harness.base.jsonvalues import MISSING, Json, JsonObject, parse
from harness.model.cassettes.formats.compact.echoes import with_echoes
from harness.model.cassettes.formats.compact.edits import Edit, edited, one_line
from harness.model.cassettes.formats.compact.limit import DamagedInteraction, SizeLimit
from harness.model.cassettes.formats.compact.pieces import split_deltas
from harness.model.cassettes.formats.compact.values import value_in

_EDIT_KEYS = {"text", "json", "texts", "at", "items"}


class CompactReader:
    def __init__(self) -> None:
        self._bodies: list[JsonObject] = []
        self._limit = SizeLimit()

    def request_body(self, entry: JsonObject) -> bytes:
        back = entry.get("back", 1)
        if type(back) is not int or not 0 < back <= max(len(self._bodies), 1):
            raise DamagedInteraction(f"`back: {back}` names no earlier request; one is lost")
        if not isinstance(entry["edits"], list):
            raise DamagedInteraction("its `edits` are not a list")
        body = self._bodies[-back] if self._bodies else {}
        for stored in entry["edits"]:
            body = edited(body, self._edit(stored), self._limit)
        self._bodies.append(body)
        data = _encoded(body)
        self._limit.spend(len(data))
        return data

    def response_body(self, entry: JsonObject, body: bytes) -> bytes:
        if "pieces" in entry:
            try:
                body = split_deltas(body, [parse(line) for line in entry["pieces"].splitlines()], self._limit)
            except (TypeError, ValueError, AttributeError):
                raise DamagedInteraction(
                    "its `pieces` are not JSON objects with lists of lengths, one to a line"
                ) from None
        if "echoes" in entry:
            echoes = {field: value_in(stored, self._limit) for field, stored in entry["echoes"].items()}
            body = with_echoes(body.decode(), echoes, self._limit).encode(errors="backslashreplace")
        return body

    def _edit(self, stored: Json) -> Edit:
        verbs = stored.keys() - _EDIT_KEYS if isinstance(stored, dict) else set()
        if verbs not in ({"set"}, {"add"}, {"drop"}):
            raise DamagedInteraction("one of its `edits` is not a `set`, an `add` or a `drop`")
        (verb,) = verbs
        value = MISSING if verb == "drop" else value_in(stored, self._limit)
        return Edit(verb, stored[verb], value, stored.get("at"), stored.get("items"))


def _encoded(body: JsonObject) -> bytes:
    import msgspec

    try:
        return msgspec.json.encode(body)  # many times faster than the standard library
    except UnicodeError:
        return one_line(body).encode(errors="backslashreplace")
