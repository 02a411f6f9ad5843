"""The one matcher: do the calls that were made answer the calls that were expected?"""

from harness.checks.matching.calls import ActualCall, ExpectedCall, call, describe, matches
from harness.checks.matching.comparison import Reason, Verdict, describe_all, judge
from harness.checks.matching.loading import expected_call_from, expected_value_from
from harness.checks.matching.matchers import match
from harness.checks.matching.values import Matcher, fits, has_matcher

__all__ = [
    "ActualCall",
    "ExpectedCall",
    "Matcher",
    "Reason",
    "Verdict",
    "call",
    "describe",
    "describe_all",
    "expected_call_from",
    "expected_value_from",
    "fits",
    "has_matcher",
    "judge",
    "match",
    "matches",
]
