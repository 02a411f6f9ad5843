"""What a newcomer relies on when reading the source. import-linter holds the layers."""

import ast
from collections import defaultdict
from pathlib import Path

from harness.checks.registry import BUILT_IN

SOURCE = Path(__file__).parents[1] / "harness"


def type_names(path):
    """Its classes and type aliases, which are the assignments to a name in CamelCase."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ClassDef):
            yield node.name.lstrip("_")
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            name = node.targets[0].id.lstrip("_")
            if name[:1].isupper() and not name.isupper():
                yield name


def test_each_type_name_has_one_meaning():
    homes = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        for name in type_names(path):
            homes[name].append(str(path.relative_to(SOURCE)))
    assert homes["Step"] == ["trace/steps.py"]
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_every_rule_that_is_declared_is_listed():
    declared = set()
    for path in (SOURCE / "checks").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_declaration = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("rule", "Rule")
            if is_declaration and isinstance(node.args[0], ast.Constant):
                declared.add(node.args[0].value)
    assert declared == BUILT_IN.keys()
