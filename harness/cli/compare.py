"""Compare two score runs, case by case: the difference, whether it is more than noise, and which cases changed."""

from argparse import ArgumentParser, Namespace

from harness.base.errors import AGENT_WRONG, PASSED
from harness.checks.findings import errors_in
from harness.cli.outcome import Outcome
from harness.scoring.comparison import paired_rows
from harness.scoring.run import run_compare
from harness.scoring.text import comparison_text

EXAMPLE = "harness compare reports/before reports/after --fail-on-drop"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE", help="a folder that `harness score --out` wrote")
    parser.add_argument("new", metavar="NEW", help="another such folder, or the same one with --variants")
    parser.add_argument("--variants", nargs=2, metavar=("BASE", "NEW"), help="which two, where a run holds several")
    parser.add_argument("--fail-on-drop", action="store_true", help="exit with 1 on a significant drop")


def run(arguments: Namespace) -> Outcome:
    compared = run_compare(arguments.base, arguments.new, arguments.variants, arguments.fail_on_drop)
    comparison, findings = compared.comparison, compared.findings
    return Outcome(
        exit_code=AGENT_WRONG if errors_in(findings) else PASSED,
        data=comparison | {"findings": [found.to_json() for found in findings]},
        text="\n\n".join([comparison_text(comparison), *map(str, findings)]),
        details=lambda: {"pairs": paired_rows(compared.base, compared.new)},
    )
