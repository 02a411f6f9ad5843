"""`@tool`: a function, with the schema that a model sees and the policy that an executor follows."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypedDict, TypeVar, Unpack, overload

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.schemas import validator_for
from harness.base.text import unknown
from harness.runtime.allowlists import AllowListOption, AllowLists
from harness.runtime.arguments import valid_arguments
from harness.runtime.foreign_tools import is_foreign_tool, unpacked

DEFAULT_RETRIES = 2

P = ParamSpec("P")
R = TypeVar("R")


class ToolOptions(TypedDict, total=False):
    """The keyword arguments of `tool`, which describes them."""

    name: str
    description: str
    parameters: JsonObject
    side_effects: bool
    idempotent: bool
    needs_consent: bool
    retries: int
    timeout: float
    idempotency_key: str
    paths: AllowListOption
    urls: AllowListOption


class Tool(Generic[P, R]):
    """What `@tool` makes of a function. Calling it calls the function with no checks, which an Executor adds.

    Attributes:
        function: the function itself.
        name, description, parameters: what the model sees. `parameters` is a JSON Schema.
        side_effects, idempotent, needs_consent, retries, timeout, idempotency_key: the options of `tool`, with their
            defaults filled in.
    """

    def __init__(self, function: Callable[P, R], /, **options: Unpack[ToolOptions]) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.name: str = options.get("name") or getattr(function, "__name__", "")
        self.needs_consent = options.get("needs_consent", False)
        self.side_effects = options.get("side_effects", self.needs_consent)
        self.idempotent = options.get("idempotent", False)
        self.retries = options.get("retries", DEFAULT_RETRIES if self._is_repeatable else 0)
        self.timeout = options.get("timeout")
        self.idempotency_key = options.get("idempotency_key")
        try:
            self._read_function(options)
            self._check_options(options)
        except (TypeError, ValueError) as error:
            raise UsageError(f"tool {self.name or function}: {error}") from None

    @property
    def _is_repeatable(self) -> bool:
        """Whether running it again does no harm."""
        return self.idempotent or not self.side_effects

    @property
    def definition(self) -> JsonObject:
        """The tool's definition, as an entry for `tools=` in Chat Completions."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}

    def _keywords_from(self, text: str) -> dict[str, Any]:
        """The function's keyword arguments, from a model's text. Raises ToolError where they must be refused."""
        arguments = valid_arguments(text, self._validator, self.parameters)
        return self._signature.convert(self._allow_lists.enforce(arguments))

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<tool {self.name}>"

    def _read_function(self, options: ToolOptions) -> None:
        import docstring_parser

        from harness.runtime.signatures import Signature

        documented = getattr(self.function, "func", self.function)  # a partial keeps its function in `func`
        docstring = docstring_parser.parse(inspect.getdoc(documented) or "")
        self.description = options.get("description", (docstring.description or "").strip())
        self._signature = Signature(self.function)
        descriptions = {parameter.arg_name: parameter.description for parameter in docstring.params}
        self.parameters = options["parameters"] if "parameters" in options else self._signature.schema(descriptions)
        if not isinstance(self.parameters, dict):
            raise TypeError("parameters must be a JSON Schema, as a dict")
        self._validator = validator_for(self.parameters)
        self._allow_lists = AllowLists.of(options.get("paths", {}), options.get("urls", {}))

    def _check_options(self, options: ToolOptions) -> None:
        for option in options:
            if option not in ToolOptions.__optional_keys__:
                raise TypeError(unknown("option", option, ToolOptions.__optional_keys__))
        if not self.name:
            raise TypeError("it has no name; pass name=")
        known = self.parameters.get("properties", {})
        for argument in (*self._allow_lists.folders, *self._allow_lists.urls, self.idempotency_key):
            if argument is not None and argument not in known:
                raise ValueError(unknown("argument", argument, known))
        if not isinstance(self.retries, int) or self.retries < 0:
            raise ValueError(f"retries must be a whole number from 0, not {self.retries!r}")
        if self.retries and not self._is_repeatable:
            raise ValueError("a retry could repeat its side effect; declare idempotent=True if that does no harm")
        if self.timeout is not None and not self.timeout > 0:
            raise ValueError(f"timeout must be above 0 seconds, not {self.timeout!r}")


def refuse_without_instance(value: Any) -> None:
    """A class, or a method that was taken from one, would pass for a tool with the wrong parameters."""
    is_in_a_class = inspect.isfunction(value) and "." in value.__qualname__.rpartition("<locals>.")[2]
    is_unbound = is_in_a_class and list(inspect.signature(value).parameters)[:1] == ["self"]
    if is_unbound or inspect.isclass(value):
        raise UsageError(
            f"{value.__qualname__} needs an instance: make one in a module, and give a list of its methods, "
            "such as TOOLS = [shop.get_order, shop.refund]"
        )


@overload
def tool(function: Callable[P, R], /, **options: Unpack[ToolOptions]) -> Tool[P, R]: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Make a sync or async function a tool, as `@tool` or `@tool(...)`.

    Args:
        name, description, parameters: what the model sees. By default they come from the function's name, its
            docstring and its annotations.
        side_effects: it changes something, so it is neither retried nor fuzzed.
        idempotent: running it twice does no harm, so it may be retried in spite of its side effects.
        needs_consent: an Executor holds each call as pending until `confirm`. Implies `side_effects`.
        retries: how often a transient error is retried; 2 by default.
        timeout: seconds for one attempt, in place of the Executor's.
        idempotency_key: the argument whose value names an operation that must run only once.
        paths, urls: for each named argument, the folders or URL prefixes that it must stay within.
    """
    if function is None:
        return lambda function: Tool(function, **options)
    if is_foreign_tool(function):
        function, described = unpacked(function)
        described.update(options)
        return Tool(function, **described)
    if not callable(function):
        raise UsageError(f"a tool must be a function, not {function!r}; to name one, write @tool(name=...)")
    return Tool(function, **options)
