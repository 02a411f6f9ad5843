"""`harness.fuzz`: the whole run as one line of a test."""

import inspect
import json
import os
from collections.abc import Iterable, Mapping
from types import FrameType
from typing import Any

from harness.base.errors import UsageError
from harness.checks.findings import CheckFailed, errors_in
from harness.fuzzing.regression import Recipe
from harness.fuzzing.results import FuzzRun
from harness.fuzzing.run import FuzzPlan, run_fuzz
from harness.fuzzing.targets import open_target
from harness.fuzzing.targets.server import ToolServer
from harness.settings import load_settings


def fuzz(
    target: Any,
    *,
    tools: Any = None,
    only: str | Iterable[str] = (),
    seed: int = 0,
    examples: int = 100,
    timeout: float | None = None,
    allow_side_effects: bool = False,
    arguments: str | Mapping[str, Any] | None = None,
    rules: Mapping[str, str] | None = None,
    contract: Any = None,
) -> FuzzRun:
    """Fuzz the argument validation of tools, which really run. Raises CheckFailed if any finding is an error.

    Args:
        target: an Executor, a tool or a list of them, a server from `mcp_server` or `openapi_server`, or a dispatcher
            `f(name, arguments_text)`, sync or async.
        tools: a dispatcher's tool definitions: a list, or the path of a file.
        only: the names of the tools to fuzz.
        seed: the same seed gives the same run.
        examples: random valid examples for each tool, after the systematic ones. Each is also sent with one fault.
        timeout: seconds for one call; by default 10, or the server's own.
        allow_side_effects: also run the tools that are not known to be harmless.
        arguments: send just these to the one tool in `only`, as a regression test does.
        rules, contract: as in the settings, for this run.
    """
    __tracebackhide__ = True
    overrides = {"rules": rules and dict(rules), "contract": contract}
    settings = load_settings().updated({key: value for key, value in overrides.items() if value}, "harness.fuzz")
    names = [only] if isinstance(only, str) else list(only)
    if arguments is not None and len(names) != 1:
        raise UsageError("arguments= goes with the name of one tool in only=")
    text = arguments if arguments is None or isinstance(arguments, str) else json.dumps(dict(arguments))
    plan = FuzzPlan(seed, examples, names, allow_side_effects, text)
    frame = inspect.currentframe()
    options = {"contract": contract, "timeout": timeout}
    recipe = _recipe(target, tools, options, frame and frame.f_back)
    with open_target(target, tools, timeout, settings) as opened:
        run = run_fuzz(opened, plan, settings, recipe)
    if errors_in(run.findings):
        failure = CheckFailed(run.findings)
        tests = [found.details["regression_test"] for found in run.findings if "regression_test" in found.details]
        failure.add_note("\n\n".join(["", run.summary(), *tests]).removeprefix("\n"))
        raise failure
    if not run.tools:
        raise UsageError(run.summary())
    return run


def _recipe(target: Any, tools: Any, options: dict[str, Any], caller: FrameType | None) -> Recipe:
    """Name things as the calling test does, so that a regression test can be pasted beside it."""
    parameters = caller.f_code.co_varnames[: caller.f_code.co_argcount] if caller else ()
    known = {**caller.f_globals, **{name: caller.f_locals.get(name) for name in parameters}} if caller else {}
    fixtures = []

    def name_of(value: Any, otherwise: str) -> str:
        name = next((name for name, other in known.items() if other is value), None)
        fixtures.extend([name] if name in parameters else [])
        if name is None and isinstance(value, list | tuple) and all(map(callable, value)):
            return f"[{', '.join(name_of(item, getattr(item, '__name__', 'tool')) for item in value)}]"
        modules = ((alias, vars(module)) for alias, module in known.items() if inspect.ismodule(module))
        inside = (f"{alias}.{key}" for alias, held in modules for key, other in held.items() if other is value)
        return name or next(inside, otherwise)

    words = [f"{key}={value!r}" for key, value in options.items() if value is not None]
    if tools is not None:
        given = repr(os.fspath(tools)) if isinstance(tools, str | os.PathLike) else name_of(tools, "tools")
        words.insert(0, f"tools={given}")
    expression = name_of(target, "")
    setup = f"with {target.source} as target:" if isinstance(target, ToolServer) and not expression else ""
    return Recipe(expression or "target", tuple(words), setup, tuple(fixtures))
