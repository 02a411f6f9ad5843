"""Test and evaluate tool-calling agents. The names here are the public API; every submodule is private.

PYTEST_DONT_REWRITE
"""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would slow every pytest run and `harness --help`
if TYPE_CHECKING:
    from typing import Any

# Each name is imported on first use, so that a pytest run that does not use the harness pays nothing for it.
_HOMES = {
    "CheckFailed": "harness.trace.findings",
    "Executor": "harness.runtime",
    "Finding": "harness.trace.findings",
    "Model": "harness.model",
    "ProviderError": "harness.base.errors",
    "Receipt": "harness.runtime",
    "ToolError": "harness.runtime",
    "Trace": "harness.trace",
    "UsageError": "harness.base.errors",
    "call": "harness.matching",
    "check": "harness.logs",
    "compare": "harness.scoring",
    "expect_receipt": "harness.rules",
    "fuzz": "harness.fuzzing",
    "lint": "harness.linting",
    "match": "harness.matching",
    "mcp_server": "harness.fuzzing",
    "openapi_server": "harness.fuzzing",
    "run_loop": "harness.runtime",
    "say": "harness.model",
    "score": "harness.scoring",
    "strategies": "harness.fuzzing",
    "tool": "harness.runtime",
    "when": "harness.model",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> "Any":
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value
