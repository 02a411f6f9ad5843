"""The report as JUnit XML: a suite for each group of cases."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.base.jsonvalues import JsonObject
from harness.base.text import clip, printable
from harness.reports.cases import FAILING, problems_of, summary_line, title_of
from harness.reports.formatting import finding_text

_ELEMENTS = {
    "failed": "failure",
    "broken": "failure",
    "changed": "failure",
    "error": "error",
    "skipped": "skipped",
    "xfailed": "skipped",
}
_COUNTED_ELEMENTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(report: JsonObject) -> str:
    cases = report["cases"]
    if report["verdict"] != "passed" and not any(case["status"] in FAILING for case in cases):
        cases = [*cases, _case_for_the_run(report)]
    if report.get("regressions"):
        cases = [_case_for_regressions(report), *cases]
    groups = defaultdict(list)
    for case in cases:
        groups[case["group"]].append(case)
    root = Element("testsuites", _totals(cases), name=f"harness {report['command']}")
    for name, group in groups.items():
        suite = SubElement(root, "testsuite", _totals(group), name=name)
        suite.extend(_testcase(case, report) for case in group)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'


def _case_for_the_run(report: JsonObject) -> JsonObject:
    """A run that failed with no failing case, such as one that found no test, must not look green."""
    message = " ".join([f"{report['headline']}.", *report["notes"]])
    return {"id": "the run", "group": report["command"], "status": "error", "findings": [], "message": message}


def _case_for_regressions(report: JsonObject) -> JsonObject:
    """JUnit has no headline and no warning. A skipped case is not green, and leaves failing to the gates."""
    name, message = "against the baseline", report["headline"]
    return {"id": name, "group": report["command"], "status": "skipped", "findings": [], "message": message}


def _totals(cases: list[JsonObject]) -> dict[str, str]:
    elements = [_ELEMENTS.get(case["status"]) for case in cases]
    counts = {name: str(elements.count(element)) for name, element in _COUNTED_ELEMENTS.items()}
    seconds = sum(case.get("seconds", 0) for case in cases)
    return {"tests": str(len(cases)), **counts, "time": f"{seconds:.3f}"}


def _testcase(case: JsonObject, report: JsonObject) -> Element:
    classname, name = case["group"], title_of(case)
    if report["command"] == "run" and "::" in name:
        classname, _, name = name.partition("::")
    testcase = Element("testcase", classname=classname, name=name, time=f"{case.get('seconds', 0):.3f}")
    problems = problems_of(case)
    findings = "\n\n".join(map(finding_text, problems))
    if element := _ELEMENTS.get(case["status"]):
        kind = problems[0]["rule"] if problems else case["status"]
        outcome = SubElement(testcase, element, type=kind, message=clip(summary_line(case), 500))
        parts = [findings, case.get("advice")]
        if case.get("message") != findings:
            parts.append(case.get("message"))
        outcome.text = "\n\n".join(part for part in parts if part)
    elif findings:
        SubElement(testcase, "system-out").text = findings
    return testcase
