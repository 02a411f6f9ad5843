"""Run any program against a scripted, replayed or recorded model on 127.0.0.1, and check its requests."""

from argparse import REMAINDER, ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base.errors import AGENT_WRONG, PASSED, UsageError
from harness.cli.outcome import Outcome
from harness.model.cassettes import RECORD_HELP, RECORD_MODES

if TYPE_CHECKING:
    from harness.runner.scenario import Scenario
    from harness.settings import Settings

EXAMPLE = "harness exec --cassette cassettes/orders.yaml --record missing -- node agent.mjs"


def configure(parser: ArgumentParser) -> None:
    parser.usage = "harness exec (--cassette FILE | --script FILE) [options] -- COMMAND..."
    parser.add_argument("--cassette", type=Path, metavar="FILE", help="the cassette to replay or to record")
    parser.add_argument("--record", "--harness-record", choices=RECORD_MODES, default="none", help=RECORD_HELP)
    parser.add_argument("--script", type=Path, metavar="FILE", help="the model's replies, in YAML or JSON")
    parser.add_argument(
        "--fault",
        action="append",
        default=[],
        metavar="KIND[:OPTIONS]",
        help="make the model fail, as in 429:first=2 or hang:nth=1,seconds=5; repeatable",
    )
    parser.add_argument(
        "--upstream",
        metavar="URL",
        help="the base URL to record from (default: the `upstream` setting, or one such as $OPENAI_BASE_URL)",
    )
    parser.add_argument(
        "--contract",
        metavar="CONTRACT",
        help="the contract that every tool result must follow: standard, minimal, handoff, none, or a file",
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="stop the program, and fail, after this long")
    parser.add_argument("command", nargs=REMAINDER, metavar="COMMAND", help="the program and its arguments")


def run(arguments: Namespace) -> Outcome:
    import shlex

    from harness.base.text import count
    from harness.checks.findings import errors_in
    from harness.model.cassettes.behaviour.rerecording import Rerecording, replaced_any, rerecording_lines
    from harness.runner.agents import CommandAgent
    from harness.runner.processes import Children
    from harness.runner.run import run

    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    _refuse_misuse(arguments, command)
    settings = _settings(arguments)
    rerecording = Rerecording(None if arguments.record == "none" else arguments.cassette)
    with Children() as children:
        result = run(_scenario(arguments, command), CommandAgent(command, children), settings)

    trace, findings = result.trace, result.findings
    errors, recorded = len(errors_in(findings)), rerecording.is_saved
    comparisons = list(filter(None, [rerecording.comparison()]))
    counts = {
        "request": len(trace.exchanges),
        "call": len(trace.calls),
        "error": errors,
        "warning": len(findings) - errors,
    }
    data = {f"{noun}s": number for noun, number in counts.items()}
    summary = ", ".join(count(number, noun) for noun, number in counts.items())
    parts = [*map(str, findings), summary + (f"; recorded {arguments.cassette}" if recorded else "")]
    if replaced_any(comparisons):
        parts.append("\n".join(rerecording_lines(comparisons)))
    return Outcome(
        AGENT_WRONG if errors else PASSED,
        {
            **data,
            "status": result.ending.status,
            "recorded": recorded,
            **({"rerecorded": comparisons} if replaced_any(comparisons) else {}),
            "findings": [found.to_json() for found in findings],
        },
        "\n\n".join(parts),
        lambda: {"traces": [{"name": shlex.join(command), "trace": trace, "findings": findings}]},
    )


def _refuse_misuse(arguments: Namespace, command: list[str]) -> None:
    if not command:
        raise UsageError(f"name the program after --, as in: {EXAMPLE}")
    if not (arguments.cassette or arguments.script):
        raise UsageError("give the model's replies with --cassette FILE or --script FILE")
    if arguments.record != "none" and not arguments.cassette:
        raise UsageError("--record needs --cassette FILE")
    if arguments.cassette and arguments.cassette.is_dir():
        raise UsageError(f"{arguments.cassette}: is a folder; --cassette takes one file")
    if arguments.timeout is not None and not arguments.timeout > 0:
        raise UsageError(f"--timeout must be more than 0, not {arguments.timeout:g}")


def _settings(arguments: Namespace) -> "Settings":
    from harness.model.transports.upstream import checked_upstream
    from harness.settings import load_settings

    settings = load_settings()
    if arguments.upstream is not None:
        settings = settings.updated({"upstream": checked_upstream(arguments.upstream, "--upstream")}, "--upstream")
    return settings.with_contract(arguments.contract, "--contract")


def _scenario(arguments: Namespace, command: list[str]) -> "Scenario":
    """Every input is read here, so that the program does not start, and have its effects, for nothing."""
    from harness.cli.exec_faults import check_fault, fault_from_flag
    from harness.model.cassettes.store import load_cassette
    from harness.model.script_files import load_script
    from harness.runner.limits import Limits
    from harness.runner.scenario import Scenario, Turn

    cassette = arguments.cassette
    if cassette and arguments.record == "none" and not cassette.exists():
        raise UsageError(f"{cassette}: there is no such cassette; record it with --record missing")
    if cassette and arguments.record != "all" and cassette.exists():
        load_cassette(cassette)
    replies, in_the_file = load_script(arguments.script) if arguments.script else (None, [])
    if replies is None and not cassette:
        raise UsageError(f"{arguments.script}: holds no replies; add `script`, or give --cassette FILE")
    faults = [(f"{arguments.script}: faults[{index}]", fault) for index, fault in enumerate(in_the_file)]
    faults += [(f"--fault {text}", fault_from_flag(text)) for text in arguments.fault]
    for source, fault in faults:
        check_fault(fault, source, is_scripted=replies is not None)
    return Scenario(
        turns=[Turn(user=None, script=replies)],
        faults=[fault for _, fault in faults],
        cassette=cassette,
        record=arguments.record,
        record_command=_record_command(arguments, command) if cassette else None,
        limits=Limits(seconds=arguments.timeout),
    )


def _record_command(arguments: Namespace, command: list[str]) -> list[str]:
    from harness.base.redaction import url_without_keys

    words = ["harness", "exec", "--cassette", str(arguments.cassette)]
    if arguments.script:
        words += ["--script", str(arguments.script)]
    for fault in arguments.fault:  # what the program sends after one must be in the recording
        words += ["--fault", fault]
    words += ["--record", "stale"]
    if arguments.upstream:
        words += ["--upstream", url_without_keys(arguments.upstream)]
    return [*words, "--", *command]
