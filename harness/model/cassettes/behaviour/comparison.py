"""Compare two recordings of one cassette. The result is plain JSON, whose keys docs/cassette-files.md lists."""

from collections.abc import Sequence

from harness.base.jsonvalues import JsonObject
from harness.model.cassettes.behaviour.changes import BehaviourChange, added, changes_between, dropped
from harness.model.cassettes.behaviour.pairing import paired_dialogues, unpaired
from harness.model.cassettes.behaviour.reading import Dialogue, Recorded, read_dialogues
from harness.model.cassettes.store import Interaction


def compare_recordings(name: str, old: Sequence[Interaction] | None, new: Sequence[Interaction] | None) -> JsonObject:
    """None stands for a side that has no such cassette. Give both as they are stored, with their secrets hidden.

    Token counts alone are no change, since an edit of the prompt moves them in every cassette.
    """
    (old_dialogues, before), (new_dialogues, after) = read_dialogues(old or []), read_dialogues(new or [])
    changes: list[JsonObject] = []
    unread: list[str] = []
    if old is None or new is None:
        status = "added" if old is None else "removed"
    else:
        changes = _changes(old_dialogues, new_dialogues)
        status = "changed" if changes else "same"
        if [response.body for _, response in old] != [response.body for _, response in new]:
            unread = after.unread or before.unread
    return {
        "cassette": name,
        "status": status,
        "changes": changes,
        "unread": unread,
        "old": None if old is None else _totals(before),
        "new": None if new is None else _totals(after),
    }


def has_changed(comparison: JsonObject) -> bool:
    return bool(comparison["status"] != "same")


def _changes(old: list[Dialogue], new: list[Dialogue]) -> list[JsonObject]:
    pairs = sorted(paired_dialogues(old, new), key=lambda pair: pair[1].number)
    found = [(other, change) for one, other in pairs for change in changes_between(one, other)]
    seen = {act for pair in pairs for dialogue in pair for act in dialogue.acts}
    for dialogues, as_change in ((old, dropped), (new, added)):
        found += [(each, as_change(act)) for each in unpaired(dialogues, pairs) for act in each.acts if act not in seen]
    once: dict[object, JsonObject] = {}  # conversations that fork share their first acts, and so the changes to those
    for dialogue, change in sorted(found, key=_position):
        conversation = dialogue.number if max(len(old), len(new)) > 1 else None
        once.setdefault((change.kind, change.old, change.new, repr(change.details)), _as_json(change, conversation))
    return list(once.values())


def _position(found: tuple[Dialogue, BehaviourChange]) -> tuple[int, int, bool, bool, int]:
    dialogue, change = found
    return dialogue.number, change.act.turn, change.kind == "failure", change.kind == "answer", change.act.request


def _as_json(change: BehaviourChange, conversation: int | None) -> JsonObject:
    place = {"conversation": conversation, "turn": change.act.turn}
    return {"kind": change.kind, **place, "tool": change.act.tool or None, **change.details}


def _totals(recorded: Recorded) -> JsonObject:
    replies = [exchange.reply for exchange in recorded.exchanges if exchange.reply]
    return {
        "models": sorted({exchange.request.model for exchange in recorded.exchanges} - {""}),
        "requests": len(recorded.exchanges),
        "input_tokens": _total([reply.input_tokens for reply in replies]),
        "output_tokens": _total([reply.output_tokens for reply in replies]),
    }


def _total(counts: list[int | None]) -> int | None:
    known = [number for number in counts if number is not None]
    return sum(known) if known else None
