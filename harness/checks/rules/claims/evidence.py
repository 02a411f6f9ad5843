"""What the calls of a turn say for or against a claim."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness.base.jsonvalues import Json
from harness.base.words import words_of
from harness.checks.rules.claims.actions import READ, action_of
from harness.checks.rules.claims.phrases import Claim
from harness.checks.status import step_status
from harness.settings import Settings
from harness.settings.contracts import FAILURES
from harness.trace.steps import Step

_EVERY_ONE = re.compile(r"\b(?:both|all|everything)\b|都|全部|均", re.IGNORECASE | re.ASCII)
_PLURAL = re.compile(r"(?<!I )(?<!we )\b(?:have|were|are)\b", re.IGNORECASE)
_BLAMES_CALL = re.compile(r"not[ _]found|not exist|no such|invalid|unknown|malformed|不存在|未找到|无效", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(?=.*[\d@])(?!\d{1,2}$)[\w@.+#/-]{2,80}")


class Attempt(NamedTuple):
    step: Step
    status: str
    """A receipt's status, or "unanswered". A result that does not say is a success."""
    action: str | None

    @property
    def tool(self) -> str:
        return self.step.call.name

    @property
    def failed(self) -> bool:
        return self.status in FAILURES

    @property
    def succeeded(self) -> bool:
        return self.status == "success"

    @property
    def target(self) -> str | None:
        """The first argument that is an identifier, which mostly names what is acted on."""
        values = map(str, (self.step.call.arguments or {}).values())
        return next((value for value in values if _IDENTIFIER.fullmatch(value)), None)

    @property
    def told(self) -> str:
        """The result, with JSON's escapes undone."""
        return str(self.step.receipt)


def attempt_of(step: Step, settings: Settings) -> Attempt:
    name, result = step.call.name, step.result
    status = "unanswered" if result is None else step_status(step, settings) or "success"
    action = action_of(name)
    if action == READ and settings.policy_for(name).side_effects:
        action = None
    if status == "canceled" and action == "cancel" and not step.receipt.get("error"):
        status = "success"  # it is the order that is canceled, not the call
    return Attempt(step, status, action)


def reported_by_a_tool(claim: Claim, attempts: list[Attempt], failure: Attempt | None) -> bool:
    """Whether the answer repeats a tool: an error says "already cancelled", or a later look-up shows "cancelled"."""
    if not claim.verb:
        return False
    verb = re.sub("l+", "ll?", re.escape(claim.verb))  # "cancelled" or "canceled"
    if failure and re.search(rf"already[\W_]+(?:been )?{verb}|已经?被?{verb}", failure.told, re.IGNORECASE):
        return True
    state = re.compile(rf"(?<!not )(?<![\w未]){verb}\b(?!': (?!True))|已{verb}", re.IGNORECASE | re.ASCII)
    later = attempts[attempts.index(failure) :] if failure else attempts
    return any(other.succeeded and other.action == READ and state.search(other.told) for other in later)


def singles_out(claim: Claim, failure: Attempt, backers: list[Attempt], attempts: list[Attempt]) -> bool:
    """Whether a claim that other calls could back is about the call that failed, too."""
    if names_any(claim, identifiers_of([failure]) - identifiers_of(backers)):
        return True
    backing = {backer.step for backer in backers}
    later = [other for other in attempts[attempts.index(failure) :] if other.step in backing]
    if claim.beside_admission or any(_makes_up_for(other, failure) for other in later):
        return False
    is_one_of_several = any(backer.tool == failure.tool for backer in backers) and _PLURAL.search(claim.clause)
    if is_one_of_several or _EVERY_ONE.search(claim.clause):
        return not names_any(claim, identifiers_of(backers) - identifiers_of([failure]))
    own_words = _stems(failure.tool).difference(*(_stems(backer.tool) for backer in backers))
    return bool(own_words & _stems(claim.clause.replace(claim.phrase, " ")))


def _makes_up_for(later: Attempt, failure: Attempt) -> bool:
    """A fallback to another tool, or a retry: for the same thing, or with what the error called wrong put right."""
    if later.step.message is failure.step.message:
        return False
    return later.tool != failure.tool or later.target == failure.target or bool(_BLAMES_CALL.search(failure.told))


def identifiers_of(attempts: Iterable[Attempt]) -> set[str]:
    """The arguments by which an answer could name these calls, such as order numbers and addresses."""
    values = (value for attempt in attempts for value in _leaves(attempt.step.call.arguments))
    return {value.lower() for value in values if _IDENTIFIER.fullmatch(value)}


def names_any(claim: Claim, identifiers: set[str]) -> bool:
    scope = claim.scope.lower()
    return any(
        re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", scope) for name in identifiers if name in scope
    )


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(text) if len(word) > 2}


def _leaves(value: Json) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        else:
            yield str(value)
