"""Route a function's calls through a hook, wherever references to it are kept: in a table, a closure, a framework."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

Hook = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
"""Takes the original function and the arguments. For an async function it returns an awaitable."""

_PLACEHOLDER = "the hook"
_Parameter = inspect.Parameter


def hook_function(function: FunctionType, hook: Hook) -> Callable[[], None]:
    """Swap the function's code for a call to the hook, with the same signature. Returns the function that undoes it."""
    code = function.__code__
    original = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    original.__kwdefaults__ = function.__kwdefaults__
    with suppress(NameError):  # from Python 3.14, an annotation is evaluated only now
        original.__annotations__ = function.__annotations__
    namespace: dict[str, Any] = {}
    exec(_trampoline_source(original), namespace)
    trampoline = namespace["enclose"]().__code__

    def enter(*arguments: Any) -> Any:
        return hook(original, *arguments)

    constants = tuple(enter if constant == _PLACEHOLDER else constant for constant in trampoline.co_consts)
    function.__code__ = trampoline.replace(co_consts=constants, co_name=code.co_name, co_qualname=code.co_qualname)
    return lambda: setattr(function, "__code__", code)


def _trampoline_source(function: FunctionType) -> str:
    """New code must have as many free variables as the function has cells. Its defaults stay on the function."""
    parameters = [
        parameter.replace(default=_Parameter.empty, annotation=_Parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
    ]
    positional, keywords = "", ""
    for parameter in parameters:
        if parameter.kind is _Parameter.KEYWORD_ONLY:
            keywords += f"'{parameter}': {parameter}, "
        elif parameter.kind is _Parameter.VAR_KEYWORD:
            keywords += f"{parameter}, "
        else:
            positional += f"{parameter}, "
    cells = [f"_cell{index}" for index in range(len(function.__code__.co_freevars))]
    define, wait = ("async def", "await") if inspect.iscoroutinefunction(function) else ("def", "")
    return (
        f"def enclose({', '.join(f'{cell}=None' for cell in cells)}):\n"
        f"    {define} watched{inspect.Signature(parameters)}:\n"
        f"        if False: [{', '.join(cells)}]\n"
        f"        return {wait} {_PLACEHOLDER!r}.__call__(({positional}), {{{keywords}}})\n"
        f"    return watched"
    )
