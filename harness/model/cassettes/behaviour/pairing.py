"""Which conversation, turn or call of the new recording stands for which of the old."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence, Set
from functools import cache
from itertools import product
from typing import TypeVar

from harness.model.cassettes.behaviour.reading import RecordedConversation, RecordedTurn, words_of

Member = TypeVar("Member")
_ENOUGH_IN_COMMON = 0.3


def overlap(one: Set[Hashable], other: Set[Hashable]) -> float:
    """From 0 for nothing in common to 1 for the same."""
    return len(one & other) / len(one | other) if one or other else 1.0


def in_order(
    old: Sequence[Member], new: Sequence[Member], worth: Callable[[Member, Member], float]
) -> list[tuple[Member, Member]]:
    """The pairs that are worth most together and do not cross, as in a text diff. Those worth 0 are never made."""
    # totals[i][j] is the most that old[i:] and new[j:] can be worth.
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


def paired_turns(old: RecordedConversation, new: RecordedConversation) -> list[tuple[RecordedTurn, RecordedTurn]]:
    """By the user's words first. Those of a simulated user differ each time, so any two turns may be a pair."""

    def worth(one: RecordedTurn, other: RecordedTurn) -> float:
        return 0.1 + 2 * overlap(one.user_words, other.user_words) + overlap(one.action_keys, other.action_keys)

    return in_order(old.turns, new.turns, worth)


def paired_conversations(
    old: list[RecordedConversation], new: list[RecordedConversation]
) -> list[tuple[RecordedConversation, RecordedConversation]]:
    """Concurrent conversations are recorded in any order, so they are told apart by what the model was asked."""
    pairs: list[tuple[RecordedConversation, RecordedConversation]] = []
    for olds, news in _grouped(old, new, _whole):
        pairs += zip(olds, news, strict=False)
    for olds, news in _grouped(unpaired(old, pairs), unpaired(new, pairs), _user_texts):
        pairs += _paired_by_likeness(olds, news)
    return pairs + _paired_by_likeness(unpaired(old, pairs), unpaired(new, pairs))


def _grouped(
    old: list[Member], new: list[Member], key: Callable[[Member], Hashable]
) -> list[tuple[list[Member], list[Member]]]:
    """The old and the new ones that have each key."""
    groups: dict[Hashable, tuple[list[Member], list[Member]]] = defaultdict(lambda: ([], []))
    for member in old:
        groups[key(member)][0].append(member)
    for member in new:
        groups[key(member)][1].append(member)
    return list(groups.values())


def _user_texts(conversation: RecordedConversation) -> Hashable:
    return tuple(turn.user_text for turn in conversation.turns)


def _whole(conversation: RecordedConversation) -> Hashable:
    return (
        conversation.system_text,
        conversation.tools,
        _user_texts(conversation),
        tuple(action.key for action in conversation.actions),
    )


def _paired_by_likeness(
    old: list[RecordedConversation], new: list[RecordedConversation]
) -> list[tuple[RecordedConversation, RecordedConversation]]:
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]

    @cache
    def features(conversation: RecordedConversation) -> list[Set[Hashable]]:
        return [
            {word for turn in conversation.turns for word in turn.user_words},
            words_of(conversation.system_text),
            conversation.tools,
            {key for turn in conversation.turns for key in turn.action_keys},
        ]

    def likeness(one: RecordedConversation, other: RecordedConversation) -> float:
        users, system, tools, actions = map(overlap, features(one), features(other))
        return 0.0 if max(users, system) < _ENOUGH_IN_COMMON else 4 * users + 4 * system + tools + actions

    return best_first(old, new, likeness)
