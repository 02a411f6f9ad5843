"""Whether a reading of the clock could change what the code does next."""

import ast
import re
import time
from datetime import date
from enum import IntEnum
from types import FrameType
from typing import Any

from harness.model.backoff.frames import is_library, module_of, nodes_at, outwards, package_of

_CLOCKS = {"time", "monotonic", "perf_counter", "clock_gettime", "now", "utcnow", "today"}
_PASS_IT_ON = {"time", "current_time", "now", "utcnow"}
_KEEPS_TIME = re.compile(r"breaker|circuit")
_READ_ON_EVERY_TRY = {"tenacity", "backoff", "harness", "langgraph", "openai", "anthropic"}
_OUTPUT = re.compile(r"print|debug|info|warn(ing)?|error|exception|critical|log\w*")
_CONVERSIONS = {"round", "int", "float", "abs", "str"}


class ClockUse(IntEnum):
    SHOWN = 0
    """It is only logged or put in a text."""
    KEPT = 1
    """It is stored, or handed to other code."""
    COMPARED = 2
    """It is held against something, or returned to code that may do so."""


def is_clock(function: Any) -> bool:
    if getattr(function, "__name__", "").removesuffix("_ns") not in _CLOCKS:
        return False
    owner = getattr(function, "__self__", None)
    return owner is time or (isinstance(owner, type) and issubclass(owner, date))


def reader_behind(frame: FrameType) -> FrameType:
    """Past a library's own clock, such as `loop.time`."""
    while is_library(frame) and frame.f_code.co_name in _PASS_IT_ON and frame.f_back:
        frame = frame.f_back
    return frame


def use_of_reading(frame: FrameType, sleeping_package: str) -> ClockUse:
    """Libraries time all sorts of things, so they count only if they back off themselves, or are circuit breakers."""
    backs_off = package_of(frame) == sleeping_package and sleeping_package not in _READ_ON_EVERY_TRY
    if is_library(frame) and not (backs_off or _KEEPS_TIME.search(module_of(frame))):
        return ClockUse.SHOWN
    nodes = nodes_at(frame)
    return _use_of(nodes[0], frozenset()) if nodes else ClockUse.KEPT


def _use_of(value: ast.AST, followed: frozenset[str]) -> ClockUse:
    """Follow the value through arithmetic and local variables."""
    _, holder, *around = outwards(value)
    match holder:
        case ast.FormattedValue() | ast.Dict():
            return ClockUse.SHOWN
        case ast.Compare() | ast.Return() | ast.Lambda():
            return ClockUse.KEPT if any(isinstance(node, ast.Assert) for node in around) else ClockUse.COMPARED
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if _OUTPUT.fullmatch(name):
            return ClockUse.SHOWN
        case ast.Call(func=ast.Name(id="min" | "max")):
            return ClockUse.COMPARED
        case ast.Call(func=function) if function is value or getattr(function, "id", "") in _CONVERSIONS:
            return _use_of(holder, followed)
        case ast.BinOp() | ast.UnaryOp() | ast.Attribute() | ast.keyword():
            return _use_of(holder, followed)
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return _use_of_variable(name, around[-1], followed)
        case ast.NamedExpr(target=ast.Name(id=name)):
            return max(_use_of(holder, followed), _use_of_variable(name, around[-1], followed))
    return ClockUse.KEPT


def _use_of_variable(name: str, function: ast.AST, followed: frozenset[str]) -> ClockUse:
    if name in followed:
        return ClockUse.SHOWN
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == name]
    uses = [_use_of(node, followed | {name}) for node in names if isinstance(node.ctx, ast.Load)]
    return max(uses, default=ClockUse.KEPT)
