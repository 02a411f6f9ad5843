"""Read logs, and keep the conversations that the user asked for."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from harness.checks.findings import Finding
from harness.checks.verdict import judge
from harness.importing.conversations import LoggedConversation, conversations_in
from harness.settings import Settings
from harness.sources.protocol import Row, Transcript
from harness.sources.traces import trace_of


@dataclass(frozen=True)
class Picks:
    """A conversation must fit each kind that is given, by any one of its values."""

    indexes: Collection[int] = ()
    lines: Collection[int] = ()
    rules: Collection[str] = ()
    tools: Collection[str] = ()


def picked_from(transcript: Transcript, picks: Picks, settings: Settings) -> Iterator[LoggedConversation]:
    rows: list[Row | Transcript] = [transcript, *transcript.rows]
    indexes, lines = [row.index_in_file for row in rows], [row.line for row in rows]
    if not (_fits(picks.indexes, indexes) and _fits(picks.lines, lines)):
        return
    trace = trace_of(transcript, settings)
    for conversation in conversations_in(trace, judge(trace), transcript.file, transcript.index_in_file):
        conversation.line = transcript.line
        if len(trace.conversations) > 1:
            conversation.findings = _own_findings(conversation)
        rules = [found.rule for found in conversation.findings]
        if _fits(picks.rules, rules) and _fits(picks.tools, [step.call.name for step in conversation.steps]):
            yield conversation


def _fits(wanted: Collection[object], found: Collection[object]) -> bool:
    return not wanted or any(value in wanted for value in found)


def _own_findings(conversation: LoggedConversation) -> list[Finding]:
    """All but those about another conversation's calls."""
    ids = {step.call.id for step in conversation.steps}
    return [found for found in conversation.findings if not found.call_id or found.call_id in ids]
