"""Check tool definitions: their schemas, their wording, and what each provider refuses."""

from harness.linting.run import lint, lint_tools

__all__ = ["lint", "lint_tools"]
