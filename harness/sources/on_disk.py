"""Keep the pieces of a log on disk until all have been read, so that a log of any length fits in memory."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness.base.errors import ProviderError


def temporary_database(schema: str) -> sqlite3.Connection:
    """It stays in memory while it is small. Its file has no name, so nothing is left behind, even after a kill."""
    database = sqlite3.connect("", check_same_thread=False)
    database.executescript(f"PRAGMA page_size = 16384; PRAGMA cache_size = -16000; PRAGMA journal_mode = OFF; {schema}")
    return database


@contextmanager
def full_disk_explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise ProviderError(f"a log's rows could not be kept in a temporary file: {error}; see TMPDIR") from None


class ListOnDisk:
    """Items are added, and then read in the same order."""

    def __init__(self) -> None:
        self._database = temporary_database("CREATE TABLE items (item)")
        self.is_empty = True

    def add(self, item: object) -> None:
        self._database.execute("INSERT INTO items VALUES (?)", (packed(item),))
        self.is_empty = False

    def __iter__(self) -> Iterator[Any]:
        return (unpacked(item) for (item,) in self._database.execute("SELECT item FROM items"))

    def close(self) -> None:
        self._database.close()


def packed(value: object) -> bytes:
    """Raises RecursionError for a value that is nested too deeply."""
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def unpacked(data: bytes) -> Any:
    """Only ever given what `packed` made in this process."""
    return pickle.loads(data)
