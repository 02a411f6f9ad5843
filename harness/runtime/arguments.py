"""From a model's argument text to JSON values that fit the schema. Nothing is repaired or guessed."""

import json
import sys
from collections.abc import Iterable

from harness.base.jsonvalues import Json, JsonObject, parse_arguments, value_at
from harness.base.schemas import Validator
from harness.runtime.receipts import ToolError

_MAX_VIOLATIONS_SHOWN = 5


def valid_arguments(text: str, validator: Validator, schema: JsonObject) -> JsonObject:
    """Raises ToolError. JSON Schema counts 1.0 as an integer, so it comes back as 1."""
    arguments, reason = parse_arguments(text)
    if arguments is None:
        raise ToolError("INVALID_ARGUMENTS", f"the arguments are {reason}")
    if violations := validator.violations(arguments):
        raise ToolError("INVALID_ARGUMENTS", "; ".join(sorted(map(str, violations))[:_MAX_VIOLATIONS_SHOWN]))
    try:
        json.dumps(arguments, ensure_ascii=False).encode()  # only to see that it can be encoded
        converted: JsonObject = _with_number_types(arguments, [schema], schema)
    except UnicodeEncodeError:
        raise ToolError("INVALID_ARGUMENTS", "the arguments hold half of a surrogate pair") from None
    except OverflowError:
        raise ToolError("INVALID_ARGUMENTS", "the arguments hold a number that is too large") from None
    except RecursionError:
        raise ToolError("INVALID_ARGUMENTS", "the arguments are nested too deeply") from None
    return converted


def _with_number_types(value: Json, schemas: list[Json], root: JsonObject) -> Json:
    """With 1.0 as an int where one of the value's `schemas` asks for an integer.

    Raises OverflowError for a huge integer where a float is asked for.
    """
    if isinstance(value, dict):
        branches = _branches(schemas, root)
        return {key: _with_number_types(item, _property_schemas(branches, key), root) for key, item in value.items()}
    if isinstance(value, list):
        branches = _branches(schemas, root)
        return [_with_number_types(item, _item_schemas(branches, index), root) for index, item in enumerate(value)]
    is_whole_float = isinstance(value, float) and value.is_integer()
    is_huge_integer = isinstance(value, int) and abs(value) > sys.float_info.max
    if not (is_whole_float or is_huge_integer):
        return value
    return int(value) if any(map(_wants_integer, _branches(schemas, root))) else float(value)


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


def _property_schemas(branches: list[JsonObject], key: str) -> list[Json]:
    return [branch.get("properties", {}).get(key, branch.get("additionalProperties")) for branch in branches]


def _item_schemas(branches: list[JsonObject], index: int) -> list[Json]:
    schemas = []
    for branch in branches:
        prefix = branch.get("prefixItems", ())
        schemas.append(prefix[index] if index < len(prefix) else branch.get("items"))
    return schemas


def _wants_integer(schema: JsonObject) -> bool:
    choices = schema.get("enum", [schema.get("const")])
    return "integer" in schema.get("type", ()) or any(type(choice) is int for choice in choices)
