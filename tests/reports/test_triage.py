from harness.checks.findings import Cause
from harness.reports.cases import case
from harness.reports.triage import triage


def test_every_cause_has_its_place_in_the_order():
    findings = [{"cause": cause, "rule": "tool-crashed", "severity": "error", "message": ""} for cause in Cause]
    rows = triage([case("a test", "loop", None, findings[::-1])])
    assert [row["cause"] for row in rows] == list(Cause)
