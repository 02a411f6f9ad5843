"""Score tool selection over a file of cases: JSON Lines, YAML, CSV or BFCL.

The answers come from the endpoint in a provider's variables (or .env), such as OPENAI_BASE_URL, OPENAI_MODEL and
OPENAI_API_KEY, from recordings, from saved outputs, or from your own agent. An interrupted run resumes when the same
command is run again. A sample passes if its calls are right and no rule finds an error. Failed samples fail the command
only through a gate.
"""

import shlex
from argparse import ArgumentParser, Namespace
from os.path import relpath
from pathlib import Path
from typing import cast

from harness.base.errors import MISUSED, PROVIDER_FAILED, UsageError
from harness.cli.endpoint_flags import add_endpoint_flags, parameters_from
from harness.cli.gate_flags import add_relative_gates
from harness.cli.outcome import Outcome
from harness.cli.variant_flags import add_variant_flags, variant_options
from harness.model.cassettes import RECORD_HELP, RECORD_MODES, with_record_flag
from harness.model.cassettes.behaviour.rerecording import replaced_any, rerecording_lines
from harness.scoring.gates import exit_code_for
from harness.scoring.options import DEFAULT_CONCURRENCY, DEFAULT_RETRIES, DEFAULT_TIMEOUT, OPTION_NAMES, ScoreOptions
from harness.scoring.report_details import score_details
from harness.scoring.results import ScoreRun
from harness.scoring.run import run_score
from harness.scoring.sampling.upkeep import OutOfDate
from harness.scoring.store import RESULTS
from harness.scoring.text import summary_text
from harness.settings import load_settings

EXAMPLE = "harness score cases.yaml --tools tools.json --repeats 3 --min-accuracy 0.9"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("cases", metavar="CASES", help="a file of cases, or a suite file")
    parser.add_argument("--out", metavar="DIR", help="the folder for the run's results (default: reports/score)")
    parser.add_argument(
        "--tools", metavar="FILE", help="a file of tool definitions, or MODULE:NAME of an Executor or a list"
    )

    add = parser.add_argument_group("where the answers come from (default: the endpoint)").add_argument
    add(
        "--outputs",
        metavar="FILE",
        action="append",
        help="score saved outputs, or an earlier run's folder; repeat it to merge shards",
    )
    add("--agent", metavar="MODULE:NAME", help="score your own agent, a function that is called with each prompt")
    add("--cassettes", metavar="DIR", help="the folder of cassettes, with one for each sample")
    add("--record", choices=RECORD_MODES, help=RECORD_HELP)

    add = parser.add_argument_group("what is asked").add_argument
    add("--model", metavar="NAME", action="append", help="the model to ask; repeat it to compare models")
    add("--system", metavar="TEXT", help="the system prompt")
    add_variant_flags(add)
    add("--repeats", metavar="N", type=int, help="how many independent samples to take of each case (default: 1)")
    add("--variant", metavar="NAME", action="append", help="run only this variant; repeatable")
    add("--tag", metavar="TAG", action="append", help="run only the cases with this tag; repeatable")
    add("--shard", metavar="I/N", help="split the cases into N parts, and run only the I-th")

    add = parser.add_argument_group("the endpoint").add_argument
    add_endpoint_flags(add)
    add(
        "--concurrency",
        metavar="N",
        type=int,
        help=f"how many requests to send at once (default: {DEFAULT_CONCURRENCY}; 1 for an agent)",
    )
    add(
        "--timeout",
        metavar="SECONDS",
        type=float,
        help=f"the time limit for each request (default: {DEFAULT_TIMEOUT:g})",
    )
    add(
        "--retries",
        metavar="N",
        type=int,
        help=f"how often to retry after a 429, a 5xx or a timeout (default: {DEFAULT_RETRIES})",
    )

    add = parser.add_argument_group("gates (exit code 1)").add_argument
    add("--min-accuracy", metavar="FRACTION", type=float, help="fail if the accuracy of any variant is lower")
    add("--must-pass", metavar="CASE", action="append", help="fail if any sample of this case fails; repeatable")
    add(
        "--must-pass-tag",
        metavar="TAG",
        action="append",
        help="fail if any sample of a case with this tag fails; repeatable",
    )
    add("--max-cost", metavar="DOLLARS", type=float, help="fail if the mean cost of a sample is higher")
    add("--max-latency", metavar="SECONDS", type=float, help="fail if the 95th percentile of the latency is higher")
    add(
        "--baseline",
        metavar="DIR",
        help="fail if the accuracy is significantly below this earlier run's; the next three flags need it",
    )
    add_relative_gates(add)


def run(arguments: Namespace) -> Outcome:
    given = {name: value for name in OPTION_NAMES if (value := getattr(arguments, name, None)) is not None}
    given |= variant_options(arguments)
    if arguments.param:
        given["parameters"] = parameters_from(arguments.param)
    out = arguments.out or _default_folder()
    try:
        scored = run_score(arguments.cases, cast(ScoreOptions, given | {"out": out}))
    except OutOfDate as error:
        command = shlex.join(["harness", "score", *with_record_flag(arguments.words[1:], ["--record", "stale"])])
        raise UsageError(error.ending_in(command)) from None
    parts = [summary_text(scored.summary, scored.saved), *map(str, scored.findings)]
    if scored.folder == Path(out):
        parts.append(f"every case: {out}/{RESULTS}")
    else:
        parts.append(f"the earlier run in {out} is kept; every case of this one: {scored.folder}/{RESULTS}")
    if replaced_any(scored.rerecorded) or arguments.record == "stale":
        parts.append("\n".join(rerecording_lines(scored.rerecorded)))
    return Outcome(
        exit_code=_exit_code(scored),
        data=scored.summary | ({"rerecorded": scored.rerecorded} if replaced_any(scored.rerecorded) else {}),
        text="\n\n".join(parts),
        details=lambda: score_details(scored),
    )


def _exit_code(scored: ScoreRun) -> int:
    if scored.summary["missing_outputs"] or scored.summary["unknown_outputs"]:
        return MISUSED
    if scored.summary["provider_failures"] or scored.summary["cut_off"]:
        return PROVIDER_FAILED
    return exit_code_for(scored.findings)


def _default_folder() -> str:
    settings = load_settings()
    return relpath(settings.root / settings.reports / "score")
