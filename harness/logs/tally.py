"""What a check has found so far. It stays the same size however long the log is."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.checks.findings import Finding
from harness.checks.review import Review
from harness.checks.rules.grounding import ungrounded_in
from harness.checks.trace import Trace
from harness.checks.verdict import judge
from harness.logs.tool_counts import ToolCounts
from harness.settings import Settings
from harness.sources.protocol import Transcript
from harness.sources.traces import placed, trace_of

MOST_FINDINGS = 20_000
FINDINGS_PER_RULE = 100
"""Kept even beyond MOST_FINDINGS, so that one noisy rule hides no other."""


@dataclass
class Tally:
    settings: Settings
    grounded: bool = False
    """Whether the identifiers and amounts in answers must come from somewhere."""
    tools: ToolCounts = field(default_factory=ToolCounts)
    transcripts: int = 0
    calls: int = 0
    failed_requests: int = 0
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Of every finding, by severity and rule."""
    findings: list[Finding] = field(default_factory=list)

    def check(self, transcript: Transcript) -> tuple[Trace, list[Finding]]:
        """Run the rules on a transcript, and count it."""
        trace = trace_of(transcript, self.settings)
        reviews = [Review(list(ungrounded_in(trace)))] if self.grounded else []
        findings = [placed(found, transcript) for found in judge(trace, *reviews)]
        self.tools.add(trace)
        self.transcripts += 1
        self.calls += len(trace.steps)
        self.failed_requests += sum(1 for exchange in transcript.exchanges if exchange.reply and exchange.reply.error)
        self.add(findings)
        return trace, findings

    def add(self, findings: Iterable[Finding]) -> None:
        """Count findings, from the rules or from any other check of the same logs."""
        for found in findings:
            self.counts[found.severity, found.rule] += 1
            if len(self.findings) < MOST_FINDINGS or self.counts[found.severity, found.rule] <= FINDINGS_PER_RULE:
                self.findings.append(found)

    def total(self, severity: str) -> int:
        return sum(number for (kind, _), number in self.counts.items() if kind == severity)
