"""Change the process for a while, where others may change the same place before or after us."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import wraps
from typing import Any


class SharedPatch:
    """A patch belongs to the process. Its first user makes it, and its last undoes it."""

    def __init__(self, patch: Callable[[], AbstractContextManager[object]]) -> None:
        self._patch = patch
        self._users = 0
        self._undo = ExitStack()
        self._new_lock()
        if hasattr(os, "register_at_fork"):  # the thread that holds the lock does not exist in the child
            os.register_at_fork(after_in_child=self._new_lock)

    def _new_lock(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(self._patch())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


@contextmanager
def wrapped(owner: Any, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    """A wrapper that somebody has wrapped in turn must stay, so it should pass calls on when it has nothing to do."""
    original, is_inherited = getattr(owner, name), name not in vars(owner)
    wrapper = wraps(original)(wrap(original))
    setattr(owner, name, wrapper)
    try:
        yield
    finally:
        if vars(owner).get(name) is wrapper:
            if is_inherited:
                delattr(owner, name)
            else:
                setattr(owner, name, original)


@contextmanager
def added_variables(added: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables that were not set before, and remove them at the end of the block."""
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
