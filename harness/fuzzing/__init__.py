"""Fuzz the argument validation of tools: `inputs` makes labelled examples, and `targets` sends them.

Which rule an answer breaks is decided in `checks/rules/fuzzing`.
"""

from harness.fuzzing import strategies
from harness.fuzzing.api import fuzz
from harness.fuzzing.results import Coverage, FuzzRun
from harness.fuzzing.targets.mcp import mcp_server
from harness.fuzzing.targets.rest import openapi_server
from harness.fuzzing.targets.server import ToolServer

__all__ = ["Coverage", "FuzzRun", "ToolServer", "fuzz", "mcp_server", "openapi_server", "strategies"]
