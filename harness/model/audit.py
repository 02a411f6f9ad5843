"""Collect the audit logs and callbacks of one test, and hand them to the audit rules."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.base.errors import UsageError
from harness.checks.audit.crosscheck import UNRECORDED_CALL, RecordSource, crosscheck_findings
from harness.checks.audit.integrity import NO_FINAL_RECORD, lifecycle_findings, shape_findings, unreadable_line_findings
from harness.checks.audit.lifecycles import lifecycles_in
from harness.checks.audit.logfile import lines_of, read_log
from harness.checks.audit.pairing import id_of
from harness.checks.audit.records import FIELDS, Layout, Record
from harness.checks.findings import Finding
from harness.checks.trace import Trace, offered_names
from harness.checks.verdict import graded
from harness.model.callbacks import Receiver
from harness.settings import Settings
from harness.settings.contracts import Status

Fields = Mapping[str, str | None] | None
Statuses = Mapping[str, Status] | None

_FIXED_BY_A_LATE_RECORD = (UNRECORDED_CALL.name, NO_FINAL_RECORD.name)
_POLL_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class _CollectedLog:
    path: Path
    layout: Layout
    tools: Collection[str] | None
    last_old_line: tuple[int, bytes] | None
    """The number and text of the last line from before the test."""

    def read(self) -> tuple[list[Record], list[str]]:
        """What the test appended. If the old last line is gone, the test rewrote the log, and all of it is read."""
        if not self.path.exists():
            return [], []
        if self.last_old_line and self.last_old_line in enumerate(lines_of(self.path), 1):
            return read_log(self.path, self.layout, skip=self.last_old_line[0])
        return read_log(self.path, self.layout)


@dataclass(frozen=True, slots=True)
class _CollectedCallbacks:
    receiver: Receiver
    layout: Layout
    tools: Collection[str] | None
    wait: float

    def read(self) -> list[Record]:
        bodies = list(self.receiver.received)  # a copy, since more may arrive meanwhile
        return [self.layout.record(body, f"callback {number}") for number, body in enumerate(bodies, 1)]


class AuditCollector:
    """The audit logs and callback receivers of one test."""

    def __init__(self) -> None:
        self._logs: list[_CollectedLog] = []
        self._callbacks: list[_CollectedCallbacks] = []

    def add_log(
        self, path: Path, fields: Fields, statuses: Statuses, tools: Collection[str] | None, *, from_start: bool
    ) -> None:
        """Unless `from_start`, the lines that the log holds by now are skipped."""
        layout = Layout(fields, statuses)
        _check_tool_names(tools)
        last_old_line = None if from_start else _last_line(path)
        self._logs.append(_CollectedLog(path.absolute(), layout, tools, last_old_line))

    def add_receiver(self, fields: Fields, statuses: Statuses, tools: Collection[str] | None, wait: float) -> Receiver:
        layout = Layout(fields, statuses)
        _check_tool_names(tools)
        receiver = Receiver()
        self._callbacks.append(_CollectedCallbacks(receiver, layout, tools, wait))
        return receiver

    def check(self, trace: Trace, settings: Settings) -> list[Finding]:
        """Ungraded findings. Callbacks are often sent in the background, so a missing one gets time to arrive."""
        if not (self._logs or self._callbacks):
            return []
        deadline = time.monotonic() + max((callbacks.wait for callbacks in self._callbacks), default=0)
        while True:
            findings = list(dict.fromkeys(self._findings(trace, settings)))
            worth_waiting = any(found.rule in _FIXED_BY_A_LATE_RECORD for found in graded(findings, settings))
            if not worth_waiting or time.monotonic() >= deadline:
                return findings
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        for callbacks in self._callbacks:
            callbacks.receiver.close()

    def _findings(self, trace: Trace, settings: Settings) -> Iterator[Finding]:
        sources = []
        for log in self._logs:
            records, unreadable = log.read()
            yield from unreadable_line_findings(unreadable)
            yield from shape_findings(records, log.layout, required_if_final=FIELDS)
            name = "the audit log" if log.path.exists() else f"the audit log (there is no {log.path})"
            sources.append(RecordSource(name, lifecycles_in(records), log.tools))
        for callbacks in self._callbacks:
            records = callbacks.read()
            yield from shape_findings(records, callbacks.layout, required_if_final=())
            sources.append(RecordSource("the callbacks", lifecycles_in(records), callbacks.tools))
        for source in sources:
            yield from offered_names(trace).misspelt(f"the tools of {source.name}", source.tools or ())
        times_asked = Counter(id_of(step) for step in trace.steps)
        for source in sources:
            yield from lifecycle_findings(source.lifecycles, times_asked)
        yield from crosscheck_findings(trace, sources, settings)


def _last_line(path: Path) -> tuple[int, bytes] | None:
    last = None
    if path.exists():
        for number, line in enumerate(lines_of(path), 1):
            last = (number, line)
    return last


def _check_tool_names(tools: Collection[str] | None) -> None:
    if tools is None:
        return
    if isinstance(tools, str) or not tools or not all(isinstance(name, str) for name in tools):
        raise UsageError(f"tools must be a list of one or more tool names, not {tools!r}")
