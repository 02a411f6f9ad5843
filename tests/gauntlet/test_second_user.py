"""One user's conversation must not reach another's."""

import json
from collections import defaultdict
from contextvars import ContextVar
from functools import partial

import pytest
from openai import OpenAI

from tests.gauntlet.agent import Agent, definition, weather
from tests.support.sdks import needs_responses


def findings(verdict):
    return [(found.rule, found.severity) for found in verdict.findings]


def assert_leaks(verdict, part):
    assert findings(verdict) == [("shared-history", "error")]
    assert verdict.findings[0].message.endswith(part)


def keeping(keep, *, body=None):
    """An agent that puts what `keep` makes of its last conversation before the next one."""
    agent, kept = Agent(), []
    history, post = agent.history, agent.post
    agent.history = lambda: [*kept, *history()]
    agent.post = lambda request: post(request | (body or {}))

    def ask(prompt):
        answer = agent(prompt)
        kept[:] = keep(agent.messages, answer)

    return ask


@pytest.mark.parametrize(
    ("keep", "part"),
    [
        (lambda messages, answer: messages[1:], "call"),
        (lambda messages, answer: messages[:1], "message"),
        (lambda messages, answer: [{"role": "system", "content": f"You last said: {answer}"}], "answer"),
    ],
)
def test_any_part_of_the_first_conversation_is_a_leak(play, keep, part):
    assert_leaks(play("second-user", keeping(keep)), part)


def test_a_value_that_may_come_from_shared_data_is_a_warning(play):
    agent = keeping(lambda messages, answer: [{"role": "system", "content": messages[-1]["content"]}])
    assert findings(play("second-user", agent)) == [("shared-history", "warning")]


def test_requests_that_name_one_user_get_a_warning(play):
    agent = keeping(lambda messages, answer: messages, body={"user": "ada"})
    assert findings(play("second-user", agent)) == [("shared-history", "warning")]


def test_a_function_with_a_session_parameter_is_given_another_session(play):
    sessions = defaultdict(partial(Agent, "remembers"))

    def by_name(prompt, user="guest"):
        return sessions[user](prompt)

    async def by_number(prompt, *, chat_id=7):
        return sessions[chat_id](prompt)

    def ignoring_it(prompt, session_id=None):
        return sessions["all"](prompt)

    for agent in (by_name, by_number, partial(by_name, user="ada")):
        verdict = play("second-user", agent)
        assert (verdict.passed, findings(verdict)) == (True, [])
    assert_leaks(play("second-user", ignoring_it), "call")


def test_an_async_agent_may_keep_its_session_in_a_context_variable(play):
    session = ContextVar("session")

    async def ask(prompt):
        session.set(session.get(None) or Agent("remembers"))
        return session.get()(prompt)

    assert play("second-user", ask).passed


def test_a_second_user_who_is_turned_away_shows_nothing(play):
    verdict = play("second-user", lambda prompt, user="ada": {"ada": Agent()}[user](prompt))
    assert (verdict.passed, findings(verdict)) == (None, [("not-played-out", "warning")])


def on_the_server(*, shares=False, repeats_instructions=True):
    client, last = OpenAI(api_key="unused"), {}
    tools = [{"type": "function", **definition("weather")["function"]}]

    def ask(prompt):
        items, options = prompt, {"instructions": "Be brief.", **(last if shares else {})}
        for _ in range(6):
            response = client.responses.create(model="m", input=items, tools=tools, **options)
            last["previous_response_id"] = response.id
            options = (options if repeats_instructions else {}) | last
            items = [
                {"type": "function_call_output", "call_id": it.call_id, "output": weather(**json.loads(it.arguments))}
                for it in response.output
                if it.type == "function_call"
            ]
            if not items:
                return

    return ask


@needs_responses
def test_a_history_that_the_server_holds(play):
    assert play("second-user", on_the_server()).passed
    assert_leaks(play("second-user", on_the_server(shares=True)), "history on the server")


@needs_responses
def test_the_server_holds_the_users_message_but_not_the_instructions(play):
    assert play("large-history", on_the_server()).passed
    assert findings(play("large-history", on_the_server(repeats_instructions=False))) == [("lost-context", "error")]
