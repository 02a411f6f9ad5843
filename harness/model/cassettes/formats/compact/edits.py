"""A request's body as the edits that make it from an earlier one.

Positions count from the nearer end of a list, so that a turn which is inserted elsewhere leaves an edit as it is.
"""

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.model.cassettes.formats.compact.limit import DamagedInteraction, SizeLimit
from harness.model.cassettes.formats.scalars import LINE

one_line = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_EDIT_BYTES = 40
"""About what an edit takes in the file, without its value."""


class Edit(NamedTuple):
    verb: Literal["set", "add", "drop"]
    """`add` and `drop` work on the items of a list, or the lines of a text. `drop` with no position takes a key."""
    pointer: str
    """A JSON Pointer, such as /messages/-1/content."""
    value: Json = MISSING
    at: int | None = None
    """The position of the first item. `add` appends without one."""
    items: int | None = None
    """How many to drop. None means all the rest."""


class EarlierBodies:
    """Turns the bodies of a recording, in their order, into edits."""

    def __init__(self) -> None:
        self._bodies: list[tuple[JsonObject, dict[int, int]]] = []
        self._last_with: dict[int, int] = {}

    def add(self, body: JsonObject) -> tuple[int, list[Edit]]:
        """How many bodies back the one stands that has most in common with this, and the edits to it."""
        parts = _sizes_of_parts(body)
        candidates = {self._last_with[part] for part in parts if part in self._last_with}

        def likeness(position: int) -> tuple[int, int]:
            return sum(parts[part] for part in parts.keys() & self._bodies[position][1].keys()), position

        chosen = max(candidates, key=likeness, default=len(self._bodies) - 1)
        back, earlier = len(self._bodies) - chosen, self._bodies[chosen][0] if self._bodies else {}
        self._last_with.update(dict.fromkeys(parts, len(self._bodies)))
        self._bodies.append((body, parts))
        return back, list(_object_edits(earlier, body, ""))


def _sizes_of_parts(body: JsonObject) -> dict[int, int]:
    """Of each message, tool and other field, by its hash."""
    parts = [one_line(part) for value in body.values() for part in (value if isinstance(value, list) else [value])]
    return {hash(part): len(part) for part in parts}


def _edits(old: Json, new: Json, pointer: str) -> list[Edit]:
    """Texts are compared, since the order of keys counts, and 1 is neither 1.0 nor true."""
    whole = one_line(new)
    if one_line(old) == whole:
        return []
    if isinstance(old, dict) and isinstance(new, dict) and [key for key in old | new if key in new] == list(new):
        edits = list(_object_edits(old, new, pointer))
    elif isinstance(old, list) and isinstance(new, list):
        edits = list(_sequence_edits(old, new, pointer))
    elif isinstance(old, str) and isinstance(new, str):
        edits = _text_edits(old, new, pointer)
    else:
        return [Edit("set", pointer, new)]
    return edits if _size(edits) < _EDIT_BYTES + len(whole) else [Edit("set", pointer, new)]


def _size(edits: list[Edit]) -> int:
    return sum(_EDIT_BYTES + (0 if edit.value is MISSING else len(one_line(edit.value))) for edit in edits)


def _object_edits(old: JsonObject, new: JsonObject, pointer: str) -> Iterator[Edit]:
    for key in old | new:
        inner = f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}"
        if key not in new:
            yield Edit("drop", inner)
        elif key not in old:
            yield Edit("set", inner, new[key])
        else:
            yield from _edits(old[key], new[key], inner)


def _text_edits(old: str, new: str, pointer: str) -> list[Edit]:
    """Some agents keep their whole history in one text, or put the time into their prompt."""
    if new.startswith(old):
        return [Edit("add", pointer, new[len(old) :])]
    by_line = _sequence_edits(LINE.findall(old), LINE.findall(new), pointer)
    return [edit._replace(value="".join(edit.value)) if edit.verb == "add" else edit for edit in by_line]


def _sequence_edits(old: list[Json], new: list[Json], pointer: str) -> Iterator[Edit]:
    for old_start, old_end, start, end in _changed_blocks([*map(one_line, old)], [*map(one_line, new)]):
        # By now, the list holds new[:start] and then old[old_start:].
        while old_start < old_end and start < end and isinstance(new[start], dict):
            edits = _edits(old[old_start], new[start], f"{pointer}/{_position(start, len(old) - old_start)}")
            if _size(edits) >= len(one_line(new[start])):  # unlike a message that has only lost its `cache_control`
                break
            yield from edits
            old_start, start = old_start + 1, start + 1
        is_at_end = old_end == len(old)
        if old_start < old_end:
            at = _position(start, len(old) - old_start)
            yield Edit("drop", pointer, at=at, items=None if is_at_end else old_end - old_start)
        if start < end:
            yield Edit("add", pointer, new[start:end], None if is_at_end else _position(start, len(old) - old_end))


def _position(items_before: int, items_from_here: int) -> int:
    return items_before if items_before <= items_from_here else -items_from_here


def _changed_blocks(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    shortest = min(len(old), len(new))
    same = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    for tag, old_start, old_end, start, end in SequenceMatcher(None, old[same:], new[same:]).get_opcodes():
        if tag != "equal":
            yield same + old_start, same + old_end, same + start, same + end


def edited(body: JsonObject, edit: Edit, limit: SizeLimit) -> JsonObject:
    """A new body, which shares with the old one all that the edit leaves alone."""
    if not edit.pointer.startswith("/"):
        raise DamagedInteraction(f"{edit.pointer!r} is no path such as /messages")
    keys = [key.replace("~1", "/").replace("~0", "~") for key in edit.pointer.split("/")[1:]]
    try:
        result: JsonObject = _edited(body, keys, edit, limit)
    except (LookupError, TypeError, ValueError):
        raise DamagedInteraction(
            f"`{edit.verb}: {edit.pointer}` does not fit the request that it edits; an earlier one is lost or changed"
        ) from None
    return result


def _edited(holder: Json, keys: list[str], edit: Edit, limit: SizeLimit) -> Json:
    if not isinstance(holder, dict | list):
        raise TypeError
    limit.spend(len(holder))
    key: Json = keys[0] if isinstance(holder, dict) else int(keys[0])
    copy = holder.copy()
    if len(keys) > 1:
        copy[key] = _edited(holder[key], keys[1:], edit, limit)
    elif edit.verb == "set":
        copy[key] = edit.value
    elif edit.verb == "drop" and edit.at is None:
        del copy[key]
    else:
        limit.spend(len(holder[key]))
        copy[key] = _spliced(holder[key], edit)
    return copy


def _spliced(whole: Json, edit: Edit) -> Json:
    if not isinstance(whole, str | list) or (edit.verb == "add" and not isinstance(edit.value, type(whole))):
        raise TypeError
    if edit.at is None:
        return whole + edit.value
    items = LINE.findall(whole) if isinstance(whole, str) else whole
    if not -len(items) <= edit.at < len(items):
        raise IndexError
    before, rest = items[: edit.at], items[edit.at :]
    if edit.verb == "add":
        items = [*before, *([edit.value] if isinstance(whole, str) else edit.value), *rest]
    elif edit.items is None or 0 < edit.items <= len(rest):
        items = before + (rest[edit.items :] if edit.items else [])
    else:
        raise IndexError
    return "".join(items) if isinstance(whole, str) else items
