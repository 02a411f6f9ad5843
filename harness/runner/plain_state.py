"""A copy of a state as plain data, so that two states compare by what they hold, and a difference has a path."""

import dataclasses
import inspect
import math
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from datetime import date, time
from enum import Enum
from typing import Any

import msgspec

from harness.base.snapshots import Opaque

_CYCLE = "(an object that holds this one)"


def plain_state(state: Any) -> Any:
    """Objects become mappings of their fields. What is equal only to itself, such as a connection, becomes Opaque."""
    with suppress(Exception):  # it is no JSON, or holds an object whose `==` raises
        as_json = msgspec.json.decode(msgspec.json.encode(state))
        if as_json == state:  # a state may be a whole database, and this copy is ten times as fast
            return as_json
    return _plain_copy(state)


def _plain_copy(state: Any) -> Any:
    copies: dict[int, tuple[Any, Any]] = {}  # with each original, so that its id is not used again

    def copied(value: Any) -> Any:
        if isinstance(value, float) and math.isnan(value):
            return "NaN"  # which is not equal to itself
        if value is None or type(value) in (str, int, float, bool):
            return value
        if id(value) not in copies:
            copies[id(value)] = value, _CYCLE
            copies[id(value)] = value, converted(value)
        return copies[id(value)][1]

    def converted(value: Any) -> Any:
        if type(value) is dict:
            return {key if type(key) is str else str(copied(key)): copied(item) for key, item in value.items()}
        if type(value) is list:
            return [copied(item) for item in value]
        if isinstance(value, Enum):
            return copied(value.value)
        if inspect.isroutine(value) or inspect.isclass(value):
            return value.__qualname__
        if isinstance(value, date | time):
            return value.isoformat()
        if isinstance(value, list | tuple):
            return [copied(item) for item in value]
        if (fields := _fields_of(value)) is not None:
            return {str(copied(key)): copied(item) for key, item in fields.items()}
        return Opaque(type(value).__name__) if _is_equal_only_to_itself(value) else deepcopy(value)

    return copied(state)


def _fields_of(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.compare}
    if hasattr(type(value), "model_fields"):
        return dict(value)
    if _is_equal_only_to_itself(value) and getattr(value, "__dict__", None):
        return dict(vars(value))
    return None


def _is_equal_only_to_itself(value: Any) -> bool:
    return not any("__eq__" in vars(kind) for kind in type(value).__mro__[:-1])
