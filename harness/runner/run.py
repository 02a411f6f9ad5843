"""Run a Scenario: set a Model up, play the user's turns to the agent, and judge."""

from collections.abc import Callable
from contextlib import closing
from copy import deepcopy
from dataclasses import replace

from harness.base.clock import now
from harness.checks.expectations.state import state_differences
from harness.checks.findings import Aborted, CheckFailed, Finding
from harness.checks.review import Review
from harness.model.model import Model, add_review, met_every_fault
from harness.runner.agents import Agent
from harness.runner.ending import Ending
from harness.runner.limits import Watchdog
from harness.runner.scenario import Expectations, RunResult, Scenario
from harness.settings import Settings


def run(scenario: Scenario, agent: Agent, settings: Settings) -> RunResult:
    """Raises UsageError if the harness was misused, and ProviderError if a live model failed."""
    model = Model(settings, cassette=scenario.cassette, record=scenario.record, record_command=scenario.record_command)
    with closing(model):
        prepare(scenario, model)
        began = now()
        ending = play(scenario, agent, model)
        seconds = now() - began
        failure = ending.error
        if scenario.saves_recording_on_crash and not isinstance(failure, Aborted):
            failure = None
        return RunResult(model.trace, model.finish(failure), ending, seconds, met_every_fault(model))


def prepare(scenario: Scenario, model: Model) -> None:
    """The first step of `run`. pytest takes the steps itself, since its fixtures make the Model and share it."""
    for table in scenario.settings:
        model.configure(**table)
    for entry in scenario.watch:
        options = dict(entry)
        model.watch(options.pop("tool"), **options)
    for fault in scenario.faults:
        model.fault(**fault)
    model.expect_findings(*scenario.expect_findings)


def play(scenario: Scenario, agent: Agent, model: Model) -> Ending:
    """Every turn, up to one that ends badly. The Model hears of each unmet expectation, for its verdict."""
    ending = Ending("was given no turn")
    unmet: list[Finding] = []
    unmet_in_all_turns = _expecting(scenario.expect, model, "")
    for number, turn in enumerate(scenario.turns, 1):
        if turn.script is not None:
            model.script(*turn.script)
        model.consent(*turn.consent)
        unmet_in_this_turn = _expecting(turn.expect, model, f"turn {number}")
        ending = agent.take_turn(turn.user, model, Watchdog(scenario.limits, model.trace))
        if ending.error:
            break
        unmet += unmet_in_this_turn()
    if not ending.error:
        unmet += unmet_in_all_turns()
    add_review(model, Review(findings=unmet))
    add_review(model, scenario.review(model.trace, ending))
    return ending


def _expecting(expect: Expectations, model: Model, label: str) -> Callable[[], list[Finding]]:
    """Note how things stand now. Gives the function that holds what happens from here on against the expectations."""
    trace = model.trace.since(len(model.trace.exchanges) + 1)
    before = deepcopy(expect.unchanged()) if expect.unchanged else None

    def unmet() -> list[Finding]:
        findings: list[Finding] = []
        if expect.unchanged:
            findings += state_differences(before, expect.unchanged(), "the state has changed")
        for check in expect.checks:
            try:
                check(trace)
            except CheckFailed as failure:
                findings += failure.findings
        return [replace(found, place=", ".join(filter(None, [label, found.place]))) for found in findings]

    return unmet
