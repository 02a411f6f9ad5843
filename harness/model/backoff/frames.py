"""What a stack frame shows: whose code it runs, and where in its source it stands."""

import ast
import linecache
import sys
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType

_LIBRARY_FOLDERS = ("site-packages", "dist-packages")
_PLUMBING = {*sys.stdlib_module_names, "_pytest", "pluggy", "xdist", "execnet", "anyio"}

LOOP_NODES = (ast.For, ast.AsyncFor, ast.While)


def stack_from(frame: FrameType | None) -> Iterator[FrameType]:
    """The innermost is first."""
    while frame:
        yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def package_of(frame: FrameType) -> str:
    return module_of(frame).partition(".")[0]


def is_plumbing(frame: FrameType) -> bool:
    """Whether it only runs other code. Of the harness, the executor and its loop are a part of the agent."""
    if package_of(frame) == "harness":
        return not module_of(frame).startswith("harness.runtime")
    return package_of(frame) in _PLUMBING


def is_library(frame: FrameType) -> bool:
    is_installed = any(folder in frame.f_code.co_filename for folder in _LIBRARY_FOLDERS)
    return is_installed or is_plumbing(frame) or package_of(frame) == "harness"


def nodes_at(frame: FrameType) -> tuple[ast.AST, ...]:
    """From the expression that the frame is in, out to its function. Empty where there is no source."""
    return _nodes_at(frame.f_code, frame.f_code.co_filename, frame.f_lasti)


def outwards(node: ast.AST) -> Iterator[ast.AST]:
    """A node of `nodes_at`'s tree, and those that hold it, out to its function."""
    yield node
    while not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Module):
        node = vars(node)["parent"]
        yield node


@lru_cache(maxsize=1024)
def _nodes_at(code: CodeType, filename: str, offset: int) -> tuple[ast.AST, ...]:
    _, line, _, column = next(islice(code.co_positions(), max(offset, 0) // 2, None))
    node = _nodes_by_end(filename).get((line, column))
    return tuple(outwards(node)) if node else ()


@lru_cache(maxsize=64)
def _nodes_by_end(filename: str) -> dict[tuple[int | None, int | None], ast.AST]:
    """Its calls, by the line and column at which each ends."""
    try:
        tree = ast.parse("".join(linecache.getlines(filename)))
    except (SyntaxError, ValueError):
        return {}
    calls: dict[tuple[int | None, int | None], ast.AST] = {}
    for node in ast.walk(tree):
        for child in ast.iter_child_nodes(node):
            vars(child)["parent"] = node
        if isinstance(node, ast.Call | ast.Await):
            calls[node.end_lineno, node.end_col_offset] = node
    return calls
