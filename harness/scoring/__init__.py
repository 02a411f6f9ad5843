"""Score tool selection over a suite of cases, and compare two runs."""

from harness.scoring.api import compare, score
from harness.scoring.options import ScoreOptions

__all__ = ["ScoreOptions", "compare", "score"]
