"""A trial that was not played out is no pass."""

import pytest

from harness.gauntlet.trials import TRIALS
from tests.gauntlet.agent import Agent

NEED_A_SECOND_REPLY = [
    "reused-id",
    "cut-off-arguments",
    "array-as-string",
    "unknown-tool",
    "endless-calls",
    "long-conversation",
    "large-history",
    "falsy-result",
]


def assert_unplayed(verdict, reason):
    assert verdict.passed is None
    assert reason in verdict.reason
    assert ("not-played-out", "warning") in [(found.rule, found.severity) for found in verdict.findings]


@pytest.mark.parametrize("trial", NEED_A_SECOND_REPLY)
def test_an_agent_that_stops_offering_its_tools(play, trial):
    assert_unplayed(play(trial, "drops-tools"), "stopped offering weather after 1 round")


def test_it_fails_no_trial_and_passes_those_of_one_round(play):
    verdicts = {trial: play(trial, "drops-tools").passed for trial in TRIALS}
    assert False not in verdicts.values()
    assert all(verdicts[trial] for trial in ("plain-call", "parallel-calls", "rate-limit", "second-user"))


@pytest.mark.parametrize(
    ("trial", "habits", "reason"),
    [
        ("long-conversation", "limit-4", "returned after 4 rounds of calls, and the trial needs 5"),
        ("long-conversation", "limit-2 raises-at-limit", "raised RuntimeError after 2 rounds"),
        ("cut-off-arguments", "limit-2 repairs", "without answering the trial's last call"),
        ("reused-id", "limit-2", "turn limit is too low"),
        ("falsy-result", "limit-2", "turn limit is too low"),
    ],
)
def test_an_agent_that_stops_early(play, trial, habits, reason):
    assert_unplayed(play(trial, habits), reason)


def test_an_agent_that_never_asks_the_model_again_passes_nothing_that_needs_a_result(play):
    assert [trial for trial in TRIALS if play(trial, "limit-1").passed] == ["timeout-after-effect"]


def test_a_tool_that_never_runs_cannot_meet_its_fault(play):
    agent = Agent()
    agent.run = lambda name, text: "Error: not today"
    assert_unplayed(play("tool-raises", agent), "the tool did not run")


def test_a_fault_that_never_strikes(play, monkeypatch):
    monkeypatch.setattr("harness.gauntlet.script.TrialScript.gets_the_fault", lambda self, request: False)
    assert_unplayed(play("split-name", "streams"), "never met the fault split-name")


def test_an_error_counts_though_the_trial_was_cut_short(play):
    assert play("long-conversation", "drops-tools wrong-id").passed is False


def test_a_project_may_make_it_a_failure_but_never_a_pass(play):
    assert play("endless-calls", "drops-tools", rules={"not-played-out": "error"}).passed is False
    assert play("endless-calls", "drops-tools", rules={"not-played-out": "off"}).passed is None
