"""The report as a Markdown summary. Users' text appears only in code spans and fences, where nothing is markup."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from harness.base.jsonvalues import JsonObject
from harness.base.text import clip, count, percent, printable
from harness.coverage.text import gaps_in_brief, headline_of, imports_of, side_effects_in_words
from harness.reports import formatting
from harness.reports.cases import FAILING, has_error, problems_of, title_of
from harness.reports.tool_coverage import most_gaps_first, tests_of
from harness.scoring.regressions import changes_in_measures

MAX_BYTES = 60_000
"""GitHub takes 65,536 characters in a comment."""

_MAX_CASES = 20
_MAX_FINDINGS = 3
_MAX_ROWS = 40
_MAX_NAMES = 20
_MAX_CONFUSED = 12
_MAX_PROMPTS = 3
_MAX_GAPS = 5
_MAX_TESTS = 10
_CUT_NOTE = "The rest did not fit here; the HTML report has all of it."
_SEPARATOR = "\n\n"
_NOVELTY = {True: ", a new failure", False: ", which failed in the baseline too", None: ""}
_CHANGES = {"fully_broken": "always passed before, and never now", "broken": "broken", "mended": "mended"}
_MARKS = {"good": "✅", "neutral": "✅", "warn": "⚠️", "bad": "❌"}


def markdown_summary(report: JsonObject, max_bytes: int = MAX_BYTES) -> str:
    """Whole blocks, for as long as they fit. Empty if not even the heading does."""
    kept: list[str] = []
    room = max_bytes - len(_CUT_NOTE + _SEPARATOR)
    for block in _blocks(report):
        if not block:
            continue
        text = printable(block) + _SEPARATOR
        room -= len(text.encode())
        if room < 0:
            if kept:
                kept.append(_CUT_NOTE + _SEPARATOR)
            break
        kept.append(text)
    return "".join(kept)


def _blocks(report: JsonObject) -> Iterator[str]:
    mark = _MARKS[formatting.verdict_tone(report)]
    yield f"## {mark} harness {report['command']}: {formatting.verdict_words(report).lower()}"
    as_note = _code if report["command"] == "cassettes" else _escaped  # those name the models
    yield " ".join([_escaped(f"{report['headline']}."), *map(as_note, report["notes"])])
    levels = [[_escaped(name), formatting.outcomes(counts)] for name, counts in report["levels"].items()]
    yield _table(["Level", "Tests"], levels)
    yield _table(["Variant", "Cases", "Accuracy", "95% interval"], map(_variant_row, report["variants"]))
    costs = [[_code(name), *cells] for name, *cells in formatting.cost_and_time(report["variants"])]
    yield _table(["Variant", *formatting.COST_AND_TIME], costs)
    yield _table(["Variant", "Check", *formatting.CHECK_FIGURES], _check_rows(report["variants"]))
    yield from map(_comparison, report["comparisons"])
    yield _table(["Variant", "Expected", "Called in its place", "Times", "Prompts"], _confused_rows(report["variants"]))
    yield _table(["Tool", "Examples", "Constraints tried"], map(_coverage_row, report["coverage"]))
    calls = [[_code(tool), *cells] for tool, *cells in formatting.call_counts(report)]
    yield _table(["Tool", *formatting.CALL_COUNTS.values()], calls)
    yield _table(["Where to look", "Cause", "Rule", "Count", "First in"], map(_triage_row, report["triage"]))
    failing = [case for case in report["cases"] if case["status"] in FAILING]
    yield from map(_failure, _most_telling(failing))
    if len(failing) > _MAX_CASES:
        noun = "more cassette" if report["command"] == "cassettes" else "more failing case"
        yield f"And {count(len(failing) - _MAX_CASES, noun)}, which the HTML report lists."
    if "tool_coverage" in report:
        yield from _tool_coverage(report["tool_coverage"])


def _tool_coverage(coverage: JsonObject) -> Iterator[str]:
    yield f"### Coverage\n\n{headline_of(coverage)}."
    yield _table(["Tool", "Covered", "Side effects", "Gaps"], _gap_rows(coverage))
    for text, language in [("\n".join(coverage["notes"]), "text"), (_first_tests(coverage), "python")]:
        if text:
            fence = _fence(text, min_length=3)
            yield f"{fence}{language}\n{text}\n{fence}"


def _gap_rows(coverage: JsonObject) -> Iterator[list[str]]:
    for tool in most_gaps_first(coverage):
        gaps = gaps_in_brief(tool)
        shown = ", ".join(map(_code, gaps[:_MAX_GAPS]))
        if len(gaps) > _MAX_GAPS:
            shown += f" and {len(gaps) - _MAX_GAPS:,} more"
        yield [_code(tool["tool"]), f"{tool['covered']:,} of {tool['total']:,}", side_effects_in_words(tool), shown]


def _first_tests(coverage: JsonObject) -> str:
    """As one file of Python. Empty if there is no gap."""
    tests = tests_of(coverage)
    parts = ["\n".join(imports_of(coverage["tools"])), *tests[:_MAX_TESTS]]
    if len(tests) > _MAX_TESTS:
        parts.append(f"# The HTML report has {len(tests) - _MAX_TESTS:,} more.")
    return "\n\n".join(parts)


def _most_telling(failing: list[JsonObject]) -> list[JsonObject]:
    """As many as are shown, in their order. A case's further trials give way to other cases."""
    seen: Counter[tuple[str, str]] = Counter()
    priorities = []
    for position, case in enumerate(failing):
        is_old = case.get("is_new_failure") is False
        priorities.append((seen[case["group"], case["id"]], is_old, position))
        seen[case["group"], case["id"]] += 1
    positions = [position for _, _, position in sorted(priorities)[:_MAX_CASES]]
    return [failing[position] for position in sorted(positions)]


