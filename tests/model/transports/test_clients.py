import asyncio
import json
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest
import requests
from openai import AsyncOpenAI, BadRequestError, DefaultAsyncHttpxClient, DefaultHttpxClient, OpenAI

from harness import Model, UsageError, call, match, say, when
from tests.support.agent import Agent
from tests.support.playing import errors, playing

NOWHERE = "http://127.0.0.1:9/v1"
CLIENT = OpenAI(api_key="unused", base_url=NOWHERE)
HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
LOOK_UP = call("get_order", order_id="A1")


def words(completion):
    return completion.choices[0].message.content


def test_sync_async_and_threads_share_a_client_built_at_import():
    async def ask():
        return words(await AsyncOpenAI(api_key="unused", base_url=NOWHERE).chat.completions.create(**HELLO))

    with playing(say("one"), say("two"), say("three")) as model, ThreadPoolExecutor() as pool:
        assert words(CLIENT.chat.completions.create(**HELLO)) == "one"
        assert asyncio.run(ask()) == "two"
        assert words(pool.submit(CLIENT.chat.completions.create, **HELLO).result()) == "three"
        assert errors(model) == []


def test_a_transport_needs_no_patch():
    model = Model()
    model.script(say("sync"), say("async"))
    sync = OpenAI(api_key="k", base_url=NOWHERE, http_client=DefaultHttpxClient(transport=model.transport()))
    client = AsyncOpenAI(
        api_key="k", base_url=NOWHERE, http_client=DefaultAsyncHttpxClient(transport=model.transport())
    )
    assert words(sync.chat.completions.create(**HELLO)) == "sync"
    assert words(asyncio.run(client.chat.completions.create(**HELLO))) == "async"


def with_urllib(url, body):
    return json.load(urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode())))


def with_requests(url, body):
    return requests.post(url, json=body).json()


def with_aiohttp(url, body):
    async def post():
        async with aiohttp.ClientSession() as session, session.post(url, json=body) as response:
            return await response.json()

    return asyncio.run(post())


other_libraries = pytest.mark.parametrize("post", [with_urllib, with_requests, with_aiohttp])


@other_libraries
def test_an_agent_on_bare_http_is_scripted_recorded_and_replayed(provider, tmp_path, post):
    def ask():
        return post(f"{provider.url}/chat/completions", HELLO)["choices"][0]["message"]["tool_calls"][0]["id"]

    with playing(LOOK_UP.with_id("mine")):
        assert ask() == "mine"
    for record in ("all", "none"):
        with playing(cassette=tmp_path / "c.yaml", record=record) as model:
            assert ask() == "call_real"
            assert errors(model) == []
    assert len(provider.requests) == 1


@other_libraries
def test_a_tools_own_http_goes_on_as_usual(provider, post):
    with playing(say("Hi")) as model:
        assert DefaultHttpxClient().post(f"{provider.url}/messages", json={"to": "555"}).json() == {"weather": "fine"}
        assert post(f"{provider.url}/weather", {"city": "Oslo"}) == {"weather": "fine"}
        assert errors(model) == ["no-request"]


def test_no_model_request_gets_out_while_a_tools_request_is_under_way(provider):
    done = threading.Event()

    def poll():
        while not done.is_set():
            urllib.request.urlopen(f"{provider.url}/weather").read()

    client = OpenAI(api_key="unused")
    with playing(when("Hi", say("Hello"), repeat=True)), ThreadPoolExecutor() as pool:
        pool.submit(poll)
        try:
            answers = {words(client.chat.completions.create(**HELLO)) for _ in range(60)}
        finally:
            done.set()
    assert answers == {"Hello"}
    assert {path for path, _, _ in provider.requests} == {"/v1/weather"}


def test_models_in_different_threads_keep_apart():
    together = threading.Barrier(4)

    def converse(name):
        with playing(say(name)):
            together.wait(30)
            return words(CLIENT.chat.completions.create(**HELLO))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(converse, "abcd")) == list("abcd")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_unsupported_api_is_named():
    with playing(say("Hi")) as model:
        with pytest.raises(BadRequestError):
            CLIENT.completions.create(model="m", prompt="Hi")
        (found,) = model.finish()
    assert (found.rule, found.message) == ("unsupported-api", "the harness does not read OpenAI legacy Completions")


def test_a_title_request_does_not_use_up_the_next_reply():
    with playing(LOOK_UP, say("Shipped."), when("a title", say("Orders"))) as model:
        assert Agent(system="Write a title.", client=CLIENT).chat("Where is A1?") == "Orders"
        assert Agent(client=CLIENT).chat("Where is A1?") == "Shipped."
        assert errors(model) == []


def test_a_reply_can_be_made_from_an_earlier_receipt():
    with playing(LOOK_UP, lambda trace: say(trace.steps[0].receipt["data"]["state"])):
        assert Agent(client=CLIENT).chat("Where is A1?") == "shipped"


def test_a_fault_in_the_script_itself_is_not_lost_in_the_agent():
    with playing(lambda trace: trace.steps[3]) as model:
        with pytest.raises(BadRequestError):
            Agent(client=CLIENT).chat("Hi")
        with pytest.raises(UsageError, match="IndexError"):
            model.finish()


@pytest.mark.parametrize("step", ["text", [], call("t", a=match.any()), [[LOOK_UP]]])
def test_what_is_no_reply_is_refused(step):
    with pytest.raises(UsageError, match="scripted"):
        Model().script(step)
