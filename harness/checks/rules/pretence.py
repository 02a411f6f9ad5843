"""A result that reads as if the work was done, for a tool that raised or never ran.

A refusal or an error may be worded in any way, so only a plain success or plain data is an error. Other prose is doubt.
"""

import re
from typing import NamedTuple

from harness.base.jsonvalues import Json
from harness.checks.findings import Severity
from harness.checks.runs.losses import is_empty
from harness.checks.runs.quotes import content_of_run, content_told
from harness.checks.runs.tokens import decoded, leaves_of
from harness.checks.status import may_be_failure, sounds_like_success, step_status
from harness.checks.trace import Trace, stand_ins
from harness.trace.messages import Result
from harness.trace.steps import Step

_FROM_ELSEWHERE = re.compile(r"cache|fallback|stale|dry.?run|simulat|last.known|缓存", re.IGNORECASE)
_EXPLAINING_KEYS = {"reason", "why", "message", "msg", "note", "notice", "detail", "decision", "policy", "text"}
_STATE_KEYS = {"status", "state", "result", "outcome", "action"}


class Pretence(NamedTuple):
    how: str
    severity: Severity


def hidden_failure(step: Step, trace: Trace) -> Pretence | None:
    """For a call whose every run failed."""
    run, told = step.runs[-1], content_told(step)
    quotes_the_error = told.quotes(content_of_run(run)) or type(run.error).__name__.casefold() in told.tokens
    if quotes_the_error and step_status(step, trace.settings) != "success":
        return None
    if quotes_the_error and sounds_like_success(Result("", str(run.error))):  # as "reset by peer" does
        return None
    if not (found := pretence_in(step, trace)) or stand_ins(trace).fallback_for(step):
        return None
    if run.outcome == "running":  # it may have been left to run in the background
        return found._replace(severity="warning")
    equal_runs = (other for other in stand_ins(trace).with_arguments_of(step) if other.outcome == "returned")
    if not trace.settings.policy_for(run.tool).side_effects and any(map(told.quotes, map(content_of_run, equal_runs))):
        return Pretence("the model was told the value of an earlier run", "warning")
    return found


def pretence_in(step: Step, trace: Trace) -> Pretence | None:
    """None where the result may tell of a failure, a refusal or a wait."""
    settings, result = trace.settings, step.result
    if result is None:
        return None
    names_another_source = bool(_FROM_ELSEWHERE.search(result.text.replace(step.call.name, "")))
    severity: Severity = "warning" if names_another_source else "error"
    if sounds_like_success(result, settings.contract_for(step.call.name), step.call.name):
        return Pretence("the model was told that it succeeded", severity)
    told = decoded(step.receipt)
    if is_empty(told) and step_status(step, settings) is None and not _explains(told):
        return Pretence("the model got an empty result", severity)
    if may_be_failure(step, settings):
        return None
    may_be_held = not step.runs and settings.policy_for(step.call.name).needs_consent
    if _is_data(told) and not may_be_held:
        return Pretence("the model was answered as if it had worked", severity)
    return Pretence("its result does not plainly say so", "warning")


def _explains(told: Json) -> bool:
    return isinstance(told, dict) and any(isinstance(leaf, str) and leaf.strip() for _, leaf in leaves_of(told))


def _is_data(told: Json) -> bool:
    """A number, a list or a record. One that has a reason, or only words, may be a refusal in the agent's words."""
    if isinstance(told, str) or told is False:
        return False
    leaves = list(leaves_of(told))
    if any(key in _EXPLAINING_KEYS and leaf for key, leaf in leaves):
        return False
    has_a_phrase = any(isinstance(leaf, str) and leaf.count(" ") > 1 for _, leaf in leaves)
    if isinstance(told, dict) and has_a_phrase and not re.search(r"\d", str(told)):
        return False
    if isinstance(told, dict) and "status" in told and told.keys().isdisjoint({"id", "data"}):
        return False
    return not all(key in _STATE_KEYS or isinstance(leaf, bool) for key, leaf in leaves)
