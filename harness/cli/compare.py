"""Compare two score runs, case by case: the difference, whether it is more than noise, and which cases changed."""

from argparse import ArgumentParser, Namespace

from harness.base.errors import AGENT_WRONG, PASSED
from harness.cli.outcome import Outcome
from harness.scoring.comparison import choose, compare_sides, load_sides, paired_rows
from harness.scoring.gates import drop_findings
from harness.scoring.text import comparison_text

EXAMPLE = "harness compare reports/before reports/after --fail-on-drop"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE", help="a folder that `harness score --out` wrote")
    parser.add_argument("new", metavar="NEW", help="another such folder, or the same one with --variants")
    parser.add_argument("--variants", nargs=2, metavar=("BASE", "NEW"), help="which two, where a run holds several")
    parser.add_argument("--fail-on-drop", action="store_true", help="exit with 1 on a significant drop")


def run(arguments: Namespace) -> Outcome:
    names = arguments.variants or (None, None)
    base, new = choose(load_sides(arguments.base, "base"), names[0]), choose(load_sides(arguments.new, "new"), names[1])
    comparison = compare_sides(base, new)
    findings = drop_findings([comparison]) if arguments.fail_on_drop else []
    return Outcome(
        AGENT_WRONG if findings else PASSED,
        comparison | {"findings": [found.to_json() for found in findings]},
        "\n\n".join([comparison_text(comparison), *map(str, findings)]),
        lambda: {"pairs": paired_rows(base, new)},
    )
