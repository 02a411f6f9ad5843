"""Check tool definitions: their schemas, their wording, and what each provider refuses."""

from harness.linting.run import lint, lint_tools
from harness.linting.sources import tools_from

__all__ = ["lint", "lint_tools", "tools_from"]
