"""Read the tool objects of the anthropic SDK, LangChain, pydantic-ai and openai-agents, without importing those."""

import inspect
from collections.abc import Callable
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject

_FUNCTION_HOLDERS = ("func", "function", "coroutine", "__wrapped__")


def is_tool(value: Any) -> bool:
    return callable(value) or is_foreign_tool(value)


def is_foreign_tool(value: Any) -> bool:
    has_a_name = isinstance(getattr(value, "name", None), str)
    return has_a_name and _function_of(value) is not None and _schema_of(value) is not None


def unpacked(foreign: Any) -> tuple[Callable[..., Any], dict[str, Any]]:
    """Its function, and the options of `tool` that describe it as its framework does."""
    function, schema = _function_of(foreign), _schema_of(foreign)
    assert function is not None
    assert schema is not None
    for name, parameter in inspect.signature(function).parameters.items():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.default is parameter.empty and not is_variadic and name not in schema.get("properties", {}):
            raise UsageError(
                f"tool {foreign.name}: only its framework can supply {name!r}; give a function that supplies it"
            )
    return function, {
        "name": foreign.name,
        "description": getattr(foreign, "description", None) or "",
        "parameters": schema,
        "needs_consent": any(getattr(foreign, flag, False) for flag in ("needs_approval", "requires_approval")),
    }


def _function_of(value: Any) -> Callable[..., Any] | None:
    return next(filter(callable, (getattr(value, name, None) for name in _FUNCTION_HOLDERS)), None)


def _schema_of(value: Any) -> JsonObject | None:
    langchain_schema: Any = getattr(value, "tool_call_schema", None)
    if hasattr(langchain_schema, "model_json_schema"):
        langchain_schema = langchain_schema.model_json_schema()
    schemas = [
        langchain_schema,
        getattr(value, "input_schema", None),
        getattr(value, "params_json_schema", None),
        getattr(getattr(value, "function_schema", None), "json_schema", None),
    ]
    return next((schema for schema in schemas if isinstance(schema, dict)), None)
