"""Tools, an executor that always answers with a receipt, and a reference loop. Nothing else requires them."""

from harness.runtime.executor import Executor
from harness.runtime.loop import run_loop
from harness.runtime.receipts import Receipt, ToolError
from harness.runtime.tools import Tool, tool

__all__ = ["Executor", "Receipt", "Tool", "ToolError", "run_loop", "tool"]
