"""Fuzz tools. `run.py` leads a run, and `tool_fuzzer.py` takes one tool through its examples.

`inputs` makes labelled examples, and `targets` reaches the tools. `calls` keeps track of their state, `lookups` finds
calls that work, `sequences` plays several in a row, and `findings` repeats and reports what went wrong.
Which rule an answer breaks is decided in `checks/rules/fuzzing`.
"""

from harness.fuzzing import strategies
from harness.fuzzing.api import fuzz
from harness.fuzzing.results import Coverage, FuzzRun
from harness.fuzzing.targets.mcp import mcp_server
from harness.fuzzing.targets.rest import openapi_server
from harness.fuzzing.targets.server import ToolServer

__all__ = ["Coverage", "FuzzRun", "ToolServer", "fuzz", "mcp_server", "openapi_server", "strategies"]
