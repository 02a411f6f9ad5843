"""From a transcript to the Trace that the rules read, and from a finding back to its row."""

import re
from dataclasses import replace

from harness.checks.findings import Finding
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.sources.protocol import Row, Transcript
from harness.trace.executions import Executions

_REQUEST = re.compile(r"request (\d+)")


def trace_of(transcript: Transcript, settings: Settings) -> Trace:
    """A tool counts as watched only where the source vouches for it, since a log may lack a run that took place."""
    if not transcript.runs:
        return Trace(transcript.exchanges, settings=settings)
    return Trace(transcript.exchanges, Executions(transcript.runs, transcript.watched), settings=settings)


def placed(found: Finding, transcript: Transcript) -> Finding:
    """With `file`, `index` and `line`. Where rows were joined, these are of the row that holds its request."""
    row: Row | Transcript = transcript
    if transcript.rows and (request := _REQUEST.match(found.place)):
        row = transcript.rows[int(request[1]) - 1]
    details = {**found.details, "file": row.file, "index": row.index_in_file}
    if row.line:
        details["line"] = row.line
    if transcript.rows:
        details["transcript"] = transcript.name
    return replace(found, details=details)
