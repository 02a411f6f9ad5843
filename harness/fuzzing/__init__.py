"""Fuzz the argument validation of tools: `inputs` makes labelled examples, `targets` runs them, the rest judges."""

from harness.fuzzing import strategies
from harness.fuzzing.api import fuzz
from harness.fuzzing.targets.mcp import mcp_server
from harness.fuzzing.targets.rest import openapi_server

__all__ = ["fuzz", "mcp_server", "openapi_server", "strategies"]
