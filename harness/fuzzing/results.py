"""What a fuzz run found and covered, as data and as text."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from textwrap import indent

from harness.base.jsonvalues import JsonObject
from harness.base.text import clip, count, printable
from harness.checks.findings import Finding, errors_in


@dataclass
class Coverage:
    """How much of one tool's schema a fuzz run tested.

    A constraint, such as "quantity: minimum 1", is tried when an example broke it and the response showed whether
    the tool noticed.

    Attributes:
        tool: the tool's name.
        examples: how many were sent, by kind: "valid", "invalid", "malformed" and "safety".
        tried: the constraints that were tried.
        not_tried: the other constraints, each with the reason.
        past_lookup: how many valid calls were carried out, and not stopped by an answer such as "order not found".
    """

    tool: str
    examples: Counter[str] = field(default_factory=Counter)
    tried: list[str] = field(default_factory=list)
    not_tried: dict[str, str] = field(default_factory=dict)
    past_lookup: int = 0

    def to_json(self) -> JsonObject:
        """Return this tool's entry under `coverage` in `harness fuzz --json`."""
        return {
            "tool": self.tool,
            "examples": dict(self.examples),
            "past_lookup": self.past_lookup,
            "tried": self.tried,
            "not_tried": self.not_tried,
        }

    def __str__(self) -> str:
        examples, constraints = count(self.examples.total(), "example"), len(self.tried) + len(self.not_tried)
        past = f"{self.past_lookup:,} past the look-up"
        lines = [f"{self.tool}: {examples}, {past}, {len(self.tried)} of {constraints} constraints tried"]
        by_reason = defaultdict(list)
        for constraint, reason in self.not_tried.items():
            by_reason[reason].append(constraint)
        for reason, names in by_reason.items():
            lines.append(f"  not tried, since {reason}: {clip('; '.join(names), 160)}")
        return "\n".join(lines)


@dataclass
class FuzzRun:
    """What `harness.fuzz` returns. Printing it gives the text that `harness fuzz` prints.

    Attributes:
        seed: the seed that repeats the run.
        findings: what was found. `harness.fuzz` raises if any is an error, so a returned run has only warnings.
        coverage: the Coverage of each tool that was fuzzed, by its name.
        skipped: the reason why each other tool was skipped, by its name.
        sequences: how many sequences were "played", their "calls", and how many of those got "past_lookup". It is
            empty unless sequences were asked for.
    """

    seed: int
    findings: list[Finding] = field(default_factory=list)
    coverage: dict[str, Coverage] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    sequences: dict[str, int] = field(default_factory=dict)
    _notes: list[str] = field(default_factory=list, repr=False)
    """What the sequences could not check."""

    @property
    def tools(self) -> int:
        """How many tools were fuzzed."""
        return len(self.coverage)

    @property
    def examples(self) -> int:
        """How many examples were sent in all, not counting those for shrinking."""
        return sum(covered.examples.total() for covered in self.coverage.values())

    def to_json(self) -> JsonObject:
        """Return what `harness fuzz --json` prints."""
        return {
            "tools": self.tools,
            "examples": self.examples,
            "seed": self.seed,
            "findings": [found.to_json() for found in self.findings],
            "skipped": [{"tool": name, "reason": reason} for name, reason in self.skipped.items()],
            "coverage": [covered.to_json() for covered in self.coverage.values()],
            **({"sequences": {**self.sequences, "notes": self._notes}} if self.sequences else {}),
        }

    def summary(self) -> str:
        """Return the coverage, the skipped tools and the totals as text, without the findings."""
        lines = [str(covered) for covered in self.coverage.values()]
        lines += [f"{name}: skipped, since {reason}" for name, reason in self.skipped.items()]
        if self.sequences:
            played, calls = count(self.sequences["played"], "sequence"), count(self.sequences["calls"], "call")
            lines.append(f"{played}: {calls}, {self.sequences['past_lookup']:,} past the look-up")
            lines += [f"  {note}" for note in self._notes]
        errors = len(errors_in(self.findings))
        totals = (
            f"{count(self.tools, 'tool')}, {count(self.examples, 'example')}, seed {self.seed}: "
            f"{count(errors, 'error')}, {count(len(self.findings) - errors, 'warning')}"
        )
        lines.append(totals if self.tools else "nothing was fuzzed")
        return printable("\n".join(lines))

    def __str__(self) -> str:
        return "\n\n".join([*map(_with_test, self.findings), self.summary()])


def _with_test(found: Finding) -> str:
    test = found.details.get("regression_test")
    return f"{found}\n  regression test:\n{indent(test, '    ')}" if test else str(found)
