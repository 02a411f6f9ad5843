"""Hold the audit log and the callbacks against what the model asked for and was told, call by call."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from harness.base.jsonvalues import JsonObject, equal
from harness.base.text import show
from harness.checks.audit.comparison import AGREEMENTS, told_values
from harness.checks.audit.integrity import about
from harness.checks.audit.lifecycles import Life
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.trace.steps import Step


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    lives: list[Life]
    tools: Collection[str] | None
    """The tools whose calls it must hold. None means all."""


class _Version(NamedTuple):
    source: str
    place: str
    values: JsonObject


def id_of(step: Step) -> str:
    """The id that the agent used, which is its own where it replaced an empty or duplicate one."""
    return (step.echo or step).call.id


def disagreements(trace: Trace, accounts: list[Account], settings: Settings) -> Iterator[Finding]:
    told = {step: told_values(step, settings.contract_for(step.call.name)) for step in trace.steps}
    versions = {step: [_Version("the model's traffic", "", values)] for step, values in told.items()}
    for account in accounts:
        paired, extra = _pair(trace.steps, account.lives)
        for step in trace.asked:
            if step not in paired and _is_owed(step, told[step], account):
                message = f"the call to {step.call.name} ({id_of(step)}) is missing from {account.name}"
                yield finding("unrecorded-call", step.place, message, tool=step.call.name, call_id=id_of(step))
        for life in extra:
            if not life.repeats:  # else it has been reported as a second end
                message = f"{life.last.call_id} is in {account.name}, but the model made no such call"
                yield finding("unasked-call", life.last.place, message, **about(life))
        for step, life in paired.items():
            versions[step].append(_Version(account.name, life.last.place, _recorded_values(life)))
    for step, held in versions.items():
        yield from _mismatches(step, held)
    yield from _split_requests(trace, versions)


def _is_owed(step: Step, told: JsonObject, account: Account) -> bool:
    """A call with no result yet, or one that waits for the user, may not have been recorded so far."""
    answered = step.result is not None and told.get("waiting") != "pending"
    return answered and (account.tools is None or step.call.name in account.tools)


def _pair(steps: list[Step], lives: list[Life]) -> tuple[dict[Step, Life], list[Life]]:
    """By id and in order, but where an id is reused, a call takes a record with its own arguments first."""
    by_id: dict[str, list[Life]] = defaultdict(list)
    for life in lives:
        by_id[life.last.call_id].append(life)
    paired: dict[Step, Life] = {}
    for exact in (True, False):
        for step in sorted(steps, key=lambda step: not step.live):
            waiting = by_id[id_of(step)] or by_id[step.call.id]
            fitting = (life for life in waiting if not exact or _describes(life, step))
            if step not in paired and (found := next(fitting, None)):
                paired[step] = found
                waiting.remove(found)
    taken = set(paired.values())
    extra = [life for life in lives if life not in taken]
    for step in steps:  # an agent that stopped at its limit never showed us the ids that it replaced
        unseen_id = not step.call.id or sum(call.id == step.call.id for call in step.message.calls) > 1
        if unseen_id and not step.echo and step not in paired:
            found = next((life for life in extra if _describes(life, step)), None)
            extra = [life for life in extra if life is not found]
    return paired, extra


def _describes(life: Life, step: Step) -> bool:
    asked = {"tool_name": step.call.name, "arguments": step.call.arguments}
    return all(value is None or equal(life.values.get(field, value), value) for field, value in asked.items())


def _recorded_values(life: Life) -> JsonObject:
    """Less what cannot be compared: an unknown status, one that `no-final-record` covers, and a failure's result."""
    values = {**life.values, "status": life.last.status}
    if life.last.status != "success":
        values.pop("result", None)
    if life.last.status in (None, "running"):
        del values["status"]
    return values


def _mismatches(step: Step, versions: list[_Version]) -> Iterator[Finding]:
    """Each field is held against the first account that knows it."""
    for field, agree in AGREEMENTS.items():
        knowing = [version for version in versions if field in version.values]
        for other in knowing[1:]:
            if not agree(knowing[0].values, other.values):
                yield finding(
                    "split-trace" if field == "trace_id" else "record-mismatch",
                    other.place,
                    f"the {field} of {id_of(step)} in {other.source} differs from that in {knowing[0].source}",
                    tool=step.call.name,
                    call_id=id_of(step),
                    expected=show(knowing[0].values[field]),
                    actual=show(other.values[field]),
                )


def _split_requests(trace: Trace, versions: dict[Step, list[_Version]]) -> Iterator[Finding]:
    """The calls between one user message and the next share a trace id."""
    for conversation in trace.conversations:
        first: tuple[Step, str] | None = None
        for entry in conversation.entries:
            if entry.message.role == "user":
                first = None
            for step in entry.steps if entry.message.calls else ():
                if not (traced := next((each for each in versions[step] if each.values.get("trace_id")), None)):
                    continue
                first = first or (step, traced.values["trace_id"])
                if traced.values["trace_id"] != first[1]:
                    yield finding(
                        "split-trace",
                        traced.place,
                        f"{id_of(step)} serves the same user request as {id_of(first[0])}, under another trace id",
                        tool=step.call.name,
                        call_id=id_of(step),
                        expected=show(first[1]),
                        actual=show(traced.values["trace_id"]),
                    )
