"""Read a function's annotations: as a JSON Schema for the model, and as conversions for the arguments."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, get_args, get_origin

from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from harness.base.jsonvalues import JsonObject, format_path
from harness.runtime.receipts import ToolError


class Signature:
    """Raises TypeError for a function that cannot be called with named arguments."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._named: dict[str, inspect.Parameter] = {}
        self._takes_any_name = False
        self._adapters: dict[str, TypeAdapter[Any]] = {}
        for parameter in _parameters_of(function):
            if parameter.kind is parameter.POSITIONAL_ONLY:
                raise TypeError(f"{parameter.name!r} is positional-only, but a model passes arguments by name")
            if parameter.kind is parameter.VAR_KEYWORD:
                self._takes_any_name = True
            elif parameter.kind is not parameter.VAR_POSITIONAL:
                self._named[parameter.name] = parameter
                with suppress(PydanticUserError):  # under a given schema, such a value stays as JSON gave it
                    if not isinstance(parameter.annotation, str):
                        self._adapters[parameter.name] = TypeAdapter(_annotation(parameter))

    def schema(self, descriptions: Mapping[str, str | None]) -> JsonObject:
        # Fields are numbered, and named by alias, because pydantic reserves names such as `schema` and `_id`.
        fields: dict[str, Any] = {}
        for number, (name, parameter) in enumerate(self._named.items()):
            if name not in self._adapters:
                raise TypeError(f"{name}: no JSON Schema follows from {parameter.annotation!r}; pass parameters=")
            annotation: Any = Annotated[_annotation(parameter), Field(alias=name)]
            # A Field(...) that is given as the default is in the annotation by now, with its own default.
            default = parameter.default
            has_plain_default = not (default is parameter.empty or default is ... or isinstance(default, FieldInfo))
            fields[f"field_{number}"] = (annotation, default) if has_plain_default else annotation
        config = ConfigDict(extra="allow" if self._takes_any_name else "forbid")
        model = create_model("Arguments", __config__=config, **fields)
        schema: JsonObject = model.model_json_schema(schema_generator=_WithoutTitles)
        for name, parameter in self._named.items():
            if description := _annotated_text(parameter) or descriptions.get(name):
                schema["properties"][name].setdefault("description", description)
        return schema

    def convert(self, arguments: JsonObject) -> dict[str, Any]:
        """Keyword arguments of the annotated types. One that the schema allows and the function lacks is dropped."""
        converted = {
            name: self._converted(name, value)
            for name, value in arguments.items()
            if name in self._named or self._takes_any_name
        }
        for name, parameter in self._named.items():
            if name not in converted and isinstance(parameter.default, FieldInfo):
                converted[name] = parameter.default.get_default(call_default_factory=True)
        return converted

    def _converted(self, name: str, value: Any) -> Any:
        if name not in self._adapters:
            return value
        try:
            return self._adapters[name].validate_json(json.dumps(value))
        except ValidationError as error:
            problems = [f"{format_path((name, *each['loc']))}: {each['msg']}" for each in error.errors()[:5]]
            raise ToolError("INVALID_ARGUMENTS", "; ".join(problems)) from None


def _parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """With annotations evaluated one by one, so that a name imported only for type checkers affects only its own."""
    target = inspect.unwrap(getattr(function, "func", function))  # a partial keeps its function in `func`
    names = getattr(target, "__globals__", None) or vars(inspect.getmodule(target) or inspect)
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        with suppress(NameError):
            if isinstance(parameter.annotation, str):
                parameter = parameter.replace(annotation=eval(parameter.annotation, names))
        parameters.append(parameter)
    return parameters


def _annotation(parameter: inspect.Parameter) -> Any:
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    return Annotated[annotation, parameter.default] if isinstance(parameter.default, FieldInfo) else annotation


def _annotated_text(parameter: inspect.Parameter) -> str | None:
    """The text in `Annotated[int, "how many"]`."""
    notes = get_args(parameter.annotation)[1:] if get_origin(parameter.annotation) is Annotated else ()
    return next((note for note in notes if isinstance(note, str)), None)


class _WithoutTitles(GenerateJsonSchema):
    """Titles repeat the names and cost tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def generate(self, schema: Any, mode: Any = "validation") -> JsonObject:
        generated = super().generate(schema, mode)
        for definition in (generated, *generated.get("$defs", {}).values()):
            definition.pop("title", None)
        return generated
