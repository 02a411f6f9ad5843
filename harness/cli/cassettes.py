"""Show cassettes, compare two recordings, convert them, or find those that no test uses or that hold secrets."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from harness.base.errors import AGENT_WRONG, MISUSED, PASSED, UsageError
from harness.base.files import short_path
from harness.base.text import count
from harness.cli.outcome import Outcome
from harness.reports.flags import files_asked

if TYPE_CHECKING:
    from harness.trace.steps import Entry

EXAMPLE = """harness cassettes show cassettes/tests/test_orders/test_refund.yaml
  harness cassettes diff main --markdown changes.md
  harness cassettes diff old/ new/
  harness cassettes convert
  harness cassettes unused --delete
  harness cassettes secrets"""
_SPEAKER_WIDTH = 10
_FORMS = "`show FILE`, `diff [OLD] [NEW]`, `convert [PATH] [--format N]`, `unused [--delete]` or `secrets [PATH]`"
_PATHS_TAKEN = {"show": (1,), "diff": (0, 1, 2), "convert": (0, 1), "unused": (0,), "secrets": (0, 1)}


def configure(parser: ArgumentParser) -> None:
    actions = (
        "`show` prints a cassette; `diff` lists what the model now does differently; "
        "`convert` writes cassettes again in the current format; "
        "`unused` runs the whole suite, and lists the cassettes that it did not use; "
        "`secrets` names each place that holds a credential, or something that the `redact` setting hides"
    )
    paths = (
        "a cassette, or a folder of them (default: the project's); "
        "`diff` takes OLD and NEW, and OLD may be a git revision (default: HEAD)"
    )
    parser.add_argument("action", choices=tuple(_PATHS_TAKEN), help=actions)
    parser.add_argument("paths", nargs="*", metavar="PATH", help=paths)
    parser.add_argument("--delete", action="store_true", help="delete the unused cassettes, if every test passed")
    parser.add_argument(
        "--format", type=int, choices=(1, 2), help="the format to convert to (default: the `cassette_format` setting)"
    )
    parser.set_defaults(passed_on=[])  # argparse leaves over the paths that follow a flag


def run(arguments: Namespace) -> Outcome:
    action, paths = arguments.action, [*arguments.paths, *arguments.passed_on]
    if flags := [word for word in arguments.passed_on if word.startswith("-")]:
        raise UsageError(f"unrecognized arguments: {' '.join(flags)}")
    has_other_flag = (arguments.delete and action != "unused") or (arguments.format and action != "convert")
    if has_other_flag or len(paths) not in _PATHS_TAKEN[action]:
        raise UsageError(f"say either {_FORMS}")
    if action == "diff":
        return _diff(paths)
    if files_asked(arguments):
        raise UsageError("only `diff` writes reports")
    if action == "show":
        return _show(paths[0])
    if action == "unused":
        return _unused(arguments.delete)
    given = paths[0] if paths else None
    return _convert(given, arguments.format) if action == "convert" else _secrets(given)


def _diff(paths: list[str]) -> Outcome:
    from harness.model.cassettes.behaviour.comparison import has_changed
    from harness.model.cassettes.behaviour.files import compare_files, recorded_traces
    from harness.model.cassettes.behaviour.wording import summary_lines
    from harness.settings import load_settings

    settings = load_settings()
    if not paths or (len(paths) == 1 and Path(paths[0]).exists()):
        paths = ["HEAD", *paths]
    new = Path(paths[1] if len(paths) > 1 else short_path(settings.root / settings.cassettes))
    comparisons, unread = compare_files(paths[0], new, settings)
    lines = [*(f"not read: {problem}" for problem in unread), *summary_lines(comparisons, limit=None)]
    is_incomplete = bool(unread) or any(each["unread"] for each in comparisons)
    exit_code = _exit_code(has_found=any(map(has_changed, comparisons)), is_incomplete=is_incomplete)
    data = {"cassettes": comparisons, "unread": unread}
    return Outcome(exit_code, data, "\n".join(lines), lambda: {"recordings": recorded_traces(paths[0], new, settings)})


def _exit_code(*, has_found: bool, is_incomplete: bool) -> int:
    if has_found:
        return AGENT_WRONG
    return MISUSED if is_incomplete else PASSED


def _convert(given: str | None, format: int | None) -> Outcome:
    from harness.model.cassettes.converting import convert_cassette
    from harness.model.cassettes.discovery import cassettes_under
    from harness.settings import load_settings

    settings = load_settings()
    format = format or settings.cassette_format
    results, unread = {}, []
    for path in cassettes_under(Path(given) if given else settings.root / settings.cassettes):
        try:
            results[os.path.relpath(path)] = convert_cassette(Path(short_path(path)), format)
        except UsageError as error:
            unread.append(str(error))
    converted = {file: result for file, result in results.items() if result.bytes_after}
    left = [{"file": file, "reason": result.obstacle} for file, result in results.items() if result.obstacle]
    before = sum(result.bytes_before for result in converted.values())
    after = sum(result.bytes_after or 0 for result in converted.values())
    lines = [f"left alone: {one['file']}: {one['reason']}" for one in left] + [f"not read: {one}" for one in unread]
    lines.append(f"{count(len(converted), 'cassette')} converted to format {format}")
    if converted:
        lines[-1] += f", from {before:,} to {after:,} bytes"
    if current := len(results) - len(converted) - len(left):
        lines[-1] += f"; {current:,} had it already"
    sizes = {"bytes_before": before, "bytes_after": after}
    data = {"format": format, "converted": list(converted), "left": left, "unread": unread, **sizes}
    return Outcome(MISUSED if unread else PASSED, data, "\n".join(lines))


def _secrets(given: str | None) -> Outcome:
    from harness.model.cassettes.discovery import cassettes_under
    from harness.model.cassettes.redaction.leaks import leaks_in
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
    exit_code = _exit_code(has_found=bool(found), is_incomplete=bool(unread))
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
    status = run_pytest(["-q", "--harness-record=none"], [usage])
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
