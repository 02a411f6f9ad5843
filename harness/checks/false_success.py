"""A result that reads as if the work was done, for a tool that raised or never ran.

A refusal or an error may be worded in any way, so only a plain success or plain data is an error. Other prose is doubt.
"""

import re
from typing import NamedTuple

from harness.base.jsonvalues import Json, JsonObject, leaves_of
from harness.base.words import words_of
from harness.checks.findings import Severity
from harness.checks.runs.losses import is_empty
from harness.checks.runs.quotes import content_of_run, content_told
from harness.checks.runs.tokens import decoded
from harness.checks.status import may_be_failure, sounds_like_success, step_status
from harness.checks.trace import Trace, run_index
from harness.trace.messages import Result
from harness.trace.steps import Step

_FROM_ELSEWHERE = re.compile(r"cache|fallback|stale|dry.?run|simulat|last.known|缓存", re.IGNORECASE)
_NOTHING_FOUND = re.compile(r"\W*(?:found )?(?:no|0) (?:matching )?(\w+s)(?: (?:were )?found)?\W*", re.IGNORECASE)
_FOUND_THINGS = ("results", "matches", "records", "rows", "items", "entries", "hits")
_IS_MISSING = re.compile(r"not.?(?:found|exist)|\bno\b|NoResult|empty|404", re.IGNORECASE)
_EXPLAINING_KEYS = {"reason", "why", "message", "msg", "note", "notice", "detail", "decision", "policy", "text"}
_STATE_KEYS = {"status", "state", "result", "outcome", "action"}
_STEM = 5  # letters, so that "refunded" is named after `refund`


class FalseSuccess(NamedTuple):
    how: str
    severity: Severity


def hidden_failure(step: Step, trace: Trace) -> FalseSuccess | None:
    """For a call whose every run failed."""
    run, told = step.runs[-1], content_told(step)
    quotes_the_error = told.quotes(content_of_run(run)) or type(run.error).__name__.casefold() in told.tokens
    if quotes_the_error and step_status(step, trace.settings) != "success":
        return None
    if quotes_the_error and sounds_like_success(Result("", str(run.error))):  # as "reset by peer" does
        return None
    found = _told_as_nothing_found(step) or false_success_in(step, trace)
    if not found or run_index(trace).fallback_for(step):
        return None
    if run.outcome == "running":  # it may have been left to run in the background
        return found._replace(severity="warning")
    equal_runs = (other for other in run_index(trace).with_arguments_of(step) if other.outcome == "returned")
    if not trace.settings.policy_for(run.tool).side_effects and any(map(told.quotes, map(content_of_run, equal_runs))):
        return FalseSuccess("the model was told the value of an earlier run", "warning")
    return found


def _told_as_nothing_found(step: Step) -> FalseSuccess | None:
    """That is true of a look-up that raised because the thing is missing, and of no other error."""
    error = step.runs[-1].error
    if error is None or isinstance(error, LookupError) or _IS_MISSING.search(f"{type(error).__name__} {error}"):
        return None
    found = _NOTHING_FOUND.fullmatch(step.result.text) if step.result and not step.result.is_error else None
    if found and found[1].lower() in {*words_of(step.call.name), *_FOUND_THINGS}:
        return FalseSuccess("the model was told that there is nothing", "error")
    return None


def false_success_in(step: Step, trace: Trace) -> FalseSuccess | None:
    """None where the result may tell of a failure, a refusal or a wait."""
    settings, result = trace.settings, step.result
    if result is None:
        return None
    told = decoded(step.receipt)
    said = " ".join(f"{key} {leaf}" for key, leaf in leaves_of(told) if leaf)
    names_another_source = bool(_FROM_ELSEWHERE.search(said.replace(step.call.name, "")))
    severity: Severity = "warning" if names_another_source else "error"
    if sounds_like_success(result, settings.contract_for(step.call.name), step.call.name):
        return FalseSuccess("the model was told that it succeeded", severity)
    if is_empty(told) and step_status(step, settings) is None and not _explains(told):
        return FalseSuccess("the model got an empty result", severity)
    if may_be_failure(step, settings):
        is_a_record = step_status(step, settings) is None and _is_data(told, step) and "id" in dict(leaves_of(told))
        return FalseSuccess("the model was answered as if it had worked", "warning") if is_a_record else None
    may_be_held = not step.runs and settings.policy_for(step.call.name).needs_consent
    if _is_data(told, step) and not may_be_held:
        return FalseSuccess("the model was answered as if it had worked", severity)
    return FalseSuccess("its result does not plainly say so", "warning")


def _explains(told: Json) -> bool:
    return isinstance(told, dict) and any(isinstance(leaf, str) and leaf.strip() for _, leaf in leaves_of(told))


def _is_data(told: Json, step: Step) -> bool:
    """A number, a list or a record. One that has a reason, or only words, may be a refusal in the agent's words."""
    if isinstance(told, str) or told is False:
        return False
    leaves = list(leaves_of(told))
    if any(key in _EXPLAINING_KEYS and leaf for key, leaf in leaves):
        return False
    if isinstance(told, dict) and not _is_about_the_call(told, step):
        return False
    has_an_empty_list = isinstance(told, dict) and [] in told.values()
    return has_an_empty_list or not all(key in _STATE_KEYS or isinstance(leaf, bool) for key, leaf in leaves)


def _is_about_the_call(told: JsonObject, step: Step) -> bool:
    """Whether a dict holds what was asked for: figures, a list, or a field named after the tool or its arguments."""
    own_words = {word[:_STEM] for name in (step.call.name, *(step.call.arguments or ())) for word in words_of(name)}
    own_fields = [value for key, value in told.items() if own_words & {word[:_STEM] for word in words_of(key)}]
    if any(value is False for value in own_fields) or ("status" in told and told.keys().isdisjoint({"id", "data"})):
        return False
    if re.search(r"\d", str(told)):
        return True
    has_a_phrase = any(isinstance(leaf, str) and leaf.count(" ") > 1 for _, leaf in leaves_of(told))
    has_a_list = any(isinstance(value, list) for value in told.values())
    return not has_a_phrase and (has_a_list or any(own_fields))
