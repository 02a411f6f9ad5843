"""`record="stale"`: what fits is replayed, and the same run goes on live from the first request that does not."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
import requests
from openai import APIStatusError, OpenAI

from harness import Model, ProviderError, UsageError
from harness.model.cassettes.store import load_cassette
from harness.trace.messages import Message
from tests.support.agent import Agent
from tests.support.any_api import api, calling  # noqa: F401
from tests.support.playing import findings, playing
from tests.support.provider import Provider
from tests.support.sdks import needs_responses


@pytest.fixture
def cassette(tmp_path):
    return tmp_path / "c.yaml"


@pytest.fixture
def chat(provider, cassette):
    """Gives the number of requests that reached the provider."""
    client = OpenAI(api_key="unused", max_retries=0)

    def chat(record, *prompts, then=lambda: None):
        provider.requests.clear()
        with Model(cassette=cassette, record=record):
            agent = Agent(client=client)
            for prompt in prompts:
                with suppress(APIStatusError):
                    agent.chat(prompt)
            then()
        return len(provider.requests)

    return chat


def test_a_cassette_that_fits_is_not_written_and_costs_no_request(chat, cassette):
    assert chat("stale", "One", "Two") == 4
    cassette.write_text(text := cassette.read_text(encoding="utf-8") + "# a note\n", encoding="utf-8")
    assert (chat("stale", "One", "Two"), cassette.read_text(encoding="utf-8")) == (0, text)


@pytest.mark.parametrize(
    ("prompts", "sent"), [(["One", "Other"], 2), (["Other", "Two"], 4), (["One", "Two", "More"], 2), (["One"], 0)]
)
def test_only_the_part_that_does_not_fit_is_sent(chat, cassette, prompts, sent):
    chat("all", "One", "Two")
    assert (chat("stale", *prompts), chat("none", *prompts)) == (sent, 0)
    assert len(load_cassette(cassette)) == 2 * len(prompts)


@pytest.mark.parametrize("text", ["", "<<<<<<< HEAD\n", "interactions: ["])
def test_a_cassette_that_cannot_be_read_stays_and_the_error_names_the_mode_that_replaces_it(chat, cassette, text):
    cassette.write_text(text)
    with pytest.raises(UsageError, match="record with the mode `all`"):
        chat("stale", "One")
    assert (cassette.read_text(), chat("all", "One"), chat("none", "One")) == (text, 2, 0)


@pytest.mark.parametrize("status", [400, 401, 503])
def test_a_failure_that_the_agent_swallows_leaves_the_old_cassette(chat, provider, cassette, status):
    chat("all", "One", "Two")
    before = cassette.read_bytes()
    provider.statuses += [200, status]
    with pytest.raises(ProviderError, match=f"HTTP {status}"):
        chat("stale", "One", "Other")
    assert cassette.read_bytes() == before


@pytest.mark.parametrize(
    ("prompt", "stop"), [("Other", KeyboardInterrupt), ("Other", OSError), ("One", AssertionError)]
)
def test_a_run_that_is_cut_short_leaves_the_old_cassette(chat, cassette, prompt, stop):
    def fail():
        raise stop

    chat("all", "One", "Two")
    before = cassette.read_bytes()
    with pytest.raises(stop):
        chat("stale", prompt, then=fail)
    assert cassette.read_bytes() == before


def test_leftovers_stay_where_their_rule_is_off(chat, cassette):
    chat("all", "One", "Two")
    with Model({"rules": {"cassette-unused": "off"}}, cassette=cassette, record="stale"):
        Agent().chat("One")
    assert len(load_cassette(cassette)) == 4


def test_of_concurrent_conversations_only_the_changed_one_is_sent(provider, cassette):
    client = OpenAI(api_key="unused")
    for record, prompts, sent in [("all", "abcd", 8), ("stale", "xbcd", 2), ("none", "dcbx", 0)]:
        provider.requests.clear()
        with Model(cassette=cassette, record=record), ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda prompt: Agent(client=client).chat(prompt), prompts))
        assert len(provider.requests) == sent


@pytest.fixture
def respond(api, cassette):  # noqa: F811
    """A Responses agent whose history is on the server. Gives the errors, and the bodies that the server got."""
    client = OpenAI(api_key="unused", base_url=f"{api.url}/v1", max_retries=0)
    api.answer = lambda request: calling("weather", "Oslo") if len(api.seen) == 0 else Message("assistant", "Hm.")

    def send(way, **body):
        if way == "requests":
            return requests.post(f"{api.url}/v1/responses", json=body).json()
        if way == "stream":
            return list(client.responses.create(**body, stream=True))[-1].response.to_dict()
        return client.responses.create(**body).to_dict()

    def respond(record, *prompts, way="plain", settings=None, **held):
        first = len(api.seen)
        with playing(cassette=cassette, record=record, settings=settings) as model, suppress(APIStatusError):
            reply = send(way, model="m", input="Weather?", **held)
            result = {"type": "function_call_output", "call_id": "id_Oslo", "output": "rain"}
            for said in [[result], *prompts]:
                reply = send(way, model="m", input=said, **(held or {"previous_response_id": reply["id"]}))
        return [found for found in model.finish() if found.rule.startswith("cassette")], api.bodies[first:]

    return respond


@needs_responses
@pytest.mark.parametrize("way", ["plain", "stream", "requests"])
def test_a_replayed_reply_is_written_out_for_a_server_that_may_have_forgotten_it(respond, way):
    respond("all", "Thanks", "Bye", way=way)
    found, (first, second) = respond("stale", "Sure?", "Bye", way=way)
    assert (found, "previous_response_id" in first, second["previous_response_id"]) == ([], False, "resp_r4")
    assert [item.get("content") or item["type"] for item in first["input"]] == [
        *("Weather?", "function_call", "function_call_output", "Hm.", "Sure?")
    ]
    assert respond("none", "Sure?", "Bye", way=way) == ([], [])


@needs_responses
def test_a_conversation_that_holds_the_old_run_is_not_continued(api, cassette):  # noqa: F811
    client = OpenAI(api_key="unused", base_url=f"{api.url}/v1")
    api.answer = lambda request: Message("assistant", "Hm.")
    created = {"id": "conv_1", "object": "conversation"}
    request = {"method": "POST", "uri": f"{api.url}/v1/conversations", "body": "{}"}
    response = {"status": {"code": 200}, "headers": {"content-type": "application/json"}, "body": json.dumps(created)}
    cassette.write_text(json.dumps({"interactions": [{"request": request, "response": response}]}))
    for record, prompts in [("stale", "ab"), ("stale", "xb"), ("none", "xb")]:
        with Model(cassette=cassette, record=record):
            conversation = client.conversations.create().id
            for prompt in prompts:
                client.responses.create(model="m", input=prompt, conversation=conversation)
    assert [[item["content"] for item in body["input"]] for body in api.bodies[2:]] == [["x"], ["x", "Hm.", "b"]]
    assert not any("conversation" in body for body in api.bodies)


@needs_responses
def test_a_hidden_value_of_the_replayed_part_is_never_sent(respond, cassette):
    hiding = {"redact": [r"Hm\."]}
    respond("all", "Thanks", settings=hiding)
    before = cassette.read_bytes()
    (found,), sent = respond("stale", "Sure?", settings=hiding)
    assert (sent, cassette.read_bytes()) == ([], before)
    assert "REDACTED" in found.message and "record mode all" in found.hint


@pytest.fixture
def pay(cassette):
    def pay(record, *paths):
        bank.requests.clear()
        with playing(cassette=cassette, record=record, settings={"record_hosts": ["127.0.0.1"]}) as model:
            for path in paths:
                requests.post(f"{bank.url}/{path}", json={})
            return findings(model), [path for path, _, _ in bank.requests]

    with closing(Provider()) as bank:
        pay.bank = bank
        yield pay


def test_a_tools_request_is_not_sent_again_and_going_on_without_it_is_a_warning(pay):
    pay("all", "charge", "mail", "balance")
    assert pay("stale", "charge", "text", "balance") == ([("partly-recorded", "warning")], ["/v1/text", "/v1/balance"])
    assert pay("none", "charge", "text", "balance") == ([], [])


def test_a_server_that_misses_the_replayed_request_leaves_the_old_cassette(pay, cassette):
    pay("all", "cart", "checkout")
    before = cassette.read_bytes()
    pay.bank.statuses.append(409)
    with pytest.raises(ProviderError, match="`all` in place of `stale`"):
        pay("stale", "cart", "reserve")
    assert cassette.read_bytes() == before
