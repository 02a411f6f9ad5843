"""Whatever a dispatcher returned, as the text that its agent would send to the model."""

import dataclasses
import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from typing import Any

from harness.base.jsonvalues import Json
from harness.runtime import Receipt

_CONVERTERS = ("to_dict", "as_dict", "asdict", "_asdict")
_CONVERTERS_UNLESS_A_MODEL = ("dict", "to_json")
"""Pydantic has deprecated the first, and LangChain's models use the second for a layout of their own."""
_MAX_NESTED_OBJECTS = 3
"""An object may lead to a connection, and from there to the whole program."""


def result_text(returned: Any) -> str:
    """Raises whatever the object's own `to_dict` raises, and RecursionError for a list or dict that holds itself."""
    if isinstance(returned, Receipt):
        return returned.to_json()
    if isinstance(returned, BaseException):
        returned = {"error": returned}
    value = _as_json(returned, depth=0)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, skipkeys=True)


def _as_json(value: Any, depth: int) -> Json:
    """`depth` is the number of objects around the value."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name  # the number of `auto()` says nothing
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, Mapping):
        return {key: _as_json(item, depth) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset) and not hasattr(value, "_asdict"):
        return [_as_json(item, depth) for item in value]
    if depth >= _MAX_NESTED_OBJECTS:
        return type(value).__name__
    return _as_json(_content_of(value, with_properties=depth == 0), depth + 1)


def _content_of(value: Any, *, with_properties: bool) -> Any:
    from pydantic import BaseModel
    from pydantic_core import to_jsonable_python

    for name in _CONVERTERS if isinstance(value, BaseModel) else _CONVERTERS + _CONVERTERS_UNLESS_A_MODEL:
        if callable(getattr(type(value), name, None)):
            return getattr(value, name)()
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return fields | _attributes_of(value, with_properties=with_properties)
    with suppress(ValueError):  # it knows models, dates, decimals, paths and generators
        return to_jsonable_python(value)
    if attributes := _attributes_of(value, with_properties=with_properties):
        return attributes
    text = str(value)
    return type(value).__name__ if text == object.__repr__(value) else text  # an address differs on every call


def _attributes_of(value: Any, *, with_properties: bool) -> dict[str, Any]:
    """The public ones. Only the result's own properties are read, since those of a record may query a database."""
    attributes = {}
    own = getattr(value, "__dict__", {})
    for name in dir(value):
        is_stored = name in own or inspect.ismemberdescriptor(getattr(type(value), name, None))
        if name.startswith("_") or name.isupper() or not (is_stored or with_properties):
            continue
        with suppress(Exception):  # such as the `value` of a result that holds an error
            if not callable(attribute := getattr(value, name)):
                attributes[name] = attribute
    return attributes
