"""A shortcut past jsonschema, which costs more than all the rules together on a log of valid calls.

The shortcut only ever says "surely valid". Any doubt, and any keyword that it does not know, is left to jsonschema.
"""

from collections.abc import Callable

from harness.base.jsonvalues import Json, JsonObject

Test = Callable[[Json], bool]

_TYPES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
    "array": (list,),
    "object": (dict,),
}
_ANNOTATIONS = {"title", "description", "default", "examples", "deprecated", "$comment", "$defs", "definitions"}
_KNOWN = {"type", "enum", "properties", "required", "additionalProperties", "items", "anyOf", *_ANNOTATIONS}
_BOUNDS = {"minimum", "maximum"}


def surely_valid(schema: Json) -> Test:
    """For a schema of draft 4 or later that is itself valid."""
    if not isinstance(schema, dict) or not schema.keys() <= _KNOWN | _BOUNDS:
        return lambda _: schema is True
    names = schema.get("type", list(_TYPES))
    types = {kind for name in ([names] if isinstance(names, str) else names) for kind in _TYPES[name]}
    tests = _tests(schema)

    def test(value: Json) -> bool:
        if type(value) not in types:
            return False
        for passes in tests:  # noqa: SIM110 (twice as fast as `all`)
            if not passes(value):
                return False
        return True

    return test


def _tests(schema: JsonObject) -> list[Test]:
    tests: list[Test] = []
    if "enum" in schema:
        words = {choice for choice in schema["enum"] if isinstance(choice, str)}
        tests.append(lambda value: type(value) is str and value in words)
    if schema.keys() & _BOUNDS:
        low, high = schema.get("minimum", float("-inf")), schema.get("maximum", float("inf"))
        tests.append(lambda value: type(value) not in (int, float) or low <= value <= high)
    if "items" in schema:
        item = surely_valid(schema["items"])
        tests.append(lambda value: type(value) is not list or all(map(item, value)))
    if "anyOf" in schema:
        branches = list(map(surely_valid, schema["anyOf"]))
        tests.append(lambda value: any(branch(value) for branch in branches))
    if schema.keys() & {"properties", "required", "additionalProperties"}:
        tests.append(_object_test(schema))
    return tests


def _object_test(schema: JsonObject) -> Test:
    required = set(schema.get("required", ()))
    properties = {name: surely_valid(subschema) for name, subschema in schema.get("properties", {}).items()}
    other = surely_valid(schema.get("additionalProperties", True))

    def test(value: Json) -> bool:
        if type(value) is not dict:
            return True
        for name, field in value.items():
            if not properties.get(name, other)(field):
                return False
        return value.keys() >= required

    return test
