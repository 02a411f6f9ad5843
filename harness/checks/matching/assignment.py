"""The largest one-to-one pairing, by augmenting paths (Kuhn 1955), without recursion."""

from collections.abc import Hashable, Iterator, Mapping, Sequence


def assign(kinds: Sequence[Hashable], candidates: Mapping[Hashable, Sequence[int]]) -> dict[int, int]:
    """Map as many candidates as can be to the index of the wish that each one serves.

    Wish `i` may be served by any of `candidates[kinds[i]]`. Wishes of one kind share their list and are searched once,
    so a thousand identical calls cost a thousand steps and not a million.
    """
    owners: dict[int, int] = {}
    untried: dict[Hashable, Iterator[int]] = {kind: iter(options) for kind, options in candidates.items()}
    unserved = []
    for wish, kind in enumerate(kinds):
        free = next((option for option in untried[kind] if option not in owners), None)
        if free is None:
            unserved.append(wish)
        else:
            owners[free] = wish
    hopeless: set[Hashable] = set()
    for wish in unserved:
        if kinds[wish] not in hopeless:
            _augment(wish, kinds, candidates, owners, hopeless)
    return owners


def _augment(
    start: int,
    kinds: Sequence[Hashable],
    candidates: Mapping[Hashable, Sequence[int]],
    owners: dict[int, int],
    hopeless: set[Hashable],
) -> None:
    """Serve `start` by moving other wishes along. If that fails, no later search gains from the kinds it met."""
    displaced_by: dict[int, tuple[int, int]] = {}
    seen = {kinds[start]}
    queue = [start]
    for wish in queue:
        for option in candidates[kinds[wish]]:
            if option not in owners:
                owners[option] = wish
                while wish != start:
                    wish, vacated = displaced_by[wish]
                    owners[vacated] = wish
                return
            owner = owners[option]
            if kinds[owner] not in seen and kinds[owner] not in hopeless:
                seen.add(kinds[owner])
                displaced_by[owner] = (wish, option)
                queue.append(owner)
    hopeless |= seen
