"""What a fuzz run found and covered, as data and as text."""

from collections import Counter
from dataclasses import dataclass, field
from textwrap import indent

from harness.base.jsonvalues import JsonObject
from harness.base.text import clip, count, printable
from harness.checks.findings import Finding, errors_in


@dataclass
class Coverage:
    """Of one tool. A constraint is tried when an example broke it and the answer showed how the tool took that."""

    tool: str
    examples: Counter[str] = field(default_factory=Counter)
    """How many were sent, by kind: valid, invalid, malformed and safety."""
    tried: list[str] = field(default_factory=list)
    not_tried: dict[str, str] = field(default_factory=dict)
    """Each with the reason."""

    def to_json(self) -> JsonObject:
        return {"tool": self.tool, "examples": dict(self.examples), "tried": self.tried, "not_tried": self.not_tried}

    def __str__(self) -> str:
        total = len(self.tried) + len(self.not_tried)
        lines = [
            f"{self.tool}: {count(self.examples.total(), 'example')}, {len(self.tried)} of {total} constraints tried"
        ]
        for reason in dict.fromkeys(self.not_tried.values()):
            names = "; ".join(name for name, why in self.not_tried.items() if why == reason)
            lines.append(f"  not tried, since {reason}: {clip(names, 160)}")
        return "\n".join(lines)


@dataclass
class FuzzRun:
    seed: int
    findings: list[Finding] = field(default_factory=list)
    coverage: dict[str, Coverage] = field(default_factory=dict)
    """By name, for the tools that ran."""
    skipped: dict[str, str] = field(default_factory=dict)
    """By name, with the reason."""

    @property
    def tools(self) -> int:
        return len(self.coverage)

    @property
    def examples(self) -> int:
        return sum(covered.examples.total() for covered in self.coverage.values())

    def to_json(self) -> JsonObject:
        return {
            "tools": self.tools,
            "examples": self.examples,
            "seed": self.seed,
            "findings": [found.to_json() for found in self.findings],
            "skipped": [{"tool": name, "reason": reason} for name, reason in self.skipped.items()],
            "coverage": [covered.to_json() for covered in self.coverage.values()],
        }

    def summary(self) -> str:
        errors = len(errors_in(self.findings))
        totals = (
            f"{count(self.tools, 'tool')}, {count(self.examples, 'example')}, seed {self.seed}: "
            f"{count(errors, 'error')}, {count(len(self.findings) - errors, 'warning')}"
        )
        skipped = [f"{name}: skipped, since {reason}" for name, reason in self.skipped.items()]
        return printable(
            "\n".join([*map(str, self.coverage.values()), *skipped, totals if self.tools else "nothing was fuzzed"])
        )

    def __str__(self) -> str:
        return "\n\n".join([*map(_with_test, self.findings), self.summary()])


def _with_test(found: Finding) -> str:
    test = found.details.get("regression_test")
    return f"{found}\n  regression test:\n{indent(test, '    ')}" if test else str(found)
