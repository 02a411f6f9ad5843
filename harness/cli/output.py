"""Print a command's outcome, as text or as one JSON object."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress

from harness.base.secrets import key_redactor
from harness.base.text import printable
from harness.cli.outcome import Outcome

JSON_VERSION = 1


def run_and_print(arguments: Namespace) -> int:
    with _stdout_to_stderr() if arguments.json else nullcontext():
        outcome: Outcome = arguments.run(arguments)
    document = {"version": JSON_VERSION, "command": arguments.subcommand, **outcome.data}
    _print(json.dumps(document, ensure_ascii=False) if arguments.json else printable(outcome.text))
    return outcome.exit_code


def warn(arguments: Namespace, problem: object) -> None:
    print(f"harness {arguments.subcommand}: {key_redactor()(printable(str(problem)))}", file=sys.stderr)


def complain(arguments: Namespace, error: object, exit_code: int) -> int:
    warn(arguments, error)
    if arguments.json:
        _print(json.dumps({"version": JSON_VERSION, "command": arguments.subcommand, "error": str(error)}))
    return exit_code


def _print(text: str) -> None:
    if text:
        with suppress(BrokenPipeError):  # the reader, such as `head`, has seen enough
            sys.stdout.flush()
            sys.stdout.buffer.write(f"{key_redactor()(text)}\n".encode(errors="backslashreplace"))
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
