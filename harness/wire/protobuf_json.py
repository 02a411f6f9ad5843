"""Google's APIs take each key in two spellings, and their SDKs mix both."""

import re
from functools import lru_cache

from harness.base.jsonvalues import Json, JsonObject


def fields_of(value: Json) -> JsonObject:
    """An object's own fields with their keys in camel case, less the null ones. The values are left as they are."""
    if not isinstance(value, dict):
        return {}
    if _are_camel_case(*value) and None not in value.values():
        return value.copy()
    return {_camel_case(key): item for key, item in value.items() if item is not None}


def repeated(value: Json) -> list[JsonObject]:
    """The objects of a list. One object may stand for a list of one."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


@lru_cache(maxsize=1024)
def _are_camel_case(*keys: str) -> bool:
    return all(_camel_case(key) == key for key in keys)


@lru_cache(maxsize=1024)
def _camel_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])_([a-z])", lambda found: found[1].upper(), str(key))
