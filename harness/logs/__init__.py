"""Run the rules over what people already have: logs and cassettes."""

from harness.logs.checking import check

__all__ = ["check"]
