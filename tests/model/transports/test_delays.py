import asyncio
import json
import socket
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest
import requests
from openai import APITimeoutError, AsyncOpenAI, BadRequestError, OpenAI

from harness import say
from tests.support.playing import errors, playing

NOWHERE = "http://127.0.0.1:9/v1"
HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}


def with_openai(url, timeout):
    client = OpenAI(api_key="unused", base_url=url, timeout=timeout, max_retries=0)
    return client.chat.completions.create(**HELLO).model_dump()


def with_async_openai(url, timeout):
    client = AsyncOpenAI(api_key="unused", base_url=url, timeout=timeout, max_retries=0)
    return asyncio.run(client.chat.completions.create(**HELLO)).model_dump()


def with_wait_for(url, timeout):
    client = AsyncOpenAI(api_key="unused", base_url=url)
    return asyncio.run(asyncio.wait_for(client.chat.completions.create(**HELLO), timeout)).model_dump()


def with_requests(url, timeout):
    return requests.post(f"{url}/chat/completions", json=HELLO, timeout=timeout).json()


def with_urllib(url, timeout):
    return json.load(urllib.request.urlopen(f"{url}/chat/completions", json.dumps(HELLO).encode(), timeout))


def with_default_timeout(url, timeout):
    socket.setdefaulttimeout(timeout)
    try:
        return json.load(urllib.request.urlopen(f"{url}/chat/completions", json.dumps(HELLO).encode()))
    finally:
        socket.setdefaulttimeout(None)


def with_aiohttp(url, timeout):
    async def post():
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(timeout)) as session:
            return await (await session.post(f"{url}/chat/completions", json=HELLO)).json()

    return asyncio.run(post())


CLIENTS = {
    with_openai: APITimeoutError,
    with_async_openai: APITimeoutError,
    with_wait_for: TimeoutError,
    with_requests: requests.ReadTimeout,
    with_urllib: (TimeoutError, urllib.error.URLError),
    with_default_timeout: (TimeoutError, urllib.error.URLError),
    with_aiohttp: TimeoutError,
}


def words(reply):
    return reply["choices"][0]["message"]["content"]


@pytest.mark.parametrize("kind", ["slow", "hang"])
@pytest.mark.parametrize("ask", CLIENTS)
def test_the_clients_own_timeout_strikes_and_the_retry_gets_the_reply(ask, kind):
    with playing(say("Hi")) as model:
        model.fault(kind, first=1, seconds=60)
        with pytest.raises(CLIENTS[ask]):
            ask(NOWHERE, 0.5 if ask is with_wait_for else 0.05)
        assert words(ask(NOWHERE, 60)) == "Hi"
        model.trace.expect_retries(at_least=1, at_most=1)
        assert errors(model) == []


@pytest.mark.parametrize("ask", CLIENTS)
def test_a_slow_reply_comes_after_its_delay(ask):
    with playing(say("Hi")) as model:
        model.fault("slow", seconds=0.05)
        assert words(ask(NOWHERE, 60)) == "Hi"
        (exchange,) = model.trace.exchanges
        assert exchange.finished - exchange.started >= 0.05
        assert errors(model) == []


def test_a_client_of_the_loopback_url_can_give_up():
    with playing(say("Hi")) as model:
        model.fault("hang", nth=1)
        with pytest.raises(APITimeoutError):
            with_openai(model.url, 0.5)
        assert (words(with_openai(model.url, 60)), errors(model)) == ("Hi", [])


def test_an_agent_that_sits_a_hang_out_has_no_timeout():
    with playing(say("Hi")) as model:
        model.fault("hang", seconds=0.05)
        with pytest.raises(BadRequestError):
            with_openai(NOWHERE, None)
        assert errors(model) == ["agent-hung"]


def test_a_hang_ends_with_the_test():
    with playing(say("Hi")) as model, ThreadPoolExecutor() as pool:
        model.fault("hang", nth=1, seconds=600)
        abandoned = pool.submit(with_openai, NOWHERE, None)
        while not model.trace.exchanges:
            assert not abandoned.done()
        assert (words(with_openai(NOWHERE, None)), errors(model)) == ("Hi", [])
        assert "the test is over" in str(abandoned.exception(30))


def test_a_replay_can_be_slow(provider, tmp_path):
    with playing(cassette=tmp_path / "c.yaml", record="all") as model:
        recorded = with_openai(provider.url, 60)
        model.finish()
    with playing(cassette=tmp_path / "c.yaml") as model:
        model.fault("slow", nth=1)
        with pytest.raises(APITimeoutError):
            with_openai(NOWHERE, 0.05)
        assert (with_openai(NOWHERE, 60), errors(model)) == (recorded, [])
