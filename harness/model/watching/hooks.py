"""Route a function's calls through a hook, wherever references to it are kept: in a table, a closure, a framework."""

import ast
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import CodeType, FunctionType
from typing import Any

Hook = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
"""Takes the original function and the arguments. It returns what that kind of function does, such as an awaitable."""

_PLACEHOLDER = "the hook"
_Parameter = inspect.Parameter


@dataclass
class _Layer:
    replaced: CodeType
    is_undone: bool = False


_layers_of: dict[FunctionType, list[_Layer]] = {}


def hook_function(function: FunctionType, hook: Hook) -> Callable[[], None]:
    """Swap the function's code for a call to the hook, with the same signature. Returns the function that undoes it."""
    code = function.__code__
    original = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    original.__kwdefaults__ = function.__kwdefaults__
    with suppress(NameError):  # from Python 3.14, an annotation is evaluated only now
        original.__annotations__ = function.__annotations__
    namespace: dict[str, Any] = {}
    exec(compile(_on_one_line(_trampoline_source(original)), code.co_filename, "exec"), namespace)
    trampoline = namespace["enclose"]().__code__

    layer = _Layer(code)

    def enter(positional: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return original(*positional, **keywords) if layer.is_undone else hook(original, positional, keywords)

    constants = tuple(enter if constant == _PLACEHOLDER else constant for constant in trampoline.co_consts)
    function.__code__ = trampoline.replace(
        co_consts=constants,
        co_name=code.co_name,
        co_qualname=code.co_qualname,
        co_firstlineno=code.co_firstlineno,  # with the file's name, this is how `inspect.getsource` finds the function
    )
    _layers_of.setdefault(function, []).append(layer)
    return partial(_undo, function, layer)


def _undo(function: FunctionType, layer: _Layer) -> None:
    """Two Models may watch one function and end in any order. A hook under another only passes calls on."""
    layer.is_undone = True
    layers = _layers_of[function]
    while layers and layers[-1].is_undone:
        function.__code__ = layers.pop().replaced
    if not layers:
        del _layers_of[function]


def _on_one_line(source: str) -> ast.Module:
    """So that a traceback or a coverage report shows the line that defines the tool, and none of its body."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        vars(node).update(lineno=1, end_lineno=1, col_offset=0, end_col_offset=0)
    return tree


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
    hooked = f"{_PLACEHOLDER!r}.__call__(({positional}), {{{keywords}}})"
    if inspect.isasyncgenfunction(function):
        define, body = "async def", f"async for item in {hooked}: yield item"
    elif inspect.iscoroutinefunction(function):
        define, body = "async def", f"return await {hooked}"
    elif inspect.isgeneratorfunction(function):
        define, body = "def", f"return (yield from {hooked})"
    else:
        define, body = "def", f"return {hooked}"
    return (
        f"def enclose({', '.join(f'{cell}=None' for cell in cells)}):\n"
        f"    {define} watched{inspect.Signature(parameters)}:\n"
        f"        if False: [{', '.join(cells)}]\n"
        f"        {body}\n"
        f"    return watched"
    )
