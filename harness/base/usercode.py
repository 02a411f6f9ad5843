"""Find and call the user's Python objects."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.base.errors import UsageError


def load_object(reference: str) -> Any:
    """Import `MODULE:NAME`, looking in the current folder first, as `python -m` does."""
    module_name, _, name = reference.partition(":")
    if not module_name or not name:
        raise UsageError(f"{reference!r} is not of the form MODULE:NAME, such as myapp.tools:executor")
    with _importing(reference):
        return reduce(getattr, name.split("."), _import(module_name, [Path.cwd()]))


def load_module(name: str, also_in: Path) -> ModuleType:
    """Import a module from the current folder, from `also_in`, or from wherever Python finds it."""
    with _importing(name):
        return _import(name, [also_in, Path.cwd()])


def _import(name: str, folders: list[Path]) -> ModuleType:
    for folder in map(str, folders):
        if folder not in sys.path:
            sys.path.insert(0, folder)
    return import_module(name)


@contextmanager
def _importing(reference: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise UsageError(f"{reference}: could not be imported: {type(error).__name__}: {error}") from error
