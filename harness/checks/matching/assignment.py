"""The largest one-to-one pairing, by augmenting paths (Kuhn 1955), without recursion."""

from collections.abc import Hashable, Iterator, Mapping, Sequence


def assign(kinds: Sequence[Hashable], candidates: Mapping[Hashable, Sequence[int]]) -> dict[int, int]:
    """Pair as many expected items as can be with a candidate of their own. Gives candidate -> index of the item.

    Item `i` may take any of `candidates[kinds[i]]`. Items of one kind share their list and are searched once, so a
    thousand identical calls cost a thousand steps and not a million.
    """
    owners: dict[int, int] = {}
    untried: dict[Hashable, Iterator[int]] = {kind: iter(options) for kind, options in candidates.items()}
    unpaired = []
    for item, kind in enumerate(kinds):
        free = next((option for option in untried[kind] if option not in owners), None)
        if free is None:
            unpaired.append(item)
        else:
            owners[free] = item
    dead_ends: set[Hashable] = set()
    for item in unpaired:
        if kinds[item] not in dead_ends:
            _augment(item, kinds, candidates, owners, dead_ends)
    return owners


def _augment(
    start: int,
    kinds: Sequence[Hashable],
    candidates: Mapping[Hashable, Sequence[int]],
    owners: dict[int, int],
    dead_ends: set[Hashable],
) -> None:
    """Free a candidate for `start` by moving other items along. If that fails, the kinds that it met are dead ends."""
    displaced_by: dict[int, tuple[int, int]] = {}
    seen = {kinds[start]}
    queue = [start]
    for item in queue:
        for option in candidates[kinds[item]]:
            if option not in owners:
                owners[option] = item
                while item != start:
                    item, vacated = displaced_by[item]
                    owners[vacated] = item
                return
            owner = owners[option]
            if kinds[owner] not in seen and kinds[owner] not in dead_ends:
                seen.add(kinds[owner])
                displaced_by[owner] = (item, option)
                queue.append(owner)
    dead_ends |= seen
