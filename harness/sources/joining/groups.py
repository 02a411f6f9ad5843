"""Which pieces belong to one transcript, kept as disjoint sets (union-find) of the pieces' numbers."""

from array import array

_MOST_PIECES = 5000  # in one transcript


class PieceGroups:
    def __init__(self) -> None:
        self._earlier = array("i")
        """For each piece, an earlier one of its group, or itself."""
        self._sizes = array("i")
        """For the first piece of each group, how many pieces the group has."""

    def add(self) -> None:
        """The next piece, in a group of its own."""
        self._earlier.append(len(self._earlier))
        self._sizes.append(1)

    def root_of(self, number: int) -> int:
        """The first piece of its group."""
        earlier = self._earlier
        while earlier[number] != number:
            earlier[number] = earlier[earlier[number]]
            number = earlier[number]
        return number

    def can_unite(self, one: int, other: int) -> bool:
        """Not if they are in one group already, since another link between them could make a cycle."""
        first, second = self.root_of(one), self.root_of(other)
        return first != second and self._sizes[first] + self._sizes[second] <= _MOST_PIECES

    def unite(self, one: int, other: int) -> None:
        first, second = sorted((self.root_of(one), self.root_of(other)))
        self._earlier[second] = first
        self._sizes[first] += self._sizes[second]
