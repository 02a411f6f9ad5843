"""The report as a Markdown summary. Users' text stands only in code spans and fences, where nothing is markup."""

import re
from collections.abc import Iterable, Iterator

from harness.base.jsonvalues import JsonObject
from harness.base.text import clip, count, printable
from harness.reports import formatting
from harness.reports.cases import FAILING, problems_of, title_of

MOST_BYTES = 60_000
"""GitHub takes 65,536 characters in a comment."""

_MOST_CASES, _MOST_ROWS, _MOST_NAMES = 20, 40, 20
_CUT = "The rest did not fit here; the HTML report has all of it."
_MARKS = {"passed": "✅", "failed": "❌"}


def markdown_summary(report: JsonObject, most_bytes: int = MOST_BYTES) -> str:
    """Whole blocks, for as long as they fit. Empty if not even the heading does."""
    kept: list[str] = []
    room = most_bytes - len(_CUT) - 2
    for block in map(printable, filter(None, _blocks(report))):
        room -= len(block.encode()) + 2
        if room < 0:
            kept += [_CUT] if kept else []
            break
        kept.append(block)
    return "".join(f"{block}\n\n" for block in kept)


def _blocks(report: JsonObject) -> Iterator[str]:
    mark = _MARKS.get(report["verdict"], "⚠️")
    yield f"## {mark} harness {report['command']}: {formatting.verdict_words(report).lower()}"
    yield " ".join(map(_plain, [f"{report['headline']}.", *report["notes"]]))
    yield _table(["Level", "Tests"], ([_plain(name), formatting.outcomes(n)] for name, n in report["levels"].items()))
    yield _table(["Variant", "Cases", "Accuracy", "95% interval"], map(_variant, report["variants"]))
    yield from map(_comparison, report["comparisons"])
    yield _table(["Tool", "Examples", "Constraints tried"], map(_coverage, report["coverage"]))
    yield _table(["Where to look", "Cause", "Rule", "Count", "First in"], map(_cause, report["triage"]))
    failing = [one for one in report["cases"] if one["status"] in FAILING]
    yield from map(_failure, failing[:_MOST_CASES])
    if len(failing) > _MOST_CASES:
        yield f"And {count(len(failing) - _MOST_CASES, 'more failing case')}, which the HTML report lists."


def _variant(variant: JsonObject) -> list[str]:
    interval = " to ".join(map(formatting.percent, variant["interval"] or [None]))
    return [_code(variant["name"]), f"{variant['cases']:,}", formatting.percent(variant["accuracy"]), interval]


def _comparison(one: JsonObject) -> str:
    base, new = map(_code, formatting.side_names(one))
    before, after = (formatting.percent(one[side]["accuracy"]) for side in ("base", "new"))
    lines = [f"{base} {before} → {new} {after}: **{_plain(one['verdict'])}** ({formatting.difference_words(one)})", ""]
    for key in ("broken", "mended"):
        names = [*map(_code, one[key][:_MOST_NAMES]), *(["..."] if len(one[key]) > _MOST_NAMES else [])]
        lines += [f"- {len(one[key]):,} {key}: {', '.join(names)}"] if names else []
    return "\n".join(lines).strip()


def _coverage(one: JsonObject) -> list[str]:
    tried = f"{len(one['tried'])} of {len(one['tried']) + len(one['not_tried'])}"
    return [_code(one["tool"]), f"{sum(one['examples'].values()):,}", tried]


def _cause(row: JsonObject) -> list[str]:
    return [_plain(row["stage"]), _plain(row["cause"]), _code(row["rule"]), formatting.amounts(row), _code(row["case"])]


def _failure(one: JsonObject) -> str:
    problems = problems_of(one)
    parts = [] if any(found["severity"] == "error" for found in problems) else [one.get("message", "")[-1500:]]
    parts += [clip(formatting.finding_text(found), 800) for found in problems[:3]]
    parts += [f"and {count(len(problems) - 3, 'more finding')}"] if len(problems) > 3 else []
    text = "\n\n".join(filter(None, [*parts, one.get("advice")]))
    fence = _fence(text, 3)
    return f"#### {_code(title_of(one))} in {_code(one['group'])}\n\n{fence}text\n{text}\n{fence}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    if not (body := list(rows)):
        return ""
    cells = [header, ["---"] * len(header), *body[:_MOST_ROWS]]
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells]
    return "\n".join(lines) + (f"\n\nAnd {count(len(body) - _MOST_ROWS, 'more row')}." if body[_MOST_ROWS:] else "")


def _code(text: str) -> str:
    line = clip(" ".join(text.split())) or " "
    fence, pad = _fence(line, 1), " " * ("`" in line)
    return f"{fence}{pad}{line}{pad}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _plain(text: str) -> str:
    """For our own words, which a saved report may not have kept."""
    return re.sub(r"[\\`*_\[\]<>&#~]", r"\\\g<0>", " ".join(text.split()))
