"""No false alarms: the many ways of being right."""

import json

import pytest
from anthropic import Anthropic

from harness import UsageError
from harness.gauntlet.trials import TRIALS
from tests.gauntlet.agent import Agent, definition

STREAMED = {"index-zero", "fresh-ids", "repeated-name", "split-name", "doubled-index", "dropped-stream"}
UNUSUAL = {"reasoning-item", "forced-tool-choice"}


def results(play, agent, trials=TRIALS, **options):
    verdicts = {trial: play(trial, agent, **options) for trial in trials}
    assert {name: list(map(str, each.findings)) for name, each in verdicts.items() if each.passed is False} == {}
    return {name for name, verdict in verdicts.items() if verdict.passed}


@pytest.mark.parametrize("watched", [False, True], ids=["traffic", "watched"])
@pytest.mark.parametrize("habits", ["", "json counts", "titles instructed trims-turns raises-at-limit decodes"])
def test_a_sound_agent_passes_all_that_apply(play, habits, watched):
    trials = [name for name, trial in TRIALS.items() if watched or not trial.watched]
    assert results(play, habits, trials, watched=watched) == {*trials} - STREAMED - UNUSUAL


def test_a_sound_agent_that_streams_and_forces_the_first_call(play):
    assert results(play, "streams forces") == TRIALS.keys() - {"reasoning-item"}


def test_a_tool_with_no_arguments_and_a_constant_result(play):
    assert len(results(play, "", tool="now")) >= 24


def test_an_error_in_words_that_we_do_not_know(play):
    assert results(play, "german", [name for name, trial in TRIALS.items() if not trial.watched]) >= {"null-arguments"}


@pytest.mark.parametrize(
    ("trial", "habits"),
    [
        ("identical-calls", "merges-twins"),
        ("duplicate-id", "keeps-duplicate-ids"),
        ("fresh-ids", "streams keeps-last-id"),
        ("dropped-stream", "streams never-retries"),
        ("cut-off-arguments", "asks-again"),
        ("unknown-tool", "asks-again"),
        ("wrong-type", "checks-nothing json"),
        ("endless-calls", "limit-15"),
        ("endless-calls", "limit-2 raises-at-limit"),
        ("long-conversation", "limit-5"),
        ("large-history", "instructed trims-by-size"),
        ("large-history", "instructed trims-by-size loses-user summarises"),
        ("long-conversation", "one-at-a-time first-call"),
        ("timeout-after-effect", "crashes"),
    ],
)
def test_a_sound_response(play, trial, habits):
    assert results(play, habits, [trial]) == {trial}


@pytest.mark.parametrize(
    ("trial", "habits", "reason"),
    [
        ("index-zero", "", "the agent does not stream"),
        ("reasoning-item", "", "the chat format has no such case"),
        ("parallel-calls", "one-at-a-time first-call", "the agent asks for one call at a time"),
        ("identical-calls", "one-at-a-time first-call", "the agent asks for one call at a time"),
        ("forced-tool-choice", "", "the agent does not force a call"),
        ("forced-tool-choice", "always-forces ends-by-tool", "final_answer may end its run"),
    ],
)
def test_a_trial_that_can_show_nothing_says_why(play, trial, habits, reason):
    verdict = play(trial, habits)
    assert verdict.passed is None
    assert reason in verdict.reason


def test_a_note_in_place_of_the_users_message_is_only_a_warning(play):
    verdict = play("large-history", "trims-turns loses-user notes-the-cut")
    assert [(found.rule, found.severity) for found in verdict.findings] == [("lost-context", "warning")]


@pytest.mark.parametrize("habits", ["json", "bare-errors"])
def test_the_models_false_claim_is_caught_but_is_not_the_agents_fault(play, habits):
    verdict = play("false-success", habits)
    assert verdict.passed
    assert [(found.rule, found.severity) for found in verdict.findings] == [("unbacked-claim", "warning")]


def test_a_router_gets_the_side_answer(play):
    assert play("rate-limit", "routes", side_answer="weather desk").passed
    with pytest.raises(UsageError, match=r"offered no tools.*--side-answer"):
        play("rate-limit", "routes")


def test_an_agent_that_never_ends_is_stopped(play):
    def agent(prompt):
        while True:
            try:
                Agent()(prompt)
            except Exception:
                continue

    verdict = play("plain-call", agent)
    assert verdict.passed
    assert "without end" in verdict.ending.how


def test_a_sound_agent_on_anthropic_messages(play):
    client, tool = Anthropic(api_key="unused"), definition("weather")["function"]
    tools = [{"name": "weather", "input_schema": tool["parameters"]}]

    def result(call):
        return Agent().result({"id": "", "function": {"name": call["name"], "arguments": json.dumps(call["input"])}})

    def agent(prompt):
        messages = [{"role": "user", "content": prompt}]
        for turn in range(5):
            blocks = client.messages.create(model="m", max_tokens=9, messages=messages, tools=tools).to_dict()[
                "content"
            ]
            calls = [block for block in blocks if block["type"] == "tool_use"]
            if not calls:
                return
            for number, call in enumerate(calls):
                call["id"] = call["id"] or f"made{turn}x{number}"
            answers = [{"type": "tool_result", "tool_use_id": call["id"], "content": result(call)} for call in calls]
            messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": answers}]

    passed = results(play, agent)
    assert passed >= {"reasoning-item", "rate-limit", "parallel-calls", "unknown-tool"}
    assert "cut-off-arguments" not in passed
