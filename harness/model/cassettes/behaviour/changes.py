"""The changes between two recordings of one conversation."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import NamedTuple

from harness.base.jsonvalues import (
    MAX_DEPTH,
    MISSING,
    Difference,
    Json,
    JsonObject,
    KeyPath,
    fingerprint,
    format_path,
)
from harness.model.cassettes.behaviour.pairing import best_first, in_order, overlap, paired_turns, unpaired
from harness.model.cassettes.behaviour.reading import RecordedAction, RecordedConversation

_SAME_CALL = 1_000_000
"""Worth more than any number of calls that are only alike."""


class BehaviourChange(NamedTuple):
    kind: str
    old: RecordedAction | None
    new: RecordedAction | None
    details: JsonObject

    @property
    def action(self) -> RecordedAction:
        action = self.new or self.old
        assert action
        return action


def changes_between(old: RecordedConversation, new: RecordedConversation) -> Iterator[BehaviourChange]:
    turns = paired_turns(old, new)
    yield from _call_changes(_calls(old), _calls(new), {one.number: other.number for one, other in turns})
    pairs = [pair for one, other in turns for pair in in_order(one.actions, other.actions, _text_score)]
    for one, other in pairs:
        yield from _value_changes(other.kind, one, other)
    yield from (dropped(action) for action in unpaired(old.actions, pairs) if action.kind != "call")
    yield from (added(action) for action in unpaired(new.actions, pairs) if action.kind != "call")


def added(action: RecordedAction) -> BehaviourChange:
    return BehaviourChange("call-added" if action.kind == "call" else action.kind, None, action, {"new": action.value})


def dropped(action: RecordedAction) -> BehaviourChange:
    return BehaviourChange(
        "call-dropped" if action.kind == "call" else action.kind, action, None, {"old": action.value}
    )


def _calls(conversation: RecordedConversation) -> list[RecordedAction]:
    return [action for action in conversation.actions if action.kind == "call"]


def _text_score(one: RecordedAction, other: RecordedAction) -> float:
    """Equal texts are paired first, and answers before remarks."""
    if one.kind == "call" or one.kind != other.kind:
        return 0
    return (3 if one.key == other.key else 1) * (2 if one.kind == "answer" else 1)


def _call_changes(
    old: list[RecordedAction], new: list[RecordedAction], new_turn_of: dict[int, int]
) -> Iterator[BehaviourChange]:
    surplus = Counter(action.key for action in old)
    surplus.subtract(action.key for action in new)
    arguments = {action: _named_values(action.value) for action in old + new}

    def worth(one: RecordedAction, other: RecordedAction) -> float:
        """A call that the other side makes unchanged is never taken for one whose arguments have changed."""
        if one.tool != other.tool:
            return 0
        same_turn = new_turn_of.get(one.turn) == other.turn
        if one.key == other.key:
            return _SAME_CALL + 2 * same_turn
        if surplus[one.key] <= 0 or surplus[other.key] >= 0:
            return 0
        return overlap(arguments[one], arguments[other]) + same_turn

    kept = in_order(old, new, worth)
    crossing = best_first(unpaired(old, kept), unpaired(new, kept), worth)
    pairs = kept + crossing
    yield from map(dropped, unpaired(old, pairs))
    yield from map(added, unpaired(new, pairs))
    places = {action: place for calls in (old, new) for place, action in enumerate(calls)}
    for one, other in pairs:
        yield from _value_changes("arguments", one, other)
        if new_turn_of.get(one.turn) != other.turn:
            yield BehaviourChange("call-moved", one, other, {"arguments": other.value, "old_turn": one.turn})
        elif (one, other) in crossing:
            yield _reordered(one, other, kept, places)
    yield from _regrouped(kept, old, new)


def _named_values(arguments: Json) -> set[object]:
    if not isinstance(arguments, dict):
        return set()
    return {fingerprint([name, value]) for name, value in arguments.items()}


def _reordered(
    one: RecordedAction,
    other: RecordedAction,
    kept: list[tuple[RecordedAction, RecordedAction]],
    places: dict[RecordedAction, int],
) -> BehaviourChange:
    """With the nearest call that it has changed places with."""
    was_at, is_at = places[one], places[other]
    overtaken = [after for before, after in kept if places[before] < was_at and places[after] > is_at]
    overtaking = [after for before, after in kept if places[before] > was_at and places[after] < is_at]
    side, nearest = ("before", overtaken[0]) if overtaken else ("after", overtaking[-1])
    details = {"arguments": other.value, side: nearest.tool, "other_arguments": nearest.value}
    return BehaviourChange("call-reordered", one, other, details)


def _regrouped(
    kept: list[tuple[RecordedAction, RecordedAction]], old: list[RecordedAction], new: list[RecordedAction]
) -> Iterator[BehaviourChange]:
    """Two neighbours that were parallel and no longer are, or the reverse."""
    neighbours = {*pairwise(old), *pairwise(new)}
    for (old_first, new_first), (old_second, new_second) in pairwise(kept):
        are_neighbours = (old_first, old_second) in neighbours and (new_first, new_second) in neighbours
        in_one_turn = old_first.turn == old_second.turn and new_first.turn == new_second.turn
        is_parallel = new_first.request == new_second.request
        if are_neighbours and in_one_turn and is_parallel != (old_first.request == old_second.request):
            details = {"arguments": new_second.value, "with" if is_parallel else "after": new_first.tool}
            yield BehaviourChange("call-regrouped", old_second, new_second, details)


def _value_changes(kind: str, one: RecordedAction, other: RecordedAction) -> Iterator[BehaviourChange]:
    for path, old, new in _differences(one.value, other.value, ()):
        sides = {side: value for side, value in (("old", old), ("new", new)) if value is not MISSING}
        yield BehaviourChange(kind, one, other, {"path": format_path(path), **sides})


def _differences(old: Json, new: Json, path: KeyPath) -> Iterator[Difference]:
    """An item that is put into a list is one difference, and does not shift those after it."""
    if fingerprint(old) == fingerprint(new):
        return
    if len(path) < MAX_DEPTH and isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key, MISSING), new.get(key, MISSING), (*path, key))
    elif len(path) < MAX_DEPTH and isinstance(old, list) and isinstance(new, list):
        matcher = SequenceMatcher(None, [*map(fingerprint, old)], [*map(fingerprint, new)])
        for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            items = zip_longest(old[old_start:old_end], new[new_start:new_end], fillvalue=MISSING)
            for offset, (one, other) in enumerate(items):
                yield from _differences(one, other, (*path, (old_start if other is MISSING else new_start) + offset))
    else:
        yield Difference(path, old, new)
