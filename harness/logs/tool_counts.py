"""What became of each tool's calls in a log, whether or not a rule objects."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING

from harness.base.jsonvalues import JsonObject, fingerprint
from harness.checks.outcomes import outcome_of
from harness.checks.rules.arguments import has_invalid_arguments
from harness.checks.trace import Trace
from harness.settings.contracts import FAILURES
from harness.trace.steps import Step

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_TOOLS = 1000
OTHER_TOOLS = "(other tools)"
"""Stands for those beyond MOST_TOOLS, since a model can make up names without end."""


@dataclass(slots=True)
class CallCounts:
    calls: int = 0
    failures: int = 0
    invalid_arguments: int = 0
    failing_retries: int = 0
    """The calls that repeated one that had failed, with the same arguments, and failed too."""


@dataclass
class ToolCounts:
    by_tool: dict[str, CallCounts] = field(default_factory=dict)

    def add(self, trace: Trace) -> None:
        failed: set[Step] = set()
        for step in trace.steps:
            counts = self._counts_of(step.call.name)
            counts.calls += 1
            if has_invalid_arguments(step):
                counts.invalid_arguments += 1
            if (step.answer or step.runs) and outcome_of(step, trace) in FAILURES:
                counts.failures += 1
                failed.add(step)
        if len(failed) > 1:
            for step in _failing_retries(trace, failed):
                self._counts_of(step.call.name).failing_retries += 1

    def rows(self) -> list[JsonObject]:
        """The tools that fail most come first, and then those that are called most."""
        ordered = sorted(self.by_tool.items(), key=lambda item: (-item[1].failures, -item[1].calls, item[0]))
        return [{"tool": name, **asdict(counts)} for name, counts in ordered]

    def frame(self) -> "DataFrame":
        import pandas

        rows = self.rows()
        columns = {"tool": object} | {each.name: int for each in fields(CallCounts)}
        return pandas.DataFrame(
            {name: pandas.Series([row[name] for row in rows], dtype=kind) for name, kind in columns.items()}
        )

    def _counts_of(self, tool: str) -> CallCounts:
        if tool not in self.by_tool:
            tool = tool if len(self.by_tool) < MOST_TOOLS else OTHER_TOOLS
            self.by_tool.setdefault(tool, CallCounts())
        return self.by_tool[tool]


def _failing_retries(trace: Trace, failed: set[Step]) -> set[Step]:
    """Two equal calls in one batch are no retry, and neither is a call after an equal one has succeeded."""
    retries: set[Step] = set()
    for conversation in trace.conversations:
        last_failed: dict[Hashable, bool] = {}
        for batch in conversation.batches:
            retries.update(step for step in batch if step in failed and last_failed.get(_identity(step)))
            last_failed |= {_identity(step): step in failed for step in batch}
    return retries


def _identity(step: Step) -> Hashable:
    call = step.call
    return call.name, call.raw_arguments if call.arguments is None else fingerprint(call.arguments)
