"""The report as one HTML file, with `styles/` and `scripts/` inside it.

`templates/` render the overview. The scripts draw the list of cases on demand, from the rows that are embedded as JSON.
"""

import json
from base64 import b64encode
from collections import Counter
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.base.jsonvalues import JsonObject
from harness.base.text import count, percent, printable
from harness.coverage import text as coverage_text
from harness.reports import formatting, tool_coverage
from harness.reports.cases import is_gate
from harness.reports.page import facets
from harness.reports.page.rows import change_name, listed_cases, rows_of
from harness.reports.triage import triage
from harness.scoring.regressions import changes_in_measures

_HERE = Path(__file__).parent
_STYLES = ("base.css", "overview.css", "figures.css", "list.css", "case.css")
_SCRIPTS = (
    *("base/elements.js", "base/json.js", "base/text.js", "base/diff.js"),
    *("case/finding.js", "case/timeline.js", "case/sides.js", "case/case.js"),
    *("list/search.js", "list/row.js", "list/list.js", "list/matches.js", "list/navigation.js"),
)
"""They become one script, which runs in this order."""
_NOUNS = {
    "run": "test",
    "check": "transcript",
    "exec": "run",
    "gauntlet": "trial",
    "fuzz": "tool",
    "lint": "tool",
    "cassettes": "cassette",
}

_templates = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"formatting": formatting, "facets": facets, "link": facets.link}
_templates.globals |= {"count": count, "percent": percent}
_templates.globals |= {"changes_in_measures": changes_in_measures, "change_name": change_name}
_templates.globals |= {"tool_coverage": tool_coverage, "coverage_text": coverage_text}


def html_page(report: JsonObject) -> str:
    style, script = _joined("styles", _STYLES), _joined("scripts", _SCRIPTS)
    cases, rows, noun = listed_cases(report), rows_of(report), _NOUNS.get(report["command"], "case")
    page = _templates.get_template("report.html").render(
        report=report,
        noun=noun,
        rows=facets.RowIndex(rows),
        total=len(rows),
        triage=triage(cases),
        gates=[found for case in report["cases"] if is_gate(case) for found in case["findings"]],
        mistakes=_mistakes(cases),
        left_out=[case["left_out"] for case in report["cases"] if "members" in case and "left_out" in case],
        data=_as_script({"rows": rows, "noun": noun, "statuses": facets.STATUS_LABELS}),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_csp_hash(style)}; script-src {_csp_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'",
    )
    return printable(page)


def _mistakes(cases: list[JsonObject]) -> list[JsonObject]:
    """Every cell off the diagonal of a confusion matrix, also of the tools that it has no room for."""
    cells = Counter((case["group"], *cell) for case in cases for cell in case.get("cells", ()) if cell[0] != cell[1])
    return [
        {"variant": variant, "expected": expected, "called": called, "times": times}
        for (variant, expected, called), times in cells.most_common()
    ]


def _as_script(data: JsonObject) -> str:
    """Only a `<` can end a script element, or open a comment in it."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _joined(folder: str, names: tuple[str, ...]) -> str:
    return "".join((_HERE / folder / name).read_text(encoding="utf-8") for name in names)


def _csp_hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
