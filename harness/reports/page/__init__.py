"""The report as one HTML file. The overview is rendered here; cases are drawn on demand, from embedded JSON."""

from base64 import b64encode
from collections import Counter
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.base.jsonvalues import JsonObject
from harness.base.text import count, printable
from harness.reports import formatting
from harness.reports.cases import STATUSES, is_unexplained_failure, problems_of, summary_line
from harness.reports.tool_coverage import PAGE_FUNCTIONS
from harness.reports.triage import NO_RULE
from harness.scoring.regressions import changes_in_measures

_HERE = Path(__file__).parent


def html_page(report: JsonObject) -> str:
    style = _joined("overview.css", "cases.css", "tool_coverage.css")
    script = _joined("elements.js", "diff.js", "case.js", "timeline.js", "list.js")
    environment = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {"formatting": formatting, "count": count, "link": _link, "statuses": STATUSES}
    environment.globals["changes_in_measures"] = changes_in_measures
    environment.globals |= PAGE_FUNCTIONS
    cases = [case | {"summary_line": summary_line(case), "rules": _rules_of(case)} for case in report["cases"]]
    page = environment.get_template("report.html").render(
        report=report,
        cases=cases,
        counts=Counter(case["status"] for case in cases),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_csp_hash(style)}; script-src {_csp_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'",
    )
    return printable(page)


def _rules_of(case: JsonObject) -> list[str]:
    """The rows of the triage that count this case."""
    rules = list(dict.fromkeys(found["rule"] for found in problems_of(case)))
    if is_unexplained_failure(case):
        rules.append(NO_RULE)
    return rules


def _link(**filters: str) -> str:
    return f"#{urlencode(filters)}"


def _joined(*names: str) -> str:
    return "".join((_HERE / name).read_text(encoding="utf-8") for name in names)


def _csp_hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
