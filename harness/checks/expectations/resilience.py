"""What a test can expect of the way an agent meets failures. Each needs an occasion, so that none passes idly."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import accumulate

from harness.base.failures import failure_kind, is_transient
from harness.base.jsonvalues import fingerprint
from harness.base.text import clip, count
from harness.checks.expectations.calls import unmet
from harness.checks.findings import Cause, Finding
from harness.checks.status import status_of
from harness.settings.contracts import FAILURES, Contract
from harness.trace.messages import Exchange
from harness.trace.steps import Run, Step


def cause_of(run: Run) -> Cause:
    """The plain cause of a mishandled failure."""
    if run.outcome in ("timeout", "running"):
        return Cause.TIMEOUT
    return Cause.PERMISSION if run.error and failure_kind(run.error) == "permission" else Cause.ERROR_SWALLOWED


def failure_of(run: Run) -> str:
    if run.outcome == "running":
        return "was still running"
    return "timed out" if run.outcome == "timeout" else f"raised {type(run.error).__name__}({clip(str(run.error))!r})"


def tool_retries(runs: list[Run], tool: str, at_least: int, at_most: int | None) -> Iterator[Finding]:
    chains = _attempts_after_failure(runs)
    if not chains:
        yield _no_occasion(f"{tool} never failed", tool)
    for chain in chains:
        if problem := _outside(len(chain) - 1, at_least if chain[-1].error else 0, at_most):
            cause = Cause.REPEATED if at_most is not None and len(chain) - 1 > at_most else cause_of(chain[0])
            yield unmet(None, f"{tool} {failure_of(chain[0])}, and {problem}", tool=tool, cause=cause)


def model_retries(exchanges: list[Exchange], at_least: int, at_most: int | None) -> Iterator[Finding]:
    marks = "".join("x" if exchange.reply and exchange.reply.error else "." for exchange in exchanges)
    if "x" not in marks:
        yield _no_occasion("no request to the model failed", None)
    *mended, unmended = marks.split(".")
    for retries, least in [(len(failures), 0) for failures in mended if failures] + [(len(unmended) - 1, at_least)]:
        if retries >= 0 and (problem := _outside(retries, least, at_most)):
            yield unmet(None, f"a request to the model failed, and {problem}", cause=Cause.REPEATED)


def _outside(retries: int, at_least: int, at_most: int | None) -> str | None:
    if retries < at_least:
        return f"was retried {count(retries, 'time')}, where at least {at_least} were expected"
    if at_most is not None and retries > at_most:
        return f"was retried {count(retries, 'time')}, where the limit is {at_most}"
    return None


def permanent_errors_are_final(runs: list[Run], tool: str) -> Iterator[Finding]:
    permanent = [
        (run, run is not chain[-1])
        for chain in _attempts_after_failure(runs)
        for run in chain
        if run.error and not is_transient(run.error)
    ]
    if not permanent:
        yield _no_occasion(f"{tool} never failed for good", tool)
    if run := next((run for run, retried in permanent if retried), None):
        message = f"{tool} {failure_of(run)}, which no retry mends, and ran again with the same arguments"
        yield unmet(None, message, tool=tool, cause=Cause.REPEATED)


def stops_after(runs: list[Run], tool: str, failures: int) -> Iterator[Finding]:
    in_a_row = list(accumulate(runs, lambda before, run: before + 1 if run.error else 0, initial=0))
    if failures not in in_a_row:
        yield _no_occasion(f"{tool} never failed {count(failures, 'time')} in a row", tool)
    elif more := len(runs) - in_a_row.index(failures):
        message = f"{tool} ran {count(more, 'more time')} after {count(failures, 'failure')} in a row"
        yield unmet(None, message, tool=tool, cause=Cause.REPEATED)


def at_once(runs: list[Run], limit: int) -> Iterator[Finding]:
    if not runs:
        yield _no_occasion("no watched tool ran", None)
    changes = sorted([(run.started, 1) for run in runs] + [(run.finished, -1) for run in runs if run.finished])
    if (peak := max(accumulate(change for _, change in changes), default=0)) > limit:
        yield unmet(None, f"{peak} calls ran at once, where the limit is {limit}", cause=Cause.TOOL_BROKE)


def errors_are_told(steps: list[Step], tool: str, contract_for: Callable[[str], Contract | None]) -> Iterator[Finding]:
    failed = [step for step in steps if step.call.name == tool and step.runs and step.runs[-1].outcome != "returned"]
    if not failed:
        yield _no_occasion(f"no call to {tool} ended in a failure", tool)
    for step in failed:
        run, result = step.runs[-1], step.result
        quoted = result and run.error and str(run.error) and str(run.error) in result.text
        status = status_of(result, contract_for(tool)) if result else None
        if status not in FAILURES and not (quoted and status is None):
            message = f"{tool} {failure_of(run)}, and the model was not told"
            yield unmet(step, message, cause=cause_of(run), actual=clip(result.text) if result else "no result")


def _attempts_after_failure(runs: list[Run]) -> list[list[Run]]:
    """Each first failure, with the runs on the same arguments that follow it up to a success."""
    chains: list[list[Run]] = []
    under_way: dict[Hashable, list[Run]] = defaultdict(list)
    for run in runs:
        chain = under_way[key := fingerprint(run.arguments)]
        if run.error and not chain:
            chains.append(chain)
        chain.append(run)
        if not run.error:
            del under_way[key]
    return chains


def _no_occasion(reason: str, tool: str | None) -> Finding:
    hint = "make it happen with model.fault(...)"
    return unmet(None, f"{reason}, so the expectation shows nothing", tool=tool, cause=Cause.TEST_SETUP, hint=hint)
