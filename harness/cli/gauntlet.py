"""Play known failure modes of models and servers against any agent, with no test written.

COMMAND starts once for each trial, with the prompt on its stdin, and variables such as OPENAI_BASE_URL pointing
at the harness. The model calls only the tool that you name. That tool really runs many times, so name a harmless one.
"""

import os
import shlex
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from harness.base.errors import AGENT_WRONG, MISUSED, PASSED, UsageError
from harness.base.jsonvalues import Json, JsonObject, parse
from harness.base.text import unknown
from harness.cli.outcome import Outcome

if TYPE_CHECKING:
    from harness.gauntlet.results import TrialResult

EXAMPLE = "harness gauntlet --tool get_weather -- python agent.py"
_DEFAULTS = {"prompt": None, "arguments": None, "side_answer": None, "max_requests": 100, "timeout": None}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--tool", required=True, metavar="NAME", help="the one tool that the model calls")
    add("--trial", action="append", metavar="NAME", help="play only this trial, and show its requests; repeatable")
    add("--skip", action="append", default=[], metavar="NAME", help="leave this trial out; repeatable")
    add("--prompt", metavar="TEXT", help="what the agent reads on stdin (default: a request to use the tool)")
    add(
        "--arguments",
        metavar="JSON",
        help="valid arguments for the tool, as an object or a list of objects (default: made from its schema)",
    )
    add(
        "--side-answer",
        metavar="TEXT",
        help="the reply to a request that does not offer the tool, such as one for a title (default: OK)",
    )
    add(
        "--max-requests",
        type=int,
        metavar="N",
        help="the agent must stop an endless loop within this many requests (default: 100)",
    )
    add(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="an agent that is silent for this long counts as hung (default: the `timeout` setting, or 30)",
    )
    add("--jobs", type=int, metavar="N", help="how many trials to run at once (default: two for each core, at most 8)")
    add("command", nargs="+", metavar="COMMAND", help="the command that starts the agent, after --")
    parser.set_defaults(**_DEFAULTS)


def run(arguments: Namespace) -> Outcome:
    from harness.gauntlet.command import run_command
    from harness.gauntlet.plan import plan_for
    from harness.gauntlet.text import report
    from harness.gauntlet.trials import TRIALS
    from harness.settings import load_settings

    for name in (*(arguments.trial or ()), *arguments.skip):
        if name not in TRIALS:
            raise UsageError(unknown("trial", name, TRIALS))
    if not (names := [name for name in dict.fromkeys(arguments.trial or TRIALS) if name not in arguments.skip]):
        raise UsageError("--skip leaves no trial to play")
    jobs = min(8, 2 * (os.cpu_count() or 1)) if arguments.jobs is None else arguments.jobs
    if jobs < 1:
        raise UsageError("--jobs must be at least 1")
    plan = plan_for(
        arguments.tool,
        load_settings(),
        prompt=arguments.prompt,
        arguments=_parsed(arguments.arguments),
        side_answer=arguments.side_answer,
        max_requests=arguments.max_requests,
        timeout=arguments.timeout,
    )
    results = run_command(arguments.command, [TRIALS[name] for name in names], plan, jobs)
    traces = [
        {"name": each.trial.name, "trace": each.trace, "findings": each.findings} for each in results if each.trace
    ]
    return Outcome(
        _exit_code(results),
        {"tool": plan.tool, "trials": [_row(result, arguments) for result in results]},
        report(results, lambda name: _rerun(arguments, name), with_traffic=bool(arguments.trial)),
        lambda: {"traces": traces},
    )


def _exit_code(results: "list[TrialResult]") -> int:
    """A run in which no trial applied has shown nothing."""
    if any(result.passed is False for result in results):
        return AGENT_WRONG
    return PASSED if any(result.passed for result in results) else MISUSED


def _parsed(text: str | None) -> Json:
    try:
        return None if text is None else parse(text)
    except ValueError as error:
        raise UsageError(f"--arguments is not valid JSON: {error}") from None


def _row(result: "TrialResult", arguments: Namespace) -> JsonObject:
    trial, findings = result.trial, [found.to_json() for found in result.findings]
    row = {"name": trial.name, "passed": result.passed, "findings": findings, "summary": trial.summary}
    if result.passed is False:
        output = result.ending.output if result.ending else ""
        return row | {"cause": trial.cause, "fix": trial.fix, "rerun": _rerun(arguments, trial.name), "output": output}
    return row | ({"reason": result.reason} if result.reason else {})


def _rerun(arguments: Namespace, trial: str) -> str:
    chosen = {name: value for name, default in _DEFAULTS.items() if (value := getattr(arguments, name)) != default}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in chosen.items()]
    return shlex.join(
        ["harness", "gauntlet", "--tool", arguments.tool, *flags, "--trial", trial, "--", *arguments.command]
    )
