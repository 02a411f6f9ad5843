"""Turn logged conversations into scenario files that replay them, or into selection cases. Nothing is overwritten."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

from harness.base.errors import MISUSED, PASSED, UsageError
from harness.base.text import count, some
from harness.cli.outcome import Outcome

if TYPE_CHECKING:
    from harness.importing.cases import ImportedCases
    from harness.importing.run import Imported

EXAMPLE = "harness import incident.jsonl --agent shop:chat --tools shop:TOOLS --out tests/incidents"
_MOST_LISTED = 10


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        metavar="LOG",
        help="a log in any format that `check` reads, a folder of logs, or - for standard input",
    )
    add("--agent", metavar="MODULE:NAME", help="your agent: the function that receives each user message")
    add(
        "--tools",
        metavar="MODULE:NAME",
        help="the tools to stub: a list, a dict or an Executor (default: search your code for their names)",
    )
    add("--out", metavar="DIR", type=Path, help="the folder for the scenario files")
    add(
        "--no-script",
        action="store_true",
        help="leave out the logged replies, so that the test can record a real model",
    )
    add(
        "--cases",
        metavar="FILE",
        type=Path,
        help="write cases for `harness score` to this .jsonl, .json, .yaml or .csv file",
    )
    add("--key", metavar="PATH", help="where the messages are in each row, such as span.input")
    pick = parser.add_argument_group("which conversations (each flag may be repeated)").add_argument
    pick(
        "--index",
        type=_numbers,
        action="extend",
        default=[],
        metavar="N",
        help="only the conversations at these positions in their file, counted from 0, as in 3,7-9",
    )
    pick(
        "--line",
        type=_numbers,
        action="extend",
        default=[],
        metavar="N",
        help="only the conversations on these lines, as in 3,7-9",
    )
    pick(
        "--rule",
        action="append",
        default=[],
        metavar="RULE",
        help="only the conversations in which this rule has a finding",
    )
    pick(
        "--tool",
        action="append",
        default=[],
        metavar="NAME",
        help="only the conversations in which this tool is called",
    )


def run(arguments: Namespace) -> Outcome:
    from harness.checks.registry import check_rule_names
    from harness.cli.output import warn
    from harness.importing.cases import ImportedCases, check_cases_file
    from harness.importing.picking import Picks
    from harness.importing.run import Imported, scenario_options
    from harness.logs.checking import prepare
    from harness.logs.listing import problems_text

    _check_flags(arguments)
    reader, tally = prepare(None if arguments.agent else arguments.tools, None, arguments.key)
    settings = tally.settings
    check_rule_names(settings, arguments.rule)
    if arguments.cases:
        check_cases_file(arguments.cases)
    options = arguments.agent and scenario_options(arguments.agent, arguments.tools, not arguments.no_script, settings)
    picks = Picks(set(arguments.index), set(arguments.line), arguments.rule, arguments.tool)

    imported, cases = Imported(), ImportedCases(settings.redactor())
    for conversation in imported.conversations_in(reader.read(arguments.files), picks, settings):
        if options:
            imported.write_scenario(conversation, options, arguments.out)
        if arguments.cases:
            cases.add(conversation)
    if arguments.cases:
        imported.write_cases(cases, arguments.cases)

    if reader.unreadable:
        warn(arguments, problems_text(reader, _MOST_LISTED))
    for warning in _warnings(imported, arguments):
        warn(arguments, warning)
    if not (imported.written or imported.kept):
        raise UsageError(_why_nothing(imported, any([picks.indexes, picks.lines, picks.rules, picks.tools])))
    data = {
        "transcripts": imported.transcripts,
        "conversations": imported.conversations,
        "cases": len(cases.by_id),
        "written": imported.written,
        "kept": imported.kept,
        "not_stubbed": sorted(imported.not_stubbed),
        "found_by_name": sorted(imported.found_by_name),
        "unreadable": reader.unreadable,
        "problems": reader.problems,
    }
    return Outcome(MISUSED if reader.unreadable else PASSED, data, _summary(imported, cases, arguments))


def _numbers(text: str) -> list[int]:
    """Such as "3" or "3,7-9"."""
    numbers: list[int] = []
    for part in text.split(","):
        first, dash, last = part.strip().partition("-")
        last = last if dash else first
        if not (first.isdecimal() and last.isdecimal() and 0 <= int(last) - int(first) <= 1_000_000):
            raise ArgumentTypeError(f"{text!r} is not a number, or a list such as 3,7-9")
        numbers += range(int(first), int(last) + 1)
    return numbers


def _check_flags(arguments: Namespace) -> None:
    if not (arguments.agent or arguments.out or arguments.cases):
        raise UsageError("say what to write: scenarios with --agent and --out, or selection cases with --cases")
    if bool(arguments.agent) != bool(arguments.out):
        raise UsageError("scenarios need both --agent, which takes the user's turns, and --out, their folder")
    if arguments.no_script and not arguments.agent:
        raise UsageError("--no-script is for scenarios, which need --agent and --out")
    if arguments.out and arguments.out.exists() and not arguments.out.is_dir():
        raise UsageError(f"{arguments.out}: --out takes a folder, and this is a file")


def _warnings(imported: "Imported", arguments: Namespace) -> list[str]:
    from harness.importing.run import missing_arguments

    warnings = []
    if arguments.agent and (missing := missing_arguments(arguments.agent)):
        needs = f"{arguments.agent} needs {some(missing)}, but a scenario gives only the user's message"
        warnings.append(f"{needs}; name a function or a class of your own that supplies the rest")
    if imported.kept_without_stubs:
        files = some(imported.kept_without_stubs, 3)
        warnings.append(f"real tools still run in {files}; delete what was kept, and import again with --tools")
    if arguments.no_script and not arguments.tools:
        warnings.append("a real model may call a tool that the log does not name, and it would run; give --tools")
    if imported.not_stubbed:
        names = some(sorted(imported.not_stubbed))
        warnings.append(f"not stubbed, so the real tools would run: {names}; give their functions with --tools")
    if imported.lacking_a_call:
        files = some(imported.lacking_a_call, 3)
        warnings.append(f"the log has a result without its call; add that call to {files}, or it may miss the bug")
    if imported.with_hidden_arguments:
        files = some(imported.with_hidden_arguments, 3)
        warnings.append(f"arguments were redacted in {files}; put made-up values there if a schema refuses the marks")
    return warnings


def _why_nothing(imported: "Imported", has_picks: bool) -> str:
    read = f"nothing to import from {count(imported.transcripts, 'transcript')}"
    if imported.conversations:
        return f"{read}: no turn has a prompt and a reply that could be a right answer"
    if has_picks and imported.transcripts:
        return f"{read}: no conversation fits the --index, --line, --rule or --tool given"
    return f"{read}: no user got a reply" if imported.transcripts else read


def _summary(imported: "Imported", cases: "ImportedCases", arguments: Namespace) -> str:
    lines = [f"wrote {path}" for path in imported.written] + [f"kept  {path}" for path in imported.kept]
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"... and {len(lines) - _MOST_LISTED:,} more"]
    done = f"{count(len(imported.written), 'file')} written"
    if imported.kept:
        done += f", {len(imported.kept):,} already there and left alone"
    lines += ["", f"{count(imported.conversations, 'conversation')}: {done}"]
    if arguments.cases:
        left_out = f"{count(cases.duplicates, 'duplicate')} and {count(cases.bad_calls, 'turn')} with an invalid call"
        lines.append(f"{count(len(cases.by_id), 'case')}, leaving out {left_out}")
        lines.append("Each expects what the model did, right or wrong. Review it, then remove its tag `unreviewed`.")
    if imported.found_by_name:
        lines.append(f"Found by name and stubbed: {some(sorted(imported.found_by_name))}")
        lines.append("If your agent calls other functions for these tools, those really run; give them with --tools.")
    if imported.taken_for_mcp:
        lines.append(f"Stubbed as MCP tools: {some(sorted(imported.taken_for_mcp))}")
        lines.append("If these are functions of yours, they will really run; give the functions, not their names.")
    if arguments.out:
        record = " --record missing" if arguments.no_script else ""
        lines.append(f"Next: harness run {quote(str(arguments.out))}{record}")
    return "\n".join(lines)
