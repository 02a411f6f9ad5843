"""The conversations of `harness check` that go into its report. Their size is bounded, however long the log is."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.checks.findings import Finding, errors_in
from harness.checks.trace import Trace
from harness.logs.tool_counts import ToolCounts
from harness.reports import timeline


class _KeptTranscript(NamedTuple):
    name: str
    file: str
    findings: Sequence[Finding]
    rows: list[JsonObject]
    by_tool: list[JsonObject]
    size: int


class KeptTranscripts:
    """Where room is short, a transcript with an error displaces one with a warning, and that one with no finding."""

    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._with_errors: list[_KeptTranscript] = []
        self._with_warnings: list[_KeptTranscript] = []
        self._clean: list[_KeptTranscript] = []
        self._room = timeline.MOST_CHARACTERS
        self._is_full = False
        self._clean_count = 0

    def add(self, name: str, file: str, trace: Trace, findings: Sequence[Finding]) -> None:
        if errors_in(findings):
            own, lesser = self._with_errors, [self._clean, self._with_warnings]
        elif findings:
            own, lesser = self._with_warnings, [self._clean]
        else:
            own, lesser = self._clean, []
            self._clean_count += 1
        if self._is_full and not any(lesser):
            return
        rows = timeline.timeline_of(trace, findings, self._redact)
        size = timeline.size_of(rows) + sum(len(str(found)) for found in findings)
        if size > timeline.MOST_CHARACTERS:
            rows = timeline.timeline_of(trace, findings, self._redact, timeline.IN_BRIEF)
            size = timeline.size_of(rows)
        counts = ToolCounts()
        counts.add(trace)
        own.append(_KeptTranscript(name, file, findings, rows, counts.rows(), size))
        self._room -= size
        for group in [*lesser, own]:
            while group and self._room < 0:
                self._room += group.pop().size
                self._is_full = True

    def details(self, listed: Sequence[Finding]) -> JsonObject:
        """`listed` are the findings that the command prints. Some belong to no transcript that was kept."""
        kept = [*self._with_errors, *self._with_warnings, *self._clean]
        in_place = {id(found) for one in kept for found in one.findings}
        return {
            "kept": [one._asdict() | {"findings": [found.to_json() for found in one.findings]} for one in kept],
            "other_findings": [found.to_json() for found in listed if id(found) not in in_place],
            "clean": self._clean_count,
            "is_full": self._is_full,
        }
