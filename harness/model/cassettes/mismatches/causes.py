"""Many recordings go out of date for one reason. Each reason is told once, with those that it concerns."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from harness.base.jsonvalues import JsonObject
from harness.base.text import count, printable, some
from harness.base.word_diff import edits_in
from harness.checks.rules.cassettes import OUT_OF_DATE

_MOST_CAUSES = 20
_MOST_DIFFS = 3
_MOST_NAMES = 3


@dataclass
class SharedCause:
    what: str
    diffs: dict[str, str] = field(default_factory=dict)
    """By the name of each test or sample."""
    advice: dict[str, None] = field(default_factory=dict)


def is_out_of_date(finding: JsonObject) -> bool:
    return finding["rule"] in OUT_OF_DATE and finding["severity"] == "error"


def shared_causes(findings: Iterable[tuple[str, JsonObject]]) -> list[SharedCause]:
    """From the name of each test or sample, and its finding as JSON. The commonest comes first."""
    causes: dict[str, SharedCause] = {}
    for name, finding in findings:
        for change in finding.get("changes") or [{"what": OUT_OF_DATE[finding["rule"]], "diff": ""}]:
            cause = causes.setdefault(change["what"], SharedCause(change["what"]))
            cause.diffs.setdefault(name, change["diff"])
            cause.advice |= dict.fromkeys(change.get("advice", "").splitlines())
    return sorted(causes.values(), key=lambda cause: -len(cause.diffs))


def cause_lines(causes: list[SharedCause], noun: str) -> list[str]:
    """They are numbered if there are several, and then one that does not concern all names a few."""
    everyone = {name for cause in causes for name in cause.diffs}
    lines = []
    for number, cause in enumerate(causes[:_MOST_CAUSES], 1):
        label = f"{number}. " if len(causes) > 1 else ""
        details = _diff_lines(cause, noun)
        if len(cause.diffs) < len(everyone):
            details.append(f"in {some(list(cause.diffs), _MOST_NAMES)}")
        details += [f"hint: {advice}" for advice in list(cause.advice)[:_MOST_DIFFS]]
        lines += [f"{label}{cause.what}: {count(len(cause.diffs), noun)}", *(f"   {line}" for line in details)]
    if len(causes) > _MOST_CAUSES:
        lines.append(f"and {count(len(causes) - _MOST_CAUSES, 'more cause')}")
    return list(map(printable, lines))


def _diff_lines(cause: SharedCause, noun: str) -> list[str]:
    diffs = list(filter(None, cause.diffs.values()))
    examples = {edits_in(diff): diff for diff in reversed(diffs)}
    edits = Counter(map(edits_in, diffs)).most_common()
    if len(edits) == 1:
        return diffs[:1]
    lines = [f"{examples[edit]}  ({count(times, noun)})" for edit, times in edits[:_MOST_DIFFS]]
    if others := edits[_MOST_DIFFS:]:
        lines.append(f"and in other ways in {count(sum(times for _, times in others), noun)}")
    return lines
