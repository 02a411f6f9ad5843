"""`harness.fuzz`: the whole run as one line of a test."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harness.base.errors import UsageError
from harness.checks.findings import CheckFailed, errors_in
from harness.fuzzing.calls.backend import HookFunction, checked_hooks
from harness.fuzzing.calls.call import calls_from_json
from harness.fuzzing.findings.regression import TargetCode
from harness.fuzzing.results import FuzzRun
from harness.fuzzing.run import FuzzPlan, run_fuzz
from harness.fuzzing.targets import open_target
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
    known_calls: Any = None,
    sequences: bool = False,
    reset: HookFunction | None = None,
    invariant: HookFunction | Iterable[HookFunction] = (),
    state: HookFunction | None = None,
    calls: Sequence[Mapping[str, Any]] | None = None,
    reads: Sequence[Mapping[str, Any]] | None = None,
) -> FuzzRun:
    """Fuzz the argument validation of tools, which really run. Raises CheckFailed if any finding is an error.

    Args:
        target: an Executor, a tool or a list of them, a server from `mcp_server` or `openapi_server`, or a dispatcher
            `f(name, arguments_text)`, sync or async.
        tools: a dispatcher's tool definitions: a list, or the path of a file.
        only: the names of the tools to fuzz.
        seed: the same seed gives the same run.
        examples: how many random valid examples each tool gets after the fixed ones. Each is also made invalid.
        timeout: seconds for one call; by default 10, or the server's own.
        allow_side_effects: also run the tools that are not known to be harmless.
        arguments: send only these arguments to the one tool in `only`, as a regression test does.
        rules, contract: override the settings of the same names for this run.
        known_calls: calls that work: a list of `{"name", "arguments"}`, or the path of such lines, a log or cassettes.
        sequences: also run sequences of valid calls. `examples` sets the number of random ones.
        reset: a function of no arguments that restores the tools' starting state.
        invariant: one or more functions of no arguments, which raise if the state is wrong.
        state: a function of no arguments that returns the state, for tools that cannot read it themselves.
        calls: send only these calls and check the last one, as the regression test of a sequence does.
        reads: with `calls`, compare what these calls and `state` give before and after the last one.
    """
    __tracebackhide__ = True
    overrides = {"rules": dict(rules or {}), "contract": contract}
    settings = load_settings().updated({key: value for key, value in overrides.items() if value}, "harness.fuzz")
    names = [only] if isinstance(only, str) else list(only)
    if arguments is not None and len(names) != 1:
        raise UsageError("arguments= goes with the name of one tool in only=")
    if arguments is not None:
        if calls is not None:
            raise UsageError("give arguments= or calls=, not both")
        calls = [{"name": names[0], "arguments": arguments}]
    to_send = [] if calls is None else calls_from_json(calls, "calls")
    if not to_send and (calls is not None or reads is not None):
        raise UsageError("calls= needs at least one call, and reads= goes with it")
    plan = FuzzPlan(
        seed=seed,
        examples=examples,
        only=names,
        allow_side_effects=allow_side_effects,
        timeout=timeout,
        known_calls=known_calls,
        sequences=sequences,
        hooks=checked_hooks(reset, invariant, state),
        calls=to_send,
        reads=None if reads is None else calls_from_json(reads, "reads", to_send),
    )
    options = {"contract": contract, "timeout": timeout, "allow_side_effects": allow_side_effects}
    with open_target(target, tools, timeout, settings) as opened:
        run = run_fuzz(opened, plan, settings, TargetCode(target, tools, options))
    if errors_in(run.findings):
        failure = CheckFailed(run.findings)
        tests = [found.details["regression_test"] for found in run.findings if "regression_test" in found.details]
        failure.add_note("\n" + "\n\n".join([run.summary(), *tests]))
        raise failure
    if not run.tools:
        raise UsageError(run.summary())
    return run
