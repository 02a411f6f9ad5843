"""Find the name by which an object can be imported."""

import inspect
import operator
import sys
from itertools import repeat
from types import ModuleType
from typing import NamedTuple

_NOT_THE_USERS = ("__main__", "__mp_main__", "builtins", "harness")


class ImportPath(NamedTuple):
    module: str
    name: str
    """It may be dotted, as in "registry.dispatch"."""


def import_path_of(value: object) -> ImportPath | None:
    """None for an object that no loaded module holds, such as a local variable or a fixture's value."""
    if inspect.ismethod(value) and (owner := import_path_of(value.__self__)):
        return ImportPath(owner.module, f"{owner.name}.{value.__name__}")
    return _where_defined(value) or _where_held(value)


def _where_defined(value: object) -> ImportPath | None:
    """A function or class knows its own name, which may by now stand for another object, such as its wrapper."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str) and _can_be_imported(module)):
        return None
    found: object = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return ImportPath(module, name) if found is value else None


def _where_held(value: object) -> ImportPath | None:
    found = []
    for module_name, module in sys.modules.copy().items():
        if not issubclass(type(module), ModuleType):
            continue
        attributes = object.__getattribute__(module, "__dict__")  # `vars` would make a lazy module load itself
        holds_it = any(map(operator.is_, attributes.values(), repeat(value)))  # quick over thousands of modules
        if holds_it and _can_be_imported(module_name):
            names = [name for name, held in attributes.copy().items() if held is value and name.isidentifier()]
            found += [ImportPath(module_name, name) for name in names]
    # Python lists a module once its import has ended, so the one that made the object comes before those that import
    # it. pytest may list a test module earlier than that.
    return min(found, key=lambda path: _is_test_module(path.module), default=None)


def _can_be_imported(module: str) -> bool:
    parts = module.split(".")
    return parts[0] not in _NOT_THE_USERS and all(part.isidentifier() for part in parts)


def _is_test_module(module: str) -> bool:
    name = module.rpartition(".")[2]
    return name == "conftest" or name.startswith("test_") or name.endswith("_test")
