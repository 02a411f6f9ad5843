"""A JSON copy of any Python value, taken without changing it: no iterator is advanced, and no property is read."""

import dataclasses
from collections import deque
from collections.abc import Iterable
from enum import Enum
from types import SimpleNamespace
from typing import Any

from harness.base.jsonvalues import Json

_MOST_VALUES = 200_000
_MAX_DEPTH = 40


class Opaque(str):
    """Stands for a value that has no JSON form, such as a connection or a generator. Its text is the type's name."""


def snapshot(value: Any) -> Json:
    remaining = _MOST_VALUES
    ancestors: set[int] = set()

    def copied(value: Any) -> Json:
        nonlocal remaining
        remaining -= 1
        if value is None or type(value) in (str, int, float, bool):
            return value
        if remaining < 0 or id(value) in ancestors or len(ancestors) > _MAX_DEPTH:
            return Opaque(type(value).__name__)
        ancestors.add(id(value))
        try:
            if isinstance(value, Enum):
                return copied(value.value)
            if (fields := _fields_of(value)) is not None:
                return {str(copied(key)): copied(item) for key, item in list(fields.items())}
            if isinstance(value, list | tuple | set | frozenset | deque):
                return [copied(item) for item in list(value)]
            return _scalar(value)
        except Exception:  # any object may come here, and the tool must run all the same
            return Opaque(type(value).__name__)
        finally:
            ancestors.discard(id(value))

    return copied(value)


def has_opaque(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_opaque, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Opaque)


def _fields_of(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, dict):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_fields"):  # pydantic's own dump would use up a field that is an iterator
        return {**vars(value), **(value.model_extra or {})}
    return vars(value) if isinstance(value, SimpleNamespace) else None


def _scalar(value: Any) -> Json:
    """A date, a Decimal, a path, a UUID and the like, as text."""
    from pydantic_core import to_jsonable_python

    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return Opaque(type(value).__name__)
    return to_jsonable_python(value)
