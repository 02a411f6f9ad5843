"""The one matcher: do the calls that were made answer the calls that were expected?"""

from harness.checks.matching.calls import ExpectedCall, call, describe, matches
from harness.checks.matching.comparison import CallsMatch, Reason, describe_all, match_calls
from harness.checks.matching.loading import expected_call_from, expected_value_from
from harness.checks.matching.matchers import match
from harness.checks.matching.values import Matcher, fits, has_matcher

__all__ = [
    "CallsMatch",
    "ExpectedCall",
    "Matcher",
    "Reason",
    "call",
    "describe",
    "describe_all",
    "expected_call_from",
    "expected_value_from",
    "fits",
    "has_matcher",
    "match",
    "match_calls",
    "matches",
]
