"""A small file can describe huge bodies, so building them is counted."""

from harness.base.files import MAX_FILE_BYTES


class DamagedInteraction(Exception):
    """Says what is wrong with one interaction. The reader adds which."""


class SizeLimit:
    """The bodies of a cassette may be as large, together, as a file of format 1 may be."""

    def __init__(self) -> None:
        self._left = MAX_FILE_BYTES

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise DamagedInteraction(f"the cassette unfolds to more than the limit of {MAX_FILE_BYTES // 2**20} MiB")
