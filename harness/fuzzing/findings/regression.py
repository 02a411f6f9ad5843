"""Write the source of a test that repeats one finding."""

import json
import os
import re
from collections.abc import Mapping
from copy import deepcopy
from functools import cached_property
from keyword import iskeyword
from textwrap import indent
from typing import Any

from harness.checks.findings import Finding
from harness.fuzzing.findings.importable import ImportPath, import_path_of
from harness.fuzzing.targets.server import ToolServer

_PLACEHOLDER = "{name} = ...  # placeholder: fill this in, since it cannot be imported"


class TargetCode:
    """The Python by which a regression test gets the target, and calls `harness.fuzz` as this run did.

    `target` and `tools` are as `fuzz` takes them, and the target may also be an ImportPath. `options` are further
    keyword arguments, of which those that are None or False are left out.
    """

    def __init__(self, target: Any, tools: Any, options: Mapping[str, Any]) -> None:
        self.target = target
        self.tools = tools
        self.options = options
        self.known_paths: dict[int, ImportPath] = {}
        """By the id of an object, the name that the user gave for it."""

    @cached_property
    def source(self) -> "_TestSource":
        """Only a run with a finding needs it, and it may take a search through every loaded module."""
        return _TestSource(self)


class _TestSource:
    """The parts of a test, which grow as arguments are added."""

    def __init__(self, code: TargetCode) -> None:
        self._known_paths = code.known_paths
        self.imports = ["import harness"]
        self.placeholders: list[str] = []
        self.with_line: str | None = None
        self._names = {"harness", "server"}
        self.arguments = [self._target_expression(code.target)]
        if code.tools is not None:
            self.arguments.append(f"tools={self._expression(code.tools, 'tools')}")
        self.arguments += [f"{key}={value!r}" for key, value in code.options.items() if value]

    def argument(self, key: str, value: Any) -> str:
        """The source of a further keyword argument, whose imports are added."""
        if key in ("calls", "reads") and value:
            return "[\n" + "".join(f"    {call!r},\n" for call in value) + "]"
        if key == "invariant":
            invariants = [self._expression(each, key) for each in value]
            return invariants[0] if len(invariants) == 1 else f"[{', '.join(invariants)}]"
        if key in ("reset", "state"):
            return self._expression(value, key)
        return json.dumps(value) if key == "rules" else repr(value)

    def _target_expression(self, target: Any) -> str:
        if isinstance(target, ToolServer):
            function, arguments = target._opened_with
            expressions = [self._expression(value, name) for name, value in arguments.items()]
            self.with_line = f"with harness.{function}({', '.join(expressions)}) as server:"
            return "server"
        return self._expression(target, "target")

    def _expression(self, value: Any, placeholder_name: str) -> str:
        if isinstance(value, ImportPath):
            return self._imported(value)
        if isinstance(value, str | os.PathLike):
            return repr(os.fspath(value))
        if path := self._known_paths.get(id(value)) or import_path_of(value):
            return self._imported(path)
        if isinstance(value, list | tuple) and all(map(callable, value)):
            items = [self._expression(item, _name_for(item)) for item in value]
            return f"[{', '.join(items)}]"
        name = self._unused(placeholder_name)
        self.placeholders.append(_PLACEHOLDER.format(name=name))
        return name

    def _imported(self, path: ImportPath) -> str:
        name, dot, attributes = path.name.partition(".")
        alias = self._unused(name)
        line = f"from {path.module} import {name}"
        self.imports.append(line if alias == name else f"{line} as {alias}")
        return alias + dot + attributes

    def _unused(self, wanted: str) -> str:
        """Two modules may each have a tool of the same name."""
        name, number = wanted, 1
        while name in self._names:
            number += 1
            name = f"{wanted}_{number}"
        self._names.add(name)
        return name


def _name_for(function: object) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() and not iskeyword(name) else "tool"


def regression_test(code: TargetCode, found: Finding, number: int, options: Mapping[str, Any]) -> str:
    """`options` are the keyword arguments of `harness.fuzz` that repeat the finding."""
    source = deepcopy(code.source)
    arguments = [*source.arguments, *(f"{key}={source.argument(key, value)}" for key, value in options.items())]
    call = f"harness.fuzz({', '.join(arguments)})"
    if "calls" in options:
        call = "harness.fuzz(\n" + indent("".join(f"{argument},\n" for argument in arguments), "    ") + ")"
    body = [*source.imports, *source.placeholders]
    body += [source.with_line, indent(call, "    ")] if source.with_line else [call]
    name = re.sub(r"\W", "_", f"test_{found.tool}_{found.rule}_{number}", flags=re.ASCII)
    return f"def {name}():\n" + indent("\n".join(body), "    ")
