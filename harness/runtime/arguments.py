"""From a model's argument text to JSON values that fit the schema. Nothing is repaired or guessed."""

import json
import sys
from collections.abc import Iterable

from harness.base.jsonvalues import Json, JsonObject, parse_arguments, value_at
from harness.base.schemas import Validator
from harness.runtime.receipts import ToolError

_FAULTS_SHOWN = 5


def valid_arguments(text: str, validator: Validator, schema: JsonObject) -> JsonObject:
    """Raises ToolError. JSON Schema counts 1.0 as an integer, so it comes back as 1."""
    arguments, reason = parse_arguments(text)
    if arguments is None:
        raise ToolError("INVALID_ARGUMENTS", f"the arguments are {reason}")
    if violations := validator.violations(arguments):
        raise ToolError("INVALID_ARGUMENTS", "; ".join(sorted(map(str, violations))[:_FAULTS_SHOWN]))
    try:
        json.dumps(arguments, ensure_ascii=False).encode()
        whole: JsonObject = _with_integers(arguments, [schema], schema)
    except UnicodeEncodeError:
        raise ToolError("INVALID_ARGUMENTS", "the arguments hold half of a surrogate pair") from None
    except OverflowError:
        raise ToolError("INVALID_ARGUMENTS", "the arguments hold a number that is too large") from None
    except RecursionError:
        raise ToolError("INVALID_ARGUMENTS", "the arguments are nested too deeply") from None
    return whole


def _with_integers(value: Json, schemas: list[Json], root: JsonObject) -> Json:
    beyond_floats = isinstance(value, int) and abs(value) > sys.float_info.max
    if not (isinstance(value, dict | list) or beyond_floats or (isinstance(value, float) and value.is_integer())):
        return value
    branches = _branches(schemas, root)
    if isinstance(value, dict):
        return {key: _with_integers(item, _for_key(branches, key), root) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_integers(item, _for_index(branches, index), root) for index, item in enumerate(value)]
    return int(value) if any(map(_wants_integer, branches)) else float(value)


def _branches(schemas: Iterable[Json], root: JsonObject) -> list[JsonObject]:
    """The schemas, and all that they refer to or combine."""
    found: dict[int, JsonObject] = {}
    waiting = list(schemas)
    while waiting:
        schema = waiting.pop()
        if isinstance(schema, dict) and id(schema) not in found:
            found[id(schema)] = schema
            waiting += [branch for keyword in ("allOf", "anyOf", "oneOf") for branch in schema.get(keyword, ())]
            if "$ref" in schema:
                waiting.append(value_at(root, schema["$ref"].split("/")[1:]))
    return list(found.values())


def _for_key(branches: list[JsonObject], key: str) -> list[Json]:
    return [branch.get("properties", {}).get(key, branch.get("additionalProperties")) for branch in branches]


def _for_index(branches: list[JsonObject], index: int) -> list[Json]:
    return [
        branch["prefixItems"][index] if index < len(branch.get("prefixItems", ())) else branch.get("items")
        for branch in branches
    ]


def _wants_integer(schema: JsonObject) -> bool:
    choices = schema.get("enum", [schema.get("const")])
    return "integer" in schema.get("type", ()) or any(type(choice) is int for choice in choices)
