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
from harness.reports.cases import FAILING, STATUSES, problems_of, summary_line
from harness.reports.triage import NO_RULE

_HERE = Path(__file__).parent


def html_page(report: JsonObject) -> str:
    style, script = _joined("overview.css", "cases.css"), _joined("elements.js", "case.js", "list.js")
    environment = Environment(
        loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {"formatting": formatting, "count": count, "link": _link, "statuses": STATUSES}
    cases = [one | {"gist": summary_line(one), "rules": _rules_of(one)} for one in report["cases"]]
    page = environment.get_template("report.html").render(
        report=report,
        cases=cases,
        counts=Counter(one["status"] for one in cases),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'",
    )
    return printable(page)


def _rules_of(one: JsonObject) -> list[str]:
    """The rows of the triage that count this case."""
    problems = problems_of(one)
    unexplained = one["status"] in FAILING and not any(found["severity"] == "error" for found in problems)
    return [*dict.fromkeys(found["rule"] for found in problems), *([NO_RULE] if unexplained else [])]


def _link(**filters: str) -> str:
    return f"#{urlencode(filters)}"


def _joined(*names: str) -> str:
    return "".join((_HERE / name).read_text(encoding="utf-8") for name in names)


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
