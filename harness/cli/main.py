"""Parse the command line and turn each kind of failure into its exit code. Only the chosen command is imported."""

import argparse
import sys
from importlib import import_module

from harness.base.errors import MISUSED, PROVIDER_FAILED, ProviderError, UsageError
from harness.reports.flags import KINDS, with_bare_flag_filled

INTERRUPTED = 130

COMMANDS = {
    "init": "write a first suite, cases and settings for a project",
    "run": "run the tests through pytest, with a summary per level and a report",
    "check": "audit logs and cassettes",
    "import": "turn logged conversations into scenarios or selection cases",
    "score": "score tool selection over a file of cases",
    "compare": "compare two score runs, case by case",
    "fuzz": "fuzz the argument validation of tools",
    "lint": "check tool definitions, per provider",
    "exec": "run any program against a scripted, replayed or recorded model",
    "gauntlet": "play known failure modes against any agent",
    "doctor": "find out whether an endpoint really calls tools",
    "cassettes": "show, compare or convert cassettes, or find unused ones and secrets",
    "report": "render a saved JSON report again",
}
_REPORTING = ("run", "check", "score", "compare", "fuzz", "lint", "exec", "gauntlet", "cassettes", "report")
_EPILOG = """example:
  harness init && harness run

exit codes: 0 passed, 1 the agent is wrong, 2 misuse or unreadable input, 3 the provider or the machine failed"""


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    arguments = _parse(words)

    from harness.cli.output import complain, run_and_print

    try:
        return run_and_print(arguments)
    except UsageError as error:
        return complain(arguments, error, MISUSED)
    except ProviderError as error:
        return complain(arguments, error, PROVIDER_FAILED)
    except KeyboardInterrupt:
        return complain(arguments, "interrupted", INTERRUPTED)


def build_parser(*commands: str) -> argparse.ArgumentParser:
    """The parser, with the flags of the named commands filled in."""
    plain = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="harness", description="Test and evaluate tool-calling agents.", epilog=_EPILOG, formatter_class=plain
    )
    subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, formatter_class=plain, allow_abbrev=False)
        if name in commands:
            module = import_module(f"harness.cli.{name}")
            subparser.description, subparser.epilog = module.__doc__, f"example:\n  {module.EXAMPLE}"
            subparser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
            subparser.set_defaults(run=module.run, project=None)  # where the settings are, if not here
            module.configure(subparser)
            if name in _REPORTING:
                _add_report_flags(subparser)
    return parser


def _add_report_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reports").add_argument
    for name, kind in KINDS.items():
        add(f"--{name}", metavar="FILE", nargs="?" if name == "html" else None, help=kind.meaning)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = build_parser(*words[:1])
    arguments, rest = parser.parse_known_args(with_bare_flag_filled(words, "--html"))
    arguments.words = words
    if hasattr(arguments, "passed_on"):  # a command that wraps another program takes that program's flags too
        arguments.passed_on = rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments
