"""OpenTelemetry spans of requests to a model and of runs of tools, in any of the usual exports and conventions.

gathering.py takes them through these steps:

1. exports.py finds the spans in a row, and store.py keeps them until all rows are read.
2. kinds.py tells them apart, and content/ reads each one.
3. duplicates.py drops those that repeat another in their trace, and request_index.py looks across traces.
4. The Joiner makes transcripts, which histories.py and tying_runs.py complete.
"""

from harness.sources.protocol import Source
from harness.sources.spans.exports import holds_spans
from harness.sources.spans.gathering import read_spans

SPANS = Source(recognises=holds_spans, read=read_spans, reads_files_together=True)
