"""Compare two recordings of one cassette. The result is plain JSON, whose keys docs/reference/file-formats.md lists."""

from collections.abc import Sequence

from harness.base.jsonvalues import JsonObject
from harness.model.cassettes.behaviour.changes import BehaviourChange, added, changes_between, dropped
from harness.model.cassettes.behaviour.pairing import paired_conversations, unpaired
from harness.model.cassettes.behaviour.reading import RecordedConversation, RecordedExchanges, read_conversations
from harness.model.cassettes.store import Interaction


def compare_recordings(name: str, old: Sequence[Interaction] | None, new: Sequence[Interaction] | None) -> JsonObject:
    """None stands for a side that has no such cassette. Give both as they are stored, with their secrets hidden.

    Token counts alone are no change, since an edit of the prompt moves them in every cassette.
    """
    (old_conversations, before), (new_conversations, after) = (
        read_conversations(old or []),
        read_conversations(new or []),
    )
    changes: list[JsonObject] = []
    unread: list[str] = []
    if old is None or new is None:
        status = "added" if old is None else "removed"
    else:
        changes = _changes(old_conversations, new_conversations)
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


def _changes(old: list[RecordedConversation], new: list[RecordedConversation]) -> list[JsonObject]:
    pairs = sorted(paired_conversations(old, new), key=lambda pair: pair[1].number)
    found = [(other, change) for one, other in pairs for change in changes_between(one, other)]
    seen = {action for pair in pairs for conversation in pair for action in conversation.actions}
    for conversations, as_change in ((old, dropped), (new, added)):
        for conversation in unpaired(conversations, pairs):
            found += [(conversation, as_change(action)) for action in conversation.actions if action not in seen]
    # Conversations that fork share their first actions, and so the changes to those.
    once: dict[object, JsonObject] = {}
    for conversation, change in sorted(found, key=_position):
        number = conversation.number if max(len(old), len(new)) > 1 else None
        once.setdefault((change.kind, change.old, change.new, repr(change.details)), _as_json(change, number))
    return list(once.values())


def _position(found: tuple[RecordedConversation, BehaviourChange]) -> tuple[int, int, bool, bool, int]:
    """Within a turn, the answer and then a failure come last."""
    conversation, change = found
    return (
        conversation.number,
        change.action.turn,
        change.kind == "failure",
        change.kind == "answer",
        change.action.request,
    )


def _as_json(change: BehaviourChange, conversation: int | None) -> JsonObject:
    place = {"conversation": conversation, "turn": change.action.turn}
    return {"kind": change.kind, **place, "tool": change.action.tool or None, **change.details}


def _totals(recorded: RecordedExchanges) -> JsonObject:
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
