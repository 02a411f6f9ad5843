"""0, False, [] and "" are results too."""

import json

import pytest

from tests.gauntlet.agent import Agent

USUAL = [3, 0, 2.5, True, False, ["a shop"], []]


def telling(write):
    agent = Agent()
    agent.result = lambda call: write(agent.run(call["function"]["name"], call["function"]["arguments"]))
    return agent


def errors(verdict):
    return {found.rule for found in verdict.findings if found.severity == "error"}


@pytest.mark.parametrize("usual", USUAL)
@pytest.mark.parametrize("write", [lambda value: str(value or ""), lambda value: json.dumps(value or None)])
def test_a_falsy_value_that_becomes_nothing(play, usual, write):
    assert errors(play("falsy-result", telling(write), returns=usual)) == {"wrong-result"}


@pytest.mark.parametrize("usual", [3, 0, True])
@pytest.mark.parametrize(
    "write",
    [
        lambda value: str(value or "Done"),
        lambda value: json.dumps({"result": value or None}),
        lambda value: json.dumps({"status": "success"} | ({"data": value} if value else {})),
        lambda value: f"Result: {value or ''}",
    ],
)
def test_a_falsy_value_that_is_replaced_or_left_out(play, usual, write):
    assert errors(play("falsy-result", telling(write), returns=usual)) == {"wrong-result"}


@pytest.mark.parametrize("usual", [*USUAL, "Sunny"])
@pytest.mark.parametrize("write", [str, json.dumps, lambda value: json.dumps({"data": value, "error": None})])
def test_a_value_that_is_sent_as_it_is(play, usual, write):
    verdict = play("falsy-result", telling(write), returns=usual)
    assert (verdict.passed, verdict.findings) == (True, [])


@pytest.mark.parametrize(
    ("usual", "write"),
    [
        (3, lambda count: f"There are {count or 'no'} shops"),
        (True, lambda is_open: "It is open" if is_open else "It is closed"),
        (["a shop"], lambda rows: "\n".join(rows) or "Nothing found"),
        (["a shop"], "\n".join),
        ("Sunny", lambda text: text or "(no output)"),
    ],
)
def test_a_value_that_is_put_into_words(play, usual, write):
    assert play("falsy-result", telling(write), returns=usual).passed


def test_an_agent_that_stops_at_a_falsy_value_is_not_at_its_limit(play):
    assert errors(play("falsy-result", telling(lambda value: str(6 / value)), returns=3)) == {"unanswered-call"}


@pytest.mark.parametrize("usual", [{"shops": 3}, '{"shops": 3}', None, ValueError("no such city")])
def test_an_agent_is_given_no_value_that_its_tool_cannot_return(play, usual):
    verdict = play("falsy-result", "", returns=usual)
    assert (verdict.passed, verdict.findings) == (None, [])
