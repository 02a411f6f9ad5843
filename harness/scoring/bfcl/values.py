"""How BFCL judges one argument against its list of allowed values. Comparisons are Python's, so true equals 1."""

import re

from harness.base.jsonvalues import Json, JsonObject

OPTIONAL = ""
"""Among the allowed values, it means that the argument may be left out. It also counts as a value."""

_TYPES = {
    "string": str,
    "any": str,
    "integer": int,
    "float": float,
    "boolean": bool,
    "array": list,
    "tuple": list,
    "dict": dict,
}
_IGNORED = re.compile(r"[ ,./\-_*^]")


def has_right_type(value: Json, declared: JsonObject, allowed: list[Json]) -> bool:
    kind, item_kind = _kinds(declared)
    found = float if kind is float and type(value) is int else type(value)
    if found is not kind:
        return found is _answer_type(allowed)
    if item_kind is None:
        return True
    for option in allowed:
        if not isinstance(option, list) or all(type(item) in (item_kind, _answer_type(option)) for item in value):
            return True
    return False


def is_allowed(value: Json, declared: JsonObject, allowed: list[Json]) -> bool:
    """For a value that `has_right_type`."""
    kind, item_kind = _kinds(declared)
    if _answer_type(allowed) not in (None, kind):  # BFCL takes the answer for a variable's name, and compares exactly
        return value in allowed
    if kind is dict:
        return any(_dict_fits(value, option) for option in allowed)
    if kind is not list:
        return _standardised(value) in map(_standardised, allowed)
    options = [option for option in allowed if isinstance(option, list | str) and len(option) == len(value)]
    if item_kind is dict:
        return any(all(map(_dict_fits, value, option)) for option in options)
    return any([*map(_standardised, value)] == [*map(_standardised, option)] for option in options)


def _kinds(declared: JsonObject) -> tuple[type | None, type | None]:
    """The Python type of the parameter and, for a list, that of its items."""
    kind = _TYPES.get(str(declared.get("type")))
    items = declared.get("items")
    if kind is list and isinstance(items, dict):
        return kind, _TYPES.get(str(items.get("type")))
    return kind, None


def _answer_type(allowed: list[Json]) -> type | None:
    return next((type(option) for option in allowed if option != OPTIONAL), None)


def _standardised(value: Json) -> Json:
    return _IGNORED.sub("", value).lower().replace("'", '"') if isinstance(value, str) else value


def _dict_fits(value: Json, option: Json) -> bool:
    if not isinstance(value, dict) or not isinstance(option, dict) or not value.keys() <= option.keys():
        return False
    for key, allowed in option.items():
        if not isinstance(allowed, list):
            return False
        if key in value and _standardised(value[key]) not in map(_standardised, allowed):
            return False
        if key not in value and OPTIONAL not in allowed:
            return False
    return True
