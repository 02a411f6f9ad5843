"""Run any program against a scripted, replayed or recorded model on 127.0.0.1, then run the rules on its traffic."""

import signal
from argparse import REMAINDER, ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base.errors import AGENT_WRONG, PASSED, UsageError
from harness.cli.outcome import Outcome
from harness.model.cassettes import RECORD_MODES

if TYPE_CHECKING:
    from harness.model.model import Model
    from harness.settings import Settings

EXAMPLE = "harness exec --cassette cassettes/orders.yaml --record missing -- node agent.mjs"


def configure(parser: ArgumentParser) -> None:
    parser.usage = "harness exec (--cassette FILE | --script FILE) [options] -- COMMAND..."
    parser.add_argument("--cassette", type=Path, metavar="FILE", help="the recording to replay or to make")
    parser.add_argument(
        "--record",
        "--harness-record",
        choices=RECORD_MODES,
        default="none",
        help="record the cassette: never (the default), if it is not there, or afresh",
    )
    parser.add_argument("--script", type=Path, metavar="FILE", help="the model's replies, in YAML or JSON")
    parser.add_argument(
        "--upstream", metavar="URL", help="where to record from (default: OPENAI_BASE_URL or ANTHROPIC_BASE_URL)"
    )
    parser.add_argument(
        "--contract",
        metavar="CONTRACT",
        help="what every result must hold: standard, minimal, handoff, none, or a JSON or YAML file with a contract",
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="stop the program, and fail, after this long")
    parser.add_argument("command", nargs=REMAINDER, metavar="COMMAND", help="the program and its arguments")


def run(arguments: Namespace) -> Outcome:
    import shlex

    from harness.base.text import count
    from harness.checks.catalog import finding
    from harness.checks.findings import errors_in
    from harness.checks.verdict import graded
    from harness.runner.processes import Children

    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    _refuse_misuse(arguments, command)
    settings, before = _settings(arguments), _identity(arguments.cassette)
    with closing(_model(arguments, settings, command)) as model:
        with Children() as children:
            status = children.run(command, model.env, timeout=arguments.timeout).status
        failure = None if status == 0 else ChildProcessError(f"{command[0]} {_ending(status, arguments.timeout)}")
        findings = model.finish(failure)
    findings += graded([finding("program-failed", "", str(failure))] if failure else [], settings)

    trace, errors, recorded = model.trace, len(errors_in(findings)), _identity(arguments.cassette) != before
    counts = {"request": len(trace.exchanges), "call": len(trace.calls)}
    counts |= {"error": errors, "warning": len(findings) - errors}
    data = {f"{noun}s": number for noun, number in counts.items()}
    summary = ", ".join(count(number, noun) for noun, number in counts.items())
    return Outcome(
        AGENT_WRONG if errors else PASSED,
        {**data, "status": status, "recorded": recorded, "findings": [found.to_json() for found in findings]},
        "\n\n".join([*map(str, findings), summary + (f"; recorded {arguments.cassette}" if recorded else "")]),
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


def _model(arguments: Namespace, settings: "Settings", command: list[str]) -> "Model":
    """Every input is read here, so that the program does not start, and have its effects, for nothing."""
    from harness.base.secrets import url_without_keys
    from harness.model.cassettes.store import load_cassette
    from harness.model.model import Model
    from harness.model.script_files import load_script

    cassette = arguments.cassette
    if cassette and arguments.record == "none" and not cassette.exists():
        raise UsageError(f"{cassette}: there is no such cassette; record it with --record missing")
    if cassette and arguments.record != "all" and cassette.exists():
        load_cassette(cassette)
    given = {"--cassette": cassette, "--script": arguments.script, "--record": "all"}
    given["--upstream"] = arguments.upstream and url_without_keys(arguments.upstream)
    again = ["harness", "exec", *(str(word) for pair in given.items() if pair[1] for word in pair), "--", *command]
    model = Model(settings, cassette=cassette, record=arguments.record, record_command=again if cassette else None)
    if arguments.script:
        model.script(*load_script(arguments.script))
    return model


def _identity(cassette: Path | None) -> int | None:
    """A saved cassette is a new file."""
    return cassette.stat().st_ino if cassette and cassette.exists() else None


def _ending(status: int | None, timeout: float) -> str:
    if status is None:
        return f"was stopped after {timeout:g} s"
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"
