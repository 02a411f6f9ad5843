"""The `gauntlet` fixture, in a user's project."""

import pytest

HEAD = """
import pytest
from tests.gauntlet.agent import Agent, weather
"""


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://model.invalid/v1")

    def run(source, *flags):
        project.makepyfile(test_mine=HEAD + source)
        return project.runpytest("-rsf", *flags)

    return run


def test_each_trial_is_a_test_that_passes_fails_or_is_skipped(run):
    result = run("def test_agent(gauntlet):\n    gauntlet(Agent('retries-tools'), tool=weather, side_effects=True)")
    result.assert_outcomes(passed=31, failed=3, skipped=8)
    result.stdout.fnmatch_lines(["*duplicate-effect*", "*cause: The payment went through*", "*fix:   Do not retry*"])
    result.stdout.fnmatch_lines(["SKIPPED*the agent does not stream", "FAILED*test_agent[[]timeout-after-effect[]]*"])


def test_an_async_agent_and_a_tool_known_by_name(run):
    source = """
async def ask(prompt):
    return Agent()(prompt)

def test_agent(gauntlet):
    gauntlet(ask, tool="weather")
"""
    result = run(source, "-k", "plain-call or tool-raises")
    result.assert_outcomes(passed=1, skipped=1)
    result.stdout.fnmatch_lines(["*pass its function*"])


def test_a_canned_result_stands_in_for_the_tool(run, project):
    source = """
from tests.gauntlet.agent import launch

def test_agent(gauntlet):
    gauntlet(Agent(), tool=launch, returns="Launched")
"""
    run(source, "-k", "plain-call").assert_outcomes(passed=1)
    assert not (project.path / "launched").exists()


def test_a_mark_grades_a_rule(run):
    source = """
@pytest.mark.harness(rules={"dropped-field": "off"})
def test_lenient(gauntlet):
    gauntlet(Agent("known-fields"), tool=weather)

def test_strict(gauntlet):
    gauntlet(Agent("known-fields"), tool=weather)
"""
    run(source, "-k", "thought-signature").assert_outcomes(passed=1, failed=1)


def test_an_agent_that_never_calls_the_model_is_misuse(run):
    result = run("def test_agent(gauntlet):\n    gauntlet(lambda prompt: 1 / 0, tool=weather)", "-k", "plain-call")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*UsageError: the agent never called the model*", "*ZeroDivisionError*"])


def test_a_suites_own_gauntlet_fixture_is_left_alone(run):
    source = """
@pytest.fixture
def gauntlet():
    return "a glove"

def test_armour(gauntlet):
    assert gauntlet == "a glove"
"""
    run(source).assert_outcomes(passed=1)


def test_a_trial_that_was_not_played_out_is_skipped_with_a_warning(run):
    result = run("def test_agent(gauntlet):\n    gauntlet(Agent('drops-tools'), tool=weather)", "-k", "endless-calls")
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["*harness warnings*", "*not-played-out*stopped offering weather*"])


def test_a_warning_is_shown_though_its_trial_passes(run):
    source = """
@pytest.mark.harness(rules={"dropped-field": "warning"})
def test_agent(gauntlet):
    gauntlet(Agent("known-fields"), tool=weather)
"""
    result = run(source, "-k", "thought-signature")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*harness warnings*", "*dropped-field*came back without*"])


def test_a_trial_that_fails_as_the_plain_call_did_gives_no_advice_of_its_own(run):
    source = """
@pytest.mark.harness(contract=["no_such_field"])
def test_agent(gauntlet):
    gauntlet(Agent(), tool=weather)
"""
    result = run(source, "-k", "plain-call or parallel-calls")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*cause: Every use of a tool*", "*hint: plain-call fails too*"])
    result.stdout.no_fnmatch_line("FAILED*harness.checks*")
    result.stdout.no_fnmatch_line("*Models batch look-ups*")
    result.stdout.no_fnmatch_line("*functools.partial*")


def test_a_crash_shows_the_agents_own_line_and_anthropic_gets_no_empty_id(run):
    source = """
import json, anthropic
def ask(prompt):
    tools = [{"name": "weather", "input_schema": {"type": "object"}}]
    asked = [{"role": "user", "content": prompt}]
    anthropic.Anthropic().messages.create(model="m", max_tokens=9, messages=asked, tools=tools)
    json.loads("{")

def test_agent(gauntlet):
    gauntlet(ask, tool="weather")
"""
    result = run(source, "-k", "plain-call or empty-id")
    result.assert_outcomes(failed=1, skipped=2)
    result.stdout.fnmatch_lines(["*output:", "*test_mine.py*in ask", "*json.loads*", "*JSONDecode*"], consecutive=True)
