"""Act on an optional library without importing it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


class _ImportNotice:
    """A finder that only adds a step to the loading of one module."""

    def __init__(self, name: str, then: Callable[[], None]) -> None:
        self._name, self._then = name, then

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == self._name else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_tell(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name and self in sys.meta_path:
                    self._then()

            vars(spec.loader)["exec_module"] = execute_and_tell
        return spec


@contextmanager
def once_imported(name: str, then: Callable[[], None]) -> Iterator[None]:
    """Call `then` now if this top-level module is imported, or else when that happens within the block."""
    notice = _ImportNotice(name, then)
    if sys.modules.get(name):
        then()
    else:
        sys.meta_path.insert(0, notice)
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.meta_path.remove(notice)
