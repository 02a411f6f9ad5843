"""Which conversation, turn or call of the new recording stands for which of the old."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence, Set
from functools import cache
from itertools import product
from typing import TypeVar

from harness.model.cassettes.behaviour.reading import Dialogue, RecordedTurn, words_of

Member = TypeVar("Member")
_ENOUGH_IN_COMMON = 0.3


def overlap(one: Set[Hashable], other: Set[Hashable]) -> float:
    """From 0 for nothing in common to 1 for the same."""
    return len(one & other) / len(one | other) if one or other else 1.0


def in_order(
    old: Sequence[Member], new: Sequence[Member], worth: Callable[[Member, Member], float]
) -> list[tuple[Member, Member]]:
    """The pairs that are worth most together and do not cross, as in a text diff. Those worth 0 are never made."""
    totals = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i, j in product(reversed(range(len(old))), reversed(range(len(new)))):
        totals[i][j] = max(totals[i + 1][j], totals[i][j + 1], totals[i + 1][j + 1] + worth(old[i], new[j]))
    pairs = []
    i = j = 0
    while i < len(old) and j < len(new):
        if (value := worth(old[i], new[j])) and totals[i][j] == totals[i + 1][j + 1] + value:
            pairs.append((old[i], new[j]))
            i, j = i + 1, j + 1
        elif totals[i][j] == totals[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs


def best_first(
    old: Sequence[Member], new: Sequence[Member], worth: Callable[[Member, Member], float]
) -> list[tuple[Member, Member]]:
    """Pairs in any order. Those worth 0 are never made."""
    ranked = sorted((-worth(old[i], new[j]), i, j) for i, j in product(range(len(old)), range(len(new))))
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for value, i, j in ranked:
        if value and i not in partners and j not in taken:
            partners[i] = j
            taken.add(j)
    return [(old[i], new[j]) for i, j in partners.items()]


def unpaired(items: Sequence[Member], pairs: Sequence[tuple[Member, Member]]) -> list[Member]:
    paired = {id(item) for pair in pairs for item in pair}
    return [item for item in items if id(item) not in paired]


def paired_turns(old: Dialogue, new: Dialogue) -> list[tuple[RecordedTurn, RecordedTurn]]:
    """By the user's words first. Those of a simulated user differ each time, so any two turns may be a pair."""

    def worth(one: RecordedTurn, other: RecordedTurn) -> float:
        return 0.1 + 2 * overlap(one.user_words, other.user_words) + overlap(one.act_keys, other.act_keys)

    return in_order(old.turns, new.turns, worth)


def paired_dialogues(old: list[Dialogue], new: list[Dialogue]) -> list[tuple[Dialogue, Dialogue]]:
    """Concurrent conversations are recorded in any order, so they are told apart by what the model was asked."""
    pairs: list[tuple[Dialogue, Dialogue]] = []
    likeness = _likeness_of_dialogues()
    for group_of in (_whole, _user_texts, lambda dialogue: None):
        groups: dict[Hashable, tuple[list[Dialogue], list[Dialogue]]] = defaultdict(lambda: ([], []))
        for side, dialogues in enumerate((old, new)):
            for dialogue in unpaired(dialogues, pairs):
                groups[group_of(dialogue)][side].append(dialogue)
        for olds, news in groups.values():
            is_plain = group_of is _whole or len(olds) == len(news) == 1
            pairs += zip(olds, news, strict=False) if is_plain else best_first(olds, news, likeness)
    return pairs


def _user_texts(dialogue: Dialogue) -> Hashable:
    return tuple(turn.user_text for turn in dialogue.turns)


def _whole(dialogue: Dialogue) -> Hashable:
    return dialogue.system_text, dialogue.tools, _user_texts(dialogue), tuple(act.key for act in dialogue.acts)


def _likeness_of_dialogues() -> Callable[[Dialogue, Dialogue], float]:
    @cache
    def signs(dialogue: Dialogue) -> list[Set[Hashable]]:
        return [
            {word for turn in dialogue.turns for word in turn.user_words},
            words_of(dialogue.system_text),
            dialogue.tools,
            {key for turn in dialogue.turns for key in turn.act_keys},
        ]

    def likeness(one: Dialogue, other: Dialogue) -> float:
        users, system, tools, acts = map(overlap, signs(one), signs(other))
        return 0.0 if max(users, system) < _ENOUGH_IN_COMMON else 4 * users + 4 * system + tools + acts

    return likeness
