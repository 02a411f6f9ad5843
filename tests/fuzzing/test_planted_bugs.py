import pytest

import harness
from tests.fuzzing.planted import BUGS, TOOLS, dispatcher
from tests.fuzzing.support import findings_of


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_found_without_any_luck(bug):
    """With no random example at all, so every seed finds it. The benchmark runs ten seeds at default settings."""
    findings = findings_of(dispatcher(bug), tools=TOOLS, examples=0)
    assert BUGS[bug] in [(found.rule, found.details["constraint"]) for found in findings if found.severity == "error"]
    assert len(findings) <= 3


@pytest.mark.parametrize("seed", range(10))
def test_a_sound_tool_passes_and_every_constraint_is_tried(seed):
    run = harness.fuzz(dispatcher(), tools=TOOLS, seed=seed)
    assert run.findings == []
    assert run.coverage["order"].not_tried == {}
    assert {constraint for _, constraint in BUGS.values() if constraint} <= {*run.coverage["order"].tried}
