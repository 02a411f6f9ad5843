"""The report as JUnit XML: a suite for each group of cases."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.base.jsonvalues import JsonObject
from harness.base.text import clip, printable
from harness.reports.cases import FAILING, problems_of, summary_line, title_of
from harness.reports.formatting import finding_text

_ELEMENTS = {"failed": "failure", "broken": "failure", "error": "error", "skipped": "skipped", "xfailed": "skipped"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(report: JsonObject) -> str:
    cases = report["cases"]
    if report["verdict"] != "passed" and not any(one["status"] in FAILING for one in cases):
        cases = [*cases, _the_run(report)]
    groups = defaultdict(list)
    for one in cases:
        groups[one["group"]].append(one)
    root = Element("testsuites", _totals(cases), name=f"harness {report['command']}")
    for name, group in groups.items():
        SubElement(root, "testsuite", _totals(group), name=name).extend(_testcase(one, report) for one in group)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'


def _the_run(report: JsonObject) -> JsonObject:
    """A run that failed with no failing case, such as one that found no test, must not look green."""
    message = " ".join([f"{report['headline']}.", *report["notes"]])
    return {"id": "the run", "group": report["command"], "status": "error", "findings": [], "message": message}


def _totals(cases: list[JsonObject]) -> dict[str, str]:
    elements = [_ELEMENTS.get(one["status"]) for one in cases]
    counts = {name: str(elements.count(element)) for name, element in _COUNTS.items()}
    return {"tests": str(len(cases)), **counts, "time": f"{sum(one.get('seconds', 0) for one in cases):.3f}"}


def _testcase(one: JsonObject, report: JsonObject) -> Element:
    owner, name = one["group"], title_of(one)
    if report["command"] == "run" and "::" in name:
        owner, _, name = name.partition("::")
    testcase = Element("testcase", classname=owner, name=name, time=f"{one.get('seconds', 0):.3f}")
    problems = problems_of(one)
    findings, message = "\n\n".join(map(finding_text, problems)), one.get("message", "")
    if element := _ELEMENTS.get(one["status"]):
        kind = problems[0]["rule"] if problems else one["status"]
        outcome = SubElement(testcase, element, type=kind, message=clip(summary_line(one), 500))
        outcome.text = "\n\n".join(filter(None, [findings, one.get("advice"), message if message != findings else ""]))
    elif findings:
        SubElement(testcase, "system-out").text = findings
    return testcase
