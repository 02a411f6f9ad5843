"""When the runner stops an agent, whether that is a function or a program."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from harness.base.clock import now
from harness.checks.findings import Aborted
from harness.checks.rules.endings import AGENT_HUNG, PROGRAM_FAILED
from harness.checks.trace import Trace
from harness.runner.ending import Ending, Limit


@dataclass(frozen=True)
class Limits:
    """Each holds for one user turn."""

    silence: Callable[[], float] | None = None
    """Seconds within which the agent must get its next reply from the model, or end. By default `timeout`'s."""
    seconds: float | None = None
    requests: int | None = None


class Watchdog:
    """Follows one turn. Whatever runs the agent asks `is_overdue` every few milliseconds."""

    def __init__(self, limits: Limits, trace: Trace) -> None:
        if limits.silence is None and (timeout := trace.settings.timeout):
            limits = replace(limits, silence=lambda: timeout)
        self._limits, self._trace, self._began = limits, trace, now()
        self._exceeded: tuple[Limit, str] | None = None

    @property
    def has_limits(self) -> bool:
        return self._limits != Limits()

    def is_overdue(self) -> bool:
        self._exceeded = self._exceeded or self._exceeded_limit()
        return self._exceeded is not None

    def ending(self, agent: str, output: str) -> Ending:
        """For an agent that was stopped because it was overdue."""
        assert self._exceeded
        limit, how = self._exceeded
        broken = PROGRAM_FAILED if limit == "seconds" else AGENT_HUNG
        found = broken.finding(None, f"{agent} {how}")
        return Ending(how, error=Aborted([found]), output=output, stopped_by=limit)

    def _exceeded_limit(self) -> tuple[Limit, str] | None:
        limits = self._limits
        if limits.requests and len(self._trace.exchanges) > limits.requests:
            return "requests", "was stopped for sending requests without end"
        if limits.seconds and now() - self._began > limits.seconds:
            return "seconds", f"was stopped after {limits.seconds:g} s"
        if limits.silence and self._silence() > (allowed := limits.silence()):
            return "silence", f"was stopped after {round(allowed, 1):g} s of silence"
        return None

    def _silence(self) -> float:
        """A wait for the model is not the agent's. An error is no progress, so an endless retry counts as silence."""
        exchanges = self._trace.exchanges
        if any(exchange.finished is None for exchange in exchanges):
            return 0
        waits_ended = [each.finished or 0 for each in exchanges if not (each.reply and each.reply.error)]
        return now() - max([self._began, *waits_ended])
