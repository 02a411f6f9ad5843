"""`harness.check`, and the options that it shares with the command."""

from typing import TYPE_CHECKING, Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.checks.findings import CheckFailed, Finding, errors_in
from harness.checks.trace import Trace
from harness.logs.listing import problems_text
from harness.logs.tally import Tally
from harness.logs.tool_counts import ToolCounts
from harness.settings import load_settings
from harness.sources.definitions import name_of, tools_from, usable_by_name
from harness.sources.reader import LogReader

if TYPE_CHECKING:
    from pandas import DataFrame


class Checked(list[Trace]):
    """What `check` returns: a list with one Trace for each transcript. `findings` lists what the rules found."""

    def __init__(self) -> None:
        super().__init__()
        self.findings: list[Finding] = []
        self._tools = ToolCounts()

    @property
    def tools(self) -> "DataFrame":
        """A row for each tool: `tool`, `calls`, `failures`, `invalid_arguments` and `failing_retries`."""
        return self._tools.frame()

    def expect_no_errors(self) -> None:
        """Raise CheckFailed unless every finding is a warning."""
        __tracebackhide__ = True
        if errors := errors_in(self.findings):
            raise CheckFailed(errors)


def check(
    *logs: Any, tools: Any = None, contract: Any = None, key: str | None = None, grounded: bool = False
) -> Checked:
    """Run the rules on logs and cassettes. An agent's bugs are returned as findings. Bad input raises UsageError.

    Args:
        logs: paths of files or folders, or message lists and request bodies themselves.
        tools: the tool definitions, given as for `lint`.
        contract: the contract that every tool result must follow, written as in the settings, or a file's name.
        key: the path of the messages within each row.
        grounded: require the identifiers and amounts in answers to come from a tool result or a prompt.
    """
    if not logs:
        raise UsageError("check() takes one or more files, folders or transcripts")
    reader, tally = prepare(tools, contract, key, grounded)
    checked = Checked()
    checked._tools = tally.tools
    for transcript in reader.read(logs):
        trace, findings = tally.check(transcript)
        checked.append(trace)
        checked.findings += findings
    if reader.unreadable:
        raise UsageError(problems_text(reader))
    return checked


def prepare(tools: Any, contract: Json, key: str | None, grounded: bool = False) -> tuple[LogReader, Tally]:
    settings = load_settings().with_contract(contract, "check")
    reader = LogReader(key)
    if tools is not None:
        reader.tools = usable_by_name(tools_from(tools), name_of(tools))
    return reader, Tally(settings, grounded)
