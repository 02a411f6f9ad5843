"""Render a saved JSON report, as HTML unless you ask for another format."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.base.errors import PASSED
from harness.cli.outcome import Outcome
from harness.reports.flags import files_asked

EXAMPLE = "harness report report.json --html report.html --junit junit.xml"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a report that --report-json wrote")


def run(arguments: Namespace) -> Outcome:
    from harness.reports.document import load_report

    report = load_report(arguments.file)
    if not files_asked(arguments):
        arguments.html = ""
    data = {key: report[key] for key in ("verdict", "headline")}
    return Outcome(PASSED, data, report["headline"], lambda: {"report": report})
