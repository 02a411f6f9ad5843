import pytest

from harness.base.urls import Address
from harness.checks.expectations.answers import answer_holds
from harness.checks.expectations.state import state_differences
from harness.checks.findings import Cause
from harness.checks.registry import BUILT_IN
from harness.checks.rules.network import provider_reached
from harness.reports.cases import case
from harness.reports.triage import triage


def test_every_cause_has_its_place_in_the_order():
    findings = [{"cause": cause, "rule": "tool-crashed", "severity": "error", "message": ""} for cause in Cause]
    rows = triage([case("a test", "loop", None, findings[::-1])])
    assert [row["cause"] for row in rows] == list(Cause)


@pytest.mark.parametrize(
    ("found", "stage", "cause"),
    [
        (provider_reached("a client", Address("127.0.0.1", 80)), "The run itself", "connection blocked"),
        (BUILT_IN["wrong-result"].finding(None, "swapped"), "The receipt", "wrong result returned"),
        (
            *state_differences(15, 60, "the state is not as expected"),
            "The outcome",
            "wrong end state",
        ),
        (*answer_holds("Done.", ["R-17"]), "The outcome", "wrong final answer"),
    ],
)
def test_a_finding_is_filed_under_what_happened(found, stage, cause):
    (row,) = triage([case("a test", "loop", None, [found.to_json()])])
    assert (row["stage"], row["cause"]) == (stage, cause)


def test_an_unmet_answer_gives_both_sides_in_its_line():
    (found,) = answer_holds("Done.", ["R-17"])
    (row,) = triage([case("a test", "loop", None, [found.to_json()])])
    assert row["message"] == 'the final answer is not as expected: it is "Done.", expected text that holds "R-17"'
