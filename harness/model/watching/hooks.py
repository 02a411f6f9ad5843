"""Route a function's calls through a hook, wherever references to it are kept: in a table, a closure, a framework."""

import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial, wraps
from types import CodeType, FunctionType
from typing import Any

Hook = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]
"""Takes the original function and the arguments. It returns what that kind of function does, such as an awaitable."""

_PLACEHOLDER = "the hook"
_ON_THE_SAME_LINE = b"\xe8\x00"
"""An entry of a code object's table of locations: one instruction, no columns, and no lines further on."""
_Parameter = inspect.Parameter


@dataclass
class _Hooked:
    code: CodeType
    """The function's own."""
    hooks: tuple[Hook, ...] = ()
    """Several Models may watch one function, and end in any order. The last is the outermost."""


_hooked: dict[FunctionType, _Hooked] = {}
_lock = threading.RLock()


def hook_function(function: FunctionType, hook: Hook) -> Callable[[], None]:
    """Swap the function's code for a call to the hook, with the same signature. Returns the function that undoes it."""
    with _lock:
        if function not in _hooked:
            _hooked[function] = _Hooked(function.__code__)
            function.__code__ = _trampoline(function, _hooked[function])
        _hooked[function].hooks += (hook,)
    return partial(_undo, function, hook)


def _undo(function: FunctionType, hook: Hook) -> None:
    with _lock:
        hooked = _hooked[function]
        hooked.hooks = tuple(other for other in hooked.hooks if other is not hook)
        if not hooked.hooks:
            function.__code__ = _hooked.pop(function).code


def _trampoline(function: FunctionType, hooked: _Hooked) -> CodeType:
    code = hooked.code
    original = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    original.__kwdefaults__ = function.__kwdefaults__
    with suppress(NameError):  # from Python 3.14, an annotation is evaluated only now
        original.__annotations__ = function.__annotations__
    trampoline = _compiled(_trampoline_source(original))

    def enter(positional: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return _through(hooked.hooks, original, positional, keywords)

    return trampoline.replace(
        co_consts=tuple(enter if constant == _PLACEHOLDER else constant for constant in trampoline.co_consts),
        co_name=code.co_name,
        co_qualname=code.co_qualname,
        co_filename=code.co_filename,
        co_firstlineno=code.co_firstlineno,  # with the file's name, this is how `inspect.getsource` finds the function
    )


def _through(hooks: tuple[Hook, ...], original: FunctionType, positional: Any, keywords: Any) -> Any:
    if len(hooks) < 2:
        return hooks[0](original, positional, keywords) if hooks else original(*positional, **keywords)

    @wraps(original)
    def through_the_rest(*inner_positional: Any, **inner_keywords: Any) -> Any:
        return _through(hooks[:-1], original, inner_positional, inner_keywords)

    return hooks[-1](through_the_rest, positional, keywords)


@cache
def _compiled(source: str) -> CodeType:
    """All on one line, so that a traceback or a coverage report shows the tool's first line and none of its body.

    The lines are not set in a syntax tree: in CPython 3.11, `ast.parse` fails if a finalizer calls it meanwhile.
    """
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    code: CodeType = namespace["enclose"]().__code__
    instructions = len(code.co_code) // 2
    return code.replace(co_linetable=_ON_THE_SAME_LINE * instructions)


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
