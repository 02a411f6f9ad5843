"""Test and evaluate tool-calling agents. The names here are the public API; every submodule is private.

PYTEST_DONT_REWRITE
"""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would slow every pytest run and `harness --help`
if TYPE_CHECKING:
    from typing import Any

    from harness.base.errors import ProviderError as ProviderError
    from harness.base.errors import UsageError as UsageError
    from harness.checks.findings import CheckFailed as CheckFailed
    from harness.checks.findings import Finding as Finding
    from harness.checks.matching import call as call
    from harness.checks.matching import match as match
    from harness.checks.rules.receipts import expect_receipt as expect_receipt
    from harness.checks.trace import Trace as Trace
    from harness.fuzzing import fuzz as fuzz
    from harness.fuzzing import mcp_server as mcp_server
    from harness.fuzzing import openapi_server as openapi_server
    from harness.fuzzing import strategies as strategies
    from harness.linting import lint as lint
    from harness.logs import check as check
    from harness.model.model import Model as Model
    from harness.model.script import say as say
    from harness.model.script import when as when
    from harness.runtime import Executor as Executor
    from harness.runtime import Receipt as Receipt
    from harness.runtime import ToolError as ToolError
    from harness.runtime import run_loop as run_loop
    from harness.runtime import tool as tool
    from harness.scoring import compare as compare
    from harness.scoring import score as score

# Each name is imported on first use, so that a pytest run that does not use the harness pays nothing for it.
_HOMES = {
    "CheckFailed": "harness.checks.findings",
    "Executor": "harness.runtime",
    "Finding": "harness.checks.findings",
    "Model": "harness.model.model",
    "ProviderError": "harness.base.errors",
    "Receipt": "harness.runtime",
    "ToolError": "harness.runtime",
    "Trace": "harness.checks.trace",
    "UsageError": "harness.base.errors",
    "call": "harness.checks.matching",
    "check": "harness.logs",
    "compare": "harness.scoring",
    "expect_receipt": "harness.checks.rules.receipts",
    "fuzz": "harness.fuzzing",
    "lint": "harness.linting",
    "match": "harness.checks.matching",
    "mcp_server": "harness.fuzzing",
    "openapi_server": "harness.fuzzing",
    "run_loop": "harness.runtime",
    "say": "harness.model.script",
    "score": "harness.scoring",
    "strategies": "harness.fuzzing",
    "tool": "harness.runtime",
    "when": "harness.model.script",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> "Any":
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value
