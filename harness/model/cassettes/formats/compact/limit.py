"""A small file can describe huge bodies, so building them is counted."""

from harness.base.files import MAX_FILE_BYTES


class Damaged(Exception):
    """Says what is wrong with one interaction. The reader adds which."""


class Allowance:
    """A cassette may unfold to as much as a file of format 1 may hold."""

    def __init__(self) -> None:
        self._left = MAX_FILE_BYTES

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise Damaged(f"the cassette unfolds to more than the limit of {MAX_FILE_BYTES // 2**20} MiB")
