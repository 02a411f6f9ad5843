"""A model's stream spells its texts out over many events, and a secret may be split between them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from harness.base.jsonvalues import MAX_DEPTH, MISSING, Json, JsonObject
from harness.base.redaction import Redactor, redacted_value, structure_in

_TextPiece = tuple[JsonObject, str]
"""An object, and the key at which it holds a piece of a text."""
_Path = tuple[object, ...]
_INDEXES = ("index", "output_index", "content_index", "summary_index", "contentBlockIndex", "thought")
_NEVER_SPLIT = (
    *("type", "id", "item_id", "object", "model", "role", "system_fingerprint", "obfuscation"),
    *("responseId", "modelVersion", "createTime", "thoughtSignature", "created_at", "p"),
)


def contents_of(events: Sequence[JsonObject]) -> list[Json]:
    """Each text in one piece, and the arguments that come whole, as objects."""
    return [*map(_joined, _runs(events)), *_whole_arguments(list(events), MAX_DEPTH)]


def _whole_arguments(value: Json, depth: int) -> Iterator[Json]:
    if _is_whole_call(value):
        yield value.get("args") or value.get("arguments")
    elif depth and isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _whole_arguments(item, depth - 1)


def _is_whole_call(value: Json) -> bool:
    return isinstance(value, dict) and isinstance(value.get("args", value.get("arguments")), dict)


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


def _runs(events: Sequence[JsonObject]) -> list[list[_TextPiece]]:
    """The pieces of each text. They stand at the same place in events of the same type."""
    runs: dict[_Path, list[list[_TextPiece]]] = defaultdict(lambda: [[]])
    for event in events:
        for path, (holder, key) in _pieces(event, (str(event.get("type")),)):
            if holder[key].startswith("{") and _is_whole_object(runs[path][-1]):  # some servers give calls one index
                runs[path].append([])
            runs[path][-1].append((holder, key))
    return [run for group in runs.values() for run in group]


def _pieces(value: Json, path: _Path) -> Iterator[tuple[_Path, _TextPiece]]:
    if len(path) > MAX_DEPTH or _is_whole_call(value):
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


def _is_whole_object(run: list[_TextPiece]) -> bool:
    return structure_in(_joined(run)) is not MISSING


def _joined(run: list[_TextPiece]) -> str:
    return "".join(holder[key] for holder, key in run)
