"""A model's stream spells its texts out over many events, and a secret may be split between them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from harness.base.jsonvalues import MAX_DEPTH, MISSING, Json, JsonObject
from harness.base.redaction import Redactor, redacted_value, structure_in

_Piece = tuple[JsonObject, str]
"""An object, and the key at which it holds a piece of a text."""
_Path = tuple[object, ...]
_INDEXES = ("index", "output_index", "content_index", "summary_index")
_NEVER_SPLIT = ("type", "id", "item_id", "object", "model", "role", "system_fingerprint", "obfuscation")


def texts_in(events: Sequence[JsonObject]) -> list[str]:
    return list(map(_joined, _runs(events)))


def hide_split_secrets(events: Sequence[JsonObject], redact: Redactor) -> bool:
    """Changes the events, and says whether it did. A text that held a secret then comes whole in its first piece."""
    changed = False
    for run in _runs(events):
        text = _joined(run)
        if len(run) > 1 and (hidden := redacted_value(text, redact)) != text:
            changed = True
            for number, (holder, key) in enumerate(run):
                holder[key] = "" if number else hidden
    return changed


def _runs(events: Sequence[JsonObject]) -> list[list[_Piece]]:
    """The pieces of each text. They stand at the same place in events of the same type."""
    runs: dict[_Path, list[list[_Piece]]] = defaultdict(lambda: [[]])
    for event in events:
        for path, (holder, key) in _pieces(event, (str(event.get("type")),)):
            if holder[key].startswith("{") and _is_whole_object(runs[path][-1]):  # some servers give calls one index
                runs[path].append([])
            runs[path][-1].append((holder, key))
    return [run for group in runs.values() for run in group]


def _pieces(value: Json, path: _Path) -> Iterator[tuple[_Path, _Piece]]:
    if len(path) > MAX_DEPTH:
        return
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from _pieces(item, path if isinstance(item, dict) and "index" in item else (*path, position))
    elif isinstance(value, dict):
        path += tuple(str(value[key]) for key in _INDEXES if key in value)
        for key, item in value.items():
            if not isinstance(item, str):
                yield from _pieces(item, (*path, key))
            elif item and key not in _NEVER_SPLIT:
                yield (*path, key), (value, key)


def _is_whole_object(run: list[_Piece]) -> bool:
    return structure_in(_joined(run)) is not MISSING


def _joined(run: list[_Piece]) -> str:
    return "".join(holder[key] for holder, key in run)