def _variant_row(variant: JsonObject) -> list[str]:
    interval = " to ".join(map(percent, variant["interval"])) if variant["interval"] else "-"
    return [_code(variant["name"]), f"{variant['cases']:,}", percent(variant["accuracy"]), interval]


def _check_rows(variants: list[JsonObject]) -> Iterator[list[str]]:
    for variant in variants:
        for check in variant.get("checks", ()):
            yield [_code(variant["name"]), _code(formatting.check_title(check)), *formatting.check_figures(check)]


def _comparison(comparison: JsonObject) -> str:
    base_name, new_name = formatting.side_names(comparison)
    base = f"{_code(base_name)} {percent(comparison['base']['accuracy'])}"
    new = f"{_code(new_name)} {percent(comparison['new']['accuracy'])}"
    verdict = _escaped(formatting.comparison_verdict(comparison))
    lines = [f"{base} → {new}: **{verdict}** ({formatting.difference_words(comparison)})", ""]
    for key, change in _CHANGES.items():
        names = comparison.get(key)
        if names and (key != "fully_broken" or names != comparison["broken"]):
            listed = ", ".join(map(_code, names[:_MAX_NAMES]))
            more = ", ..." if len(names) > _MAX_NAMES else ""
            lines.append(f"- {len(names):,} {change}: {listed}{more}")
    lines += [f"- a sample's {change.replace('->', '→')}" for change in changes_in_measures(comparison)]
    return "\n".join(lines).strip()


def _confused_rows(variants: list[JsonObject]) -> list[list[str]]:
    """The variants share the rows evenly."""
    confused = [variant for variant in variants if variant.get("confused")]
    rows = []
    for variant in confused:
        for pair in variant["confused"][: max(1, _MAX_CONFUSED // len(confused))]:
            tools = [_confused_tool(pair, "expected"), _confused_tool(pair, "called")]
            rows.append([_code(variant["name"]), *tools, f"{pair['times']:,}", _confused_prompts(pair)])
    return rows[:_MAX_CONFUSED]


def _confused_tool(pair: JsonObject, side: str) -> str:
    name = _code(pair[side])
    if side == "called" and pair["is_distractor"]:
        name += " (a distractor)"
    description = pair[f"{side}_description"]
    if description is None:
        return name
    return f"{name}: {_code(description) if description else 'no description'}"


def _confused_prompts(pair: JsonObject) -> str:
    shown = [_code(one["prompt"] or one["case"]) for one in pair["prompts"][:_MAX_PROMPTS]]
    rest = pair["cases"] - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


def _coverage_row(covered: JsonObject) -> list[str]:
    tried, not_tried = len(covered["tried"]), len(covered["not_tried"])
    return [_code(covered["tool"]), f"{sum(covered['examples'].values()):,}", f"{tried} of {tried + not_tried}"]


def _triage_row(row: JsonObject) -> list[str]:
    counts = formatting.errors_and_warnings(row["errors"], row["warnings"])
    return [_escaped(row["stage"]), _escaped(row["cause"]), _code(row["rule"]), counts, _code(row["case"])]


def _failure(case: JsonObject) -> str:
    problems = problems_of(case)
    parts = []
    if not has_error(problems):
        parts.append(case.get("message", "")[-1500:])
    parts += [clip(formatting.finding_text(found), 800) for found in problems[:_MAX_FINDINGS]]
    if len(problems) > _MAX_FINDINGS:
        parts.append(f"and {count(len(problems) - _MAX_FINDINGS, 'more finding')}")
    parts.append(case.get("advice"))
    text = "\n\n".join(part for part in parts if part)
    fence = _fence(text, min_length=3)
    novelty = _NOVELTY[case.get("is_new_failure")]
    return f"#### {_code(title_of(case))} in {_code(case['group'])}{novelty}\n\n{fence}text\n{text}\n{fence}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    """Empty if there are no rows."""
    body = list(rows)
    if not body:
        return ""
    lines = []
    for row in [header, ["---"] * len(header), *body[:_MAX_ROWS]]:
        cells = [cell.replace("|", r"\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    if len(body) > _MAX_ROWS:
        lines += ["", f"And {count(len(body) - _MAX_ROWS, 'more row')}."]
    return "\n".join(lines)


def _code(text: str) -> str:
    line = clip(" ".join(text.split())) or " "
    fence = _fence(line, min_length=1)
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def _fence(text: str, min_length: int) -> str:
    """More backticks than the text has in a row."""
    longest_run = max((len(run) for run in re.findall("`+", text)), default=0)
    return "`" * max(min_length, longest_run + 1)


def _escaped(text: str) -> str:
    """For the harness's own phrases. They are escaped too, since a saved report may have been edited."""
    return re.sub(r"[\\`*_\[\]<>&#~]", r"\\\g<0>", " ".join(text.split()))
