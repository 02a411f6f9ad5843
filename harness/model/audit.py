"""Check an audit log by itself, or a test's audit log and callbacks along with its Trace."""

import time
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.checks.audit.crosscheck import Account, disagreements, id_of
from harness.checks.audit.integrity import life_faults, shape_faults
from harness.checks.audit.lifecycles import lives_in
from harness.checks.audit.records import FIELDS, Layout, Record, lines_of, read_log
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.trace import Trace
from harness.checks.verdict import graded
from harness.model.callbacks import Receiver
from harness.settings import Settings
from harness.settings.contracts import Status

Fields = Mapping[str, str | None] | None
Statuses = Mapping[str, Status] | None
_STILL_TO_COME = ("unrecorded-call", "no-final-record")
_POLL_SECONDS = 0.05


class CheckedLog(NamedTuple):
    calls: int
    findings: list[Finding]
    unreadable: list[str]
    """For each line that could not be read, its place and the cause."""


def check_audit_log(path: Path, layout: Layout, settings: Settings) -> CheckedLog:
    """Raises UsageError for a file with no record in it."""
    records, unreadable = read_log(path, layout)
    if not records:
        wanted = f"no line has {layout.names['call_id'][0]!r}; is it an audit log, and are its fields mapped?"
        raise UsageError(unreadable[0] if unreadable else f"{path}: {wanted}")
    lives = lives_in(records)
    findings = [*shape_faults(records, layout, FIELDS), *life_faults(lives, {})]
    return CheckedLog(len(lives), graded(findings, settings), unreadable)


@dataclass(frozen=True, slots=True)
class _Log:
    path: Path
    layout: Layout
    tools: Collection[str] | None
    old_end: tuple[int, bytes] | None
    """The number and text of the last line from before the test. While it stands, all up to it is skipped."""

    def read(self) -> tuple[list[Record], list[str]]:
        if not self.path.exists():
            return [], []
        appended = self.old_end and self.old_end in enumerate(lines_of(self.path), 1)
        return read_log(self.path, self.layout, self.old_end[0] if self.old_end and appended else 0)


@dataclass(frozen=True, slots=True)
class _Callbacks:
    receiver: Receiver
    layout: Layout
    tools: Collection[str] | None
    wait: float

    def read(self) -> list[Record]:
        bodies = enumerate(list(self.receiver.received), 1)
        return [self.layout.record(body, f"callback {number}") for number, body in bodies]


class AuditCollector:
    """The audit logs and callback receivers of one test."""

    def __init__(self) -> None:
        self._logs: list[_Log] = []
        self._callbacks: list[_Callbacks] = []

    def add_log(
        self, path: Path, fields: Fields, statuses: Statuses, tools: Collection[str] | None, *, from_start: bool
    ) -> None:
        old = deque(enumerate(lines_of(path), 1) if path.exists() and not from_start else (), maxlen=1)
        self._logs.append(_Log(path.absolute(), Layout(fields, statuses), _names(tools), old[0] if old else None))

    def add_receiver(self, fields: Fields, statuses: Statuses, tools: Collection[str] | None, wait: float) -> Receiver:
        layout = Layout(fields, statuses)
        self._callbacks.append(_Callbacks(Receiver(), layout, _names(tools), wait))
        return self._callbacks[-1].receiver

    def check(self, trace: Trace, settings: Settings) -> list[Finding]:
        """Ungraded findings. Callbacks are often sent in the background, so a missing one gets time to arrive."""
        if not (self._logs or self._callbacks):
            return []
        deadline = time.monotonic() + max((callbacks.wait for callbacks in self._callbacks), default=0)
        while True:
            findings = list(dict.fromkeys(self._findings(trace, settings)))
            worth_waiting = any(found.rule in _STILL_TO_COME for found in graded(findings, settings))
            if not worth_waiting or time.monotonic() >= deadline:
                return findings
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        for callbacks in self._callbacks:
            callbacks.receiver.close()

    def _findings(self, trace: Trace, settings: Settings) -> Iterator[Finding]:
        accounts = []
        for log in self._logs:
            records, unreadable = log.read()
            for problem in unreadable:
                yield finding("record-shape", "", problem, hint="write each record as one line of JSON, in one write")
            yield from shape_faults(records, log.layout, FIELDS)
            name = "the audit log" if log.path.exists() else f"the audit log (there is no {log.path})"
            accounts.append(Account(name, lives_in(records), log.tools))
        for callbacks in self._callbacks:
            records = callbacks.read()
            yield from shape_faults(records, callbacks.layout, ())
            accounts.append(Account("the callbacks", lives_in(records), callbacks.tools))
        times_asked = Counter(map(id_of, trace.steps))
        for account in accounts:
            yield from life_faults(account.lives, times_asked)
        yield from disagreements(trace, accounts, settings)


def _names(tools: Collection[str] | None) -> Collection[str] | None:
    if tools is not None and (isinstance(tools, str) or not tools or not all(isinstance(name, str) for name in tools)):
        raise UsageError(f"tools must be a list of one or more tool names, not {tools!r}")
    return tools
