"""Score tool selection over a suite of cases, and compare two runs."""

from harness.scoring.frames import compare, score

__all__ = ["compare", "score"]
