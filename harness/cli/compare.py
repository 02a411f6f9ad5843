"""Compare two score runs, case by case: the difference, whether it is more than noise, and which cases changed."""

from argparse import ArgumentParser, Namespace

from harness.cli.gate_flags import add_relative_gates
from harness.cli.outcome import Outcome
from harness.scoring.compare_run import run_compare
from harness.scoring.comparison import paired_rows
from harness.scoring.gates import exit_code_for
from harness.scoring.report_details import saved_samples
from harness.scoring.text import comparison_text, headline

EXAMPLE = "harness compare reports/before reports/after --fail-on-drop"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE", help="a folder that `harness score --out` wrote")
    parser.add_argument("new", metavar="NEW", help="another such folder, or the same one with --variants")
    parser.add_argument(
        "--variants", nargs=2, metavar=("BASE", "NEW"), help="the two variants to compare, if a run has several"
    )
    add = parser.add_argument_group("gates (exit code 1)").add_argument
    add("--fail-on-drop", action="store_true", help="fail if the accuracy is significantly lower in NEW")
    add_relative_gates(add)


def run(arguments: Namespace) -> Outcome:
    compared = run_compare(arguments.base, arguments.new, arguments.variants, vars(arguments))
    comparison, findings = compared.comparison, compared.findings
    return Outcome(
        exit_code=exit_code_for(findings),
        data=comparison | {"findings": [found.to_json() for found in findings]},
        text="\n\n".join(filter(None, [headline([comparison]), comparison_text(comparison), *map(str, findings)])),
        details=lambda: {
            "pairs": paired_rows(compared.base, compared.new),
            "base_samples": saved_samples(comparison["base"]),
            "new_samples": saved_samples(comparison["new"]),
        },
    )
