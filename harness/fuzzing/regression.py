"""The source of a test that repeats one finding."""

import json
import re
from textwrap import indent
from typing import NamedTuple

from harness.checks.findings import Finding


class Recipe(NamedTuple):
    """How a test gets hold of the target."""

    target: str
    """An expression."""
    options: tuple[str, ...] = ()
    """More arguments of `harness.fuzz`, such as "tools='tools.json'"."""
    setup: str = ""
    """An import, or a `with` line."""
    fixtures: tuple[str, ...] = ()


def regression_test(recipe: Recipe, found: Finding, number: int, *, replay: bool) -> str:
    """With `replay` it sends the finding's own arguments; without, every example that is not random."""
    words = [recipe.target, *recipe.options, f"only={found.tool!r}"]
    words.append(f"arguments={found.details['arguments']!r}" if replay else "examples=0")
    if found.severity == "warning":
        words.append(f"rules={json.dumps({found.rule: 'error'})}")
    call = f"harness.fuzz({', '.join(words)})"
    body = [recipe.setup, f"    {call}" if recipe.setup.endswith(":") else call]
    name = re.sub(r"\W", "_", f"test_{found.tool}_{found.rule}_{number}", flags=re.ASCII)
    return f"def {name}({', '.join(recipe.fixtures)}):\n" + indent("\n".join(filter(None, body)), "    ")
