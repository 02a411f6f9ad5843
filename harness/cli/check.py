"""Run the rules on logs and cassettes: JSON, JSON Lines or vcrpy files, gzipped or not, in any wire format."""

import sys
from argparse import ArgumentParser, Namespace

from harness.base.errors import AGENT_WRONG, MISUSED, PASSED, UsageError
from harness.cli.outcome import Outcome

EXAMPLE = "harness check logs/ --tools tools.json --contract standard"
_LIMIT_ON_A_TERMINAL = 5


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="a log file, a folder of logs, or - for standard input"
    )
    parser.add_argument(
        "--tools",
        metavar="FILE",
        help="the tool definitions, as a file or MODULE:NAME, for logs that do not include them",
    )
    parser.add_argument(
        "--contract",
        metavar="CONTRACT",
        help="the contract that every tool result must follow: standard, minimal, handoff, none, or a file",
    )
    parser.add_argument("--key", metavar="PATH", help="where the messages are in each row, such as span.input")
    parser.add_argument(
        "--grounded",
        action="store_true",
        help="report identifiers and amounts in answers that appear in no tool result or prompt",
    )
    parser.add_argument(
        "--audit", action="append", default=[], metavar="FILE", help="check this audit log, in JSON Lines"
    )
    parser.add_argument(
        "--audit-field",
        action="append",
        default=[],
        metavar="FIELD=YOURS",
        help="what your audit log calls a field, as in call_id=span.id; repeatable",
    )
    parser.add_argument(
        "--audit-status",
        action="append",
        default=[],
        metavar="YOURS=STATUS",
        help="what a status in your audit log means, as in done=success; repeatable",
    )
    parser.add_argument(
        "--limit",
        type=int,
        metavar="N",
        help=f"list at most N findings per rule, 0 for all (default: {_LIMIT_ON_A_TERMINAL} on a terminal, else all)",
    )


def run(arguments: Namespace) -> Outcome:
    from harness.cli.output import warn
    from harness.logs.audits import check_audit_logs
    from harness.logs.checking import prepare
    from harness.logs.listing import listing, problems_text
    from harness.reports.builders.transcripts import KeptTranscripts
    from harness.reports.flags import files_asked
    from harness.sources.files import STDIN

    reads_stdin = not (arguments.files or arguments.audit)
    if reads_stdin and sys.stdin.isatty():
        raise UsageError("name a file or a folder, or pipe a log in")
    limit = _limit(arguments.limit)
    reader, tally = prepare(arguments.tools, arguments.contract, arguments.key, arguments.grounded)
    check_audit_logs(arguments.audit, arguments.audit_field, arguments.audit_status, reader, tally)
    kept, has_report = KeptTranscripts(tally.settings.redactor()), bool(files_asked(arguments))
    for transcript in reader.read([STDIN] if reads_stdin else arguments.files):
        trace, findings = tally.check(transcript)
        if has_report:
            kept.add(transcript.name, transcript.file, trace, findings)
    if reader.unreadable:
        warn(arguments, problems_text(reader, limit))
    data = {
        "files": reader.files,
        "transcripts": tally.transcripts,
        "calls": tally.calls,
        "by_tool": tally.tools.rows(),
        "errors": tally.total("error"),
        "warnings": tally.total("warning"),
        "findings": [found.to_json() for found in tally.findings],
        "unreadable": reader.unreadable,
        "problems": reader.problems,
    }
    if reader.unreadable:
        exit_code = MISUSED
    elif data["errors"]:
        exit_code = AGENT_WRONG
    else:
        exit_code = PASSED
    return Outcome(exit_code, data, listing(tally, reader, limit), lambda: kept.details(tally.findings))


def _limit(given: int | None) -> int | None:
    if given is None:
        return _LIMIT_ON_A_TERMINAL if sys.stdout.isatty() else None
    if given < 0:
        raise UsageError(f"--limit must be 0 or more, not {given}")
    return given or None
