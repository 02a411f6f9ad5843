"""An SDK's objects, where a logger has saved only their `repr`, as `json.dumps(row, default=str)` does."""

import ast
import re
import warnings

from harness.base.jsonvalues import Json, JsonObject

_PRINTED_OBJECT = re.compile(r"\w*(?:Message|Completion|Response|Block|ToolCall)\w*(?:\[\w+\])?\(\w+=")


def restored(value: Json) -> Json:
    """The fields of "Message(role='user', ...)". Any other value stays as it is, and nothing is run."""
    if not (isinstance(value, str) and _PRINTED_OBJECT.match(value)):
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return _value_of(ast.parse(value, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return value


def with_restored_history(body: JsonObject) -> JsonObject:
    for key in ("messages", "input"):
        if isinstance(entries := body.get(key), list) and any(map(_holds_text_for_an_object, entries)):
            return body | {key: list(map(_restored_entry, entries))}
    return body


def _holds_text_for_an_object(entry: Json) -> bool:
    if not isinstance(entry, dict):
        return isinstance(entry, str)
    parts = entry.get("tool_calls") or entry.get("content")
    return isinstance(parts, list) and any(isinstance(part, str) for part in parts)


def _restored_entry(entry: Json) -> Json:
    if not isinstance(entry, dict) or entry.get("role") != "assistant":
        return restored(entry)
    return {key: list(map(restored, value)) if isinstance(value, list) else value for key, value in entry.items()}


def _value_of(node: ast.expr | None) -> Json:
    match node:
        case ast.Call(args=[], keywords=fields):
            return {str(field.arg): _value_of(field.value) for field in fields}
        case ast.List(elts=elements) | ast.Tuple(elts=elements):
            return list(map(_value_of, elements))
        case ast.Dict(keys=keys, values=values):
            return {str(_value_of(key)): _value_of(value) for key, value in zip(keys, values, strict=True)}
        case ast.Constant(value=str() | int() | float() | None as constant):
            return constant
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
    raise ValueError("not JSON")
