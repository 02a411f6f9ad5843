"""Run a command, write its reports, and print its outcome as text or as one JSON object. Secrets stay out of all."""

import json
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.base.errors import PROVIDER_FAILED, ProviderError, UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.patches import added_variables
from harness.base.redaction import Redactor, key_redactor
from harness.base.text import printable
from harness.cli.outcome import Outcome
from harness.reports.flags import files_asked
from harness.reports.redaction import redacted
from harness.reports.writing import check_files, write_reports, written_lines
from harness.settings import Settings, load_settings

JSON_VERSION = 1


def run_and_print(arguments: Namespace) -> int:
    check_files(files_asked(arguments))
    settings = load_settings()
    if settings.rules and not settings.plugins:  # else the command checks them, once it has imported the plugins
        from harness.checks.registry import check_rule_names

        check_rule_names(settings)
    with _stdout_to_stderr() if arguments.json else nullcontext(), _plain_warnings(arguments):
        with added_variables(_placeholders(arguments, settings)):
            outcome: Outcome = arguments.run(arguments)
        settings = load_settings(arguments.project) if arguments.project else settings
        redact = replace(settings.redactor(), by_name=not outcome.made_up_values)
        extra = _report(arguments, outcome, settings, redact)
    if arguments.json:
        _print_json(arguments, redacted(outcome.data, redact) | extra)
    else:
        _print(printable("\n".join(filter(None, [redact(outcome.text), *written_lines(extra.get("reports", {}))]))))
    return PROVIDER_FAILED if "error" in extra else outcome.exit_code


def warn(arguments: Namespace, problem: object) -> None:
    print(f"harness {arguments.subcommand}: {printable(_hidden(arguments, problem))}", file=sys.stderr)


def complain(arguments: Namespace, error: object, exit_code: int) -> int:
    warn(arguments, error)
    if arguments.json:
        _print_json(arguments, {"error": _hidden(arguments, error)})
    return exit_code


def _placeholders(arguments: Namespace, settings: Settings) -> dict[str, str]:
    """For commands that do not run the user's agent, but import its code, which may build its client at import."""
    only_imports = arguments.subcommand in ("init", "import", "check", "lint")
    runs_tools = arguments.subcommand == "fuzz" and arguments.target
    asks_by_itself = arguments.subcommand == "score" and arguments.tools and not arguments.agent
    if not (settings.placeholder_keys and (only_imports or runs_tools or asks_by_itself)):
        return {}
    from harness.wire import placeholder_keys_for, placeholders_for

    if only_imports:
        return placeholders_for(os.environ)
    return placeholder_keys_for(settings.environment())  # these commands may need `.env` and the cloud accounts


def _report(arguments: Namespace, outcome: Outcome, settings: Settings, redact: Redactor) -> JsonObject:
    """More keys for `--json`: where the reports went or, so that the outcome is still printed, why they could not."""
    if not (files := files_asked(arguments)):
        return {}
    from harness.reports.document import build_report

    report = build_report(arguments.subcommand, outcome.exit_code, outcome.data | outcome.details(), redact)
    try:
        return {"reports": write_reports(report, files, settings)}
    except ProviderError as error:
        warn(arguments, error)
        return {"error": str(error)}


def _hidden(arguments: Namespace, problem: object) -> str:
    try:
        return load_settings(arguments.project).redactor()(str(problem))
    except UsageError:  # the settings are the problem
        return key_redactor()(str(problem))


def _print_json(arguments: Namespace, data: JsonObject) -> None:
    document = {"version": JSON_VERSION, "command": arguments.subcommand, **data}
    text = json.dumps(document, ensure_ascii=False)
    # JSON leaves some control characters raw, and a key can stand in an object's own keys.
    _print(replace(key_redactor(), by_name=False)(text if printable(text) == text else json.dumps(document)))


def _print(text: str) -> None:
    if text:
        with suppress(BrokenPipeError):  # the reader, such as `head`, has seen enough
            sys.stdout.flush()
            sys.stdout.buffer.write(f"{text}\n".encode(errors="backslashreplace"))
            sys.stdout.buffer.flush()


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Keep what the user's tools, tests and child processes print out of the JSON."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


@contextmanager
def _plain_warnings(arguments: Namespace) -> Iterator[None]:
    """The harness's own warnings are about the user's input, so they are shown without a place in its source."""
    usual, package = warnings.formatwarning, Path(__file__).parent.parent

    def format_warning(message: Warning | str, category: type[Warning], filename: str, *rest: Any, **more: Any) -> str:
        if category is UserWarning and Path(filename).is_relative_to(package):
            return f"harness {arguments.subcommand}: warning: {printable(_hidden(arguments, message))}\n"
        return usual(message, category, filename, *rest, **more)

    warnings.formatwarning = format_warning
    try:
        yield
    finally:
        warnings.formatwarning = usual
