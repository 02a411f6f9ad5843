"""The `gauntlet` fixture: one test for each trial, against an agent in this process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pytest

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Json
from harness.checks.findings import Finding, errors_in
from harness.gauntlet.function import run_function
from harness.gauntlet.plan import plan_for
from harness.gauntlet.results import TrialResult
from harness.gauntlet.text import explanation
from harness.gauntlet.trial import Trial
from harness.gauntlet.trials import TRIALS
from harness.model.watching.tools import named_tools, policies_of
from harness.plugin.session import marked_settings, set_placeholders
from harness.plugin.verdicts import judge_trial
from harness.settings import Settings

_PLAIN_CALL = "plain-call"
_BROKEN_IN_PLAIN_CALL = pytest.StashKey[dict[str, set[str]]]()
"""The rules that were broken, by the id of the test."""


@contextmanager
def gauntlet_for(item: pytest.Item, trial: str) -> Iterator[Any]:
    settings = marked_settings(item)
    with pytest.MonkeyPatch.context() as patch:
        set_placeholders(patch, settings, "none")
        yield partial(_play, item, TRIALS[trial], settings)


def _play(
    item: pytest.Item,
    trial: Trial,
    settings: Settings,
    agent: Callable[[str], object],
    /,
    tool: Any,
    *,
    side_effects: bool = False,
    returns: Any = MISSING,
    prompt: str | None = None,
    arguments: Json = None,
    side_answer: str | None = None,
    max_requests: int = 100,
    timeout: float | None = None,
) -> None:
    __tracebackhide__ = True
    named = {tool: None} if isinstance(tool, str) else named_tools([tool])
    if not callable(agent) or len(named) != 1:
        raise UsageError("gauntlet() takes a function of the prompt, and one tool: gauntlet(ask, tool=get_weather)")
    ((name, function),) = named.items()
    if function is None and returns is not MISSING:
        raise UsageError("returns= stands in for the tool's body, so tool= must be its function rather than its name")
    settings = settings.updated({"tools": policies_of(named, {"side_effects": side_effects})}, "gauntlet()")
    plan = plan_for(name, settings, prompt, arguments, side_answer, max_requests, timeout)
    result = run_function(agent, trial, plan, function, {} if returns is MISSING else {name: returns})
    judge_trial(item, _explained(item, result), result.trace)
    if result.reason:
        pytest.skip(result.reason)


def _explained(item: pytest.Item, result: TrialResult) -> list[Finding]:
    """A bug that fails the plain call fails most trials, and their own causes and fixes would then mislead."""
    findings = list(result.findings)
    errors = errors_in(findings)  # which come first
    broken = {found.rule for found in errors}
    plain_calls = item.config.stash.setdefault(_BROKEN_IN_PLAIN_CALL, {})
    its_plain_call = _PLAIN_CALL.join(item.nodeid.rsplit(result.trial.name, 1))
    if result.trial.name == _PLAIN_CALL:
        plain_calls[item.nodeid] = broken
    elif broken and broken <= plain_calls.get(its_plain_call, set()):
        hint = f"{_PLAIN_CALL} fails too, so fix that first"
        return [replace(errors[0], expected=None, actual=None, hint=hint)]
    if errors:
        findings[len(errors) - 1] = replace(errors[-1], hint=f"{errors[-1].hint}\n{explanation(result)}")
    return findings
