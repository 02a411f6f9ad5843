"""The one neutral record of an agent's traffic, and the findings about it."""

from harness.trace.trace import Trace

__all__ = ["Trace"]
