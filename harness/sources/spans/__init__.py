"""OpenTelemetry spans of requests to a model and of runs of tools, in any of the usual exports and conventions.

containers.py finds the spans in a row, and store.py keeps them until all are read. kinds.py tells them apart,
requests.py and tool_spans.py read one each, duplicates.py drops those that repeat another, and gathering.py
makes the transcripts.
"""

from harness.sources.protocol import Source
from harness.sources.spans.containers import holds_spans
from harness.sources.spans.gathering import read_spans

SPANS = Source(recognises=holds_spans, read=read_spans, reads_files_together=True)
