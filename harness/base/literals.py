"""Values that were printed by Python, and not written as JSON."""

import ast
import warnings
from typing import Any

from harness.base.jsonvalues import MISSING

_LONGEST_LITERAL = 1_000_000  # characters. Its syntax tree takes far more memory than its text


def python_literal(text: str) -> Any:
    """The value that a text such as "{'a': None}" spells, or MISSING. Nothing is run."""
    if len(text) > _LONGEST_LITERAL:
        return MISSING
    try:
        with warnings.catch_warnings(action="ignore"):  # as for an unknown escape
            return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return MISSING
