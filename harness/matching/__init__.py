"""The one matcher: do the calls that were made answer the calls that were expected?"""

from harness.matching.calls import ActualCall, ExpectedCall, call, describe, matches
from harness.matching.matchers import match
from harness.matching.spelling import expected_call_from, expected_value_from
from harness.matching.values import Matcher, fits, has_matcher
from harness.matching.verdicts import Reason, Verdict, describe_all, judge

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
