"""Hypothesis strategies for your own `@given` tests. Each takes a tool, a tool definition or a JSON Schema."""

import json
from typing import Any

from hypothesis import strategies as st

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.schemas import BadSchema
from harness.fuzzing.inputs.space import InputSpace
from harness.wire import read_tools

__all__ = ["invalid", "malformed", "valid"]


def valid(tool: Any) -> st.SearchStrategy[JsonObject]:
    """Generate arguments that the schema allows, as a dict. Paths and URLs in them point at nothing."""
    # Generated values share their parts, so each is copied, in case the test changes it.
    return _space_of(tool).valid_arguments.map(json.dumps).map(json.loads)


def invalid(tool: Any) -> st.SearchStrategy[JsonObject]:
    """Generate arguments that break the schema in exactly one way, as a dict."""
    space = _space_of(tool)
    if not any(example.kind == "invalid" for example in space.systematic()):
        raise UsageError("the schema has no constraint to break, so no arguments are invalid")
    return space.invalid_examples.map(lambda example: json.loads(example.text))


def malformed(tool: Any) -> st.SearchStrategy[str]:
    """Generate text that is not one JSON object: cut off, glued, quoted or fenced wrongly, or holding NaN."""
    space = _space_of(tool)
    fixed = st.sampled_from([example.text for example in space.malformed()])
    if space.sandbox_values:  # a path or a URL that is cut in two points somewhere else
        return fixed
    texts = space.valid_arguments.map(lambda arguments: json.dumps(arguments, ensure_ascii=False))
    return fixed | texts.flatmap(_cut_off)


def _cut_off(text: str) -> st.SearchStrategy[str]:
    return st.integers(1, len(text) - 1).map(lambda end: text[:end])


def _space_of(tool: Any) -> InputSpace:
    is_definition = isinstance(tool, dict) and ("name" in tool or "function" in tool)
    if is_definition:
        tool = read_tools(tool, "harness.strategies")[0]
    schema = getattr(tool, "parameters", tool)
    if not isinstance(schema, dict):
        raise UsageError(f"expected a tool, a tool definition or a JSON Schema, not {tool!r}")
    try:
        return InputSpace(schema)
    except BadSchema as error:
        raise UsageError(f"the schema cannot be generated: {error}") from None
