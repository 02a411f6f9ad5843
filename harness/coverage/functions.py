"""Where a printed test can import a tool's function from, as MODULE:NAME or MODULE:CLASS.METHOD."""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.base.errors import UsageError
from harness.model.watching.tool_objects import function_in

_NOT_THE_USERS = {"harness", "__main__", *sys.stdlib_module_names}


def reference_to(tool: Any) -> str | None:
    try:
        function = function_in(tool)
    except UsageError:
        return None
    module, name = function.__module__, function.__qualname__
    is_spellable = all(part.isidentifier() for part in f"{module}.{name}".split("."))
    is_importable = is_spellable and hasattr(sys.modules.get(module), name.partition(".")[0])
    return f"{module}:{name}" if is_importable and module != "__main__" else None


def namesakes_of(names: set[str]) -> Iterator[tuple[str, str]]:
    """Each of the user's functions and methods that has one of these names, after that name."""
    for module in _users_modules() if names else ():
        classes = [each for each in list(vars(module).values()) if _is_a_class_of(module, each)]
        for members in map(vars, [module, *classes]):
            for name in names & members.keys():
                reference = reference_to(members[name])
                if reference and reference.startswith(f"{module.__name__}:"):
                    yield name, reference


def _users_modules() -> list[ModuleType]:
    """A module of another type may be lazy, and would load when it is looked at."""
    modules = [(name, module) for name, module in list(sys.modules.items()) if type(module) is ModuleType]
    return [module for name, module in modules if _is_the_users(name, vars(module).get("__file__"))]


@cache
def _is_the_users(module: str, file: str | None) -> bool:
    if not file or module.partition(".")[0] in _NOT_THE_USERS:
        return False
    return {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def _is_a_class_of(module: ModuleType, value: object) -> bool:
    """Not by `isinstance`, which a proxy such as Flask's `request` answers by running code."""
    return issubclass(type(value), type) and value.__module__ == module.__name__
