"""Show a cassette as a conversation, list the cassettes that no test uses, or find the secrets in cassettes."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base.errors import AGENT_WRONG, MISUSED, PASSED, UsageError
from harness.base.text import count
from harness.cli.outcome import Outcome

if TYPE_CHECKING:
    from harness.trace.steps import Entry

EXAMPLE = """harness cassettes show cassettes/tests/test_orders/test_refund.yaml
  harness cassettes unused --delete
  harness cassettes secrets"""
_SPEAKER_WIDTH = 10


def configure(parser: ArgumentParser) -> None:
    actions = (
        "`show` prints a cassette; `unused` runs the whole suite, and lists the cassettes that it did not use; "
        "`secrets` names each place that holds a credential, or something that the `redact` setting hides"
    )
    parser.add_argument("action", choices=("show", "unused", "secrets"), help=actions)
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="the cassette; for `secrets` also a folder (default: the project's)"
    )
    parser.add_argument("--delete", action="store_true", help="delete the unused cassettes, if every test passed")


def run(arguments: Namespace) -> Outcome:
    if arguments.action == "show" and arguments.file and not arguments.delete:
        return _show(arguments.file)
    if arguments.action == "unused" and not arguments.file:
        return _unused(arguments.delete)
    if arguments.action == "secrets" and not arguments.delete:
        return _secrets(arguments.file)
    raise UsageError("say either `show FILE`, `unused [--delete]` or `secrets [FILE]`")


def _secrets(given: str | None) -> Outcome:
    from harness.model.cassettes.leaks import cassettes_under, leaks_in
    from harness.settings import load_settings

    settings = load_settings()
    paths = cassettes_under(Path(given) if given else settings.root / settings.cassettes)
    found: list[dict[str, str]] = []
    unread: list[str] = []
    for path in paths:
        try:
            found += [{"file": os.path.relpath(path), "place": place} for place in leaks_in(path, settings)]
        except UsageError as error:
            unread.append(str(error))
    lines = [f"{one['file']}: {one['place']}" for one in found] + [f"not read: {problem}" for problem in unread]
    lines.append(f"{count(len(found), 'secret')} in {count(len(paths) - len(unread), 'cassette')}")
    if found:
        lines.append("revoke each credential, since version control keeps the old file, and record these again")
    exit_code = AGENT_WRONG if found else MISUSED if unread else PASSED
    return Outcome(exit_code, {"secrets": found, "unread": unread}, "\n".join(lines))


def _show(file: str) -> Outcome:
    from harness.logs import check

    blocks, conversations = [], []
    for trace in check(file):
        for conversation in trace.conversations:
            lines = [line for entry in conversation.entries for line in _lines(entry)]
            blocks.append("\n".join(_in_columns(speaker, text) for speaker, text in lines))
            conversations.append([{"speaker": speaker, "text": text} for speaker, text in lines])
    return Outcome(PASSED, {"conversations": conversations}, "\n\n".join(blocks))


def _in_columns(speaker: str, text: str) -> str:
    return speaker.ljust(_SPEAKER_WIDTH) + text.replace("\n", "\n" + " " * _SPEAKER_WIDTH)


def _lines(entry: "Entry") -> Iterator[tuple[str, str]]:
    message = entry.message
    if message.result:
        yield "result", f"[{message.result.call_id}] {message.result.text}"
    elif message.text or not message.calls:
        yield message.role, message.text
    for call in message.calls:
        yield "call", f"[{call.id}] {call.name}({call.raw_arguments})"


def _unused(delete: bool) -> Outcome:
    from harness.cli.run import run_pytest
    from harness.plugin.cassette_usage import CassetteUsage
    from harness.settings import load_settings

    settings = load_settings()
    usage = CassetteUsage(settings)
    in_this_process = ["-n", "0"] if find_spec("xdist") else []
    status = run_pytest(["-q", "--harness-record=none", *in_this_process], [usage])
    if status not in (0, 1) or (status and delete):
        raise UsageError("nothing was deleted, since a suite that does not pass cannot show what it uses")
    stale, others = ([os.path.relpath(path) for path in paths] for paths in usage.unused())
    deleted = stale if delete else []
    for path in deleted:
        Path(path).unlink()
    lines = [*stale, f"{count(len(stale), 'unused cassette')}{' deleted' if delete else ''}"]
    if others:
        lines += [
            "",
            *others,
            f"{len(others):,} more that this run did not open; no test owns them, so they stay",
        ]
    return Outcome(PASSED, {"unused": stale, "unclaimed": others, "deleted": deleted}, "\n".join(lines))
