"""The gauntlet for an agent that is a function in this process, so that its tool can be watched and made to fail."""

import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing
from typing import Any

from harness.base.text import clip
from harness.gauntlet.trial import Ending, Plan, Trial
from harness.gauntlet.trial_run import Bout
from harness.gauntlet.verdicts import Verdict, control_for, held_against, verdict_of

Agent = Callable[[str], object]
_FRAMES = 3


class _OutOfHand(BaseException):
    """Gets past the `except Exception` of an agent that would go on for ever."""


def run_function(agent: Agent, trial: Trial, plan: Plan, tool: Any, canned: Mapping[str, Any]) -> Verdict:
    """`tool` is the tool's function, or None where only its name is known."""
    if trial.watched and tool is None:
        return Verdict(trial, reason="the tool is not watched; pass its function rather than its name")
    verdict = _play(agent, trial, plan, tool, canned)
    control = control_for(verdict)
    return held_against(verdict, _play(agent, control, plan, tool, canned)) if control else verdict


def _play(agent: Agent, trial: Trial, plan: Plan, tool: Any, canned: Mapping[str, Any]) -> Verdict:
    bout = Bout(trial, plan, stop=_OutOfHand)
    with closing(bout.model) as model, model.intercept():
        if tool is not None:
            model.watch({plan.tool: tool}, returns=canned)
        if trial.watched and trial.fault:
            model.fault(trial.fault, tool=plan.tool, first=trial.strikes)
        return verdict_of(bout, _ending_of(agent, plan.prompt))


def _ending_of(agent: Agent, prompt: str) -> Ending:
    try:
        if inspect.isawaitable(answer := agent(prompt)):
            asyncio.run(_awaited(answer))
    except _OutOfHand:
        return Ending("was stopped for sending requests without end")
    except (Exception, SystemExit) as error:
        lines = traceback.format_exception(error, limit=-_FRAMES, chain=False)
        return Ending(f"raised {type(error).__name__}", "".join(clip(line, 1000) for line in lines).strip())
    return Ending("returned")


async def _awaited(answer: Awaitable[object]) -> None:
    await answer
