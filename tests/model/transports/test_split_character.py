"""`split-character` reaches each client in pieces, through the patches and over a socket."""

import asyncio
import json
import urllib.request
from contextlib import closing, nullcontext

import aiohttp
import httpx
import httpx2
import pytest
import requests

from harness import Model, call

CITY = "Zürich 東京 🙂"


def with_urllib(url, body):
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode())) as response:
        return list(iter(lambda: response.read1(65536), b""))


def with_requests(url, body):
    return list(requests.post(url, json=body, stream=True).iter_content(chunk_size=None))


def with_httpx(url, body):
    with httpx.stream("POST", url, json=body) as response:
        return list(response.iter_bytes())


def with_async_httpx2(url, body):
    async def post():
        async with httpx2.AsyncClient() as client, client.stream("POST", url, json=body) as response:
            return [chunk async for chunk in response.aiter_bytes()]

    return asyncio.run(post())


def with_aiohttp(url, body):
    async def post():
        async with aiohttp.ClientSession() as session, session.post(url, json=body) as response:
            return [chunk async for chunk, _ in response.content.iter_chunks()]

    return asyncio.run(post())


def with_aiohttp_as_it_comes(url, body):
    async def post():
        async with aiohttp.ClientSession() as session, session.post(url, json=body) as response:
            return [chunk async for chunk in response.content.iter_any()]

    return asyncio.run(post())


def chunks_read(post, *, stream, over_a_socket):
    body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "stream": stream}
    model = Model()
    model.script(call("weather", city=CITY))
    model.fault("split-character")
    with closing(model), nullcontext() if over_a_socket else model.intercept():
        base = model.env["OPENAI_BASE_URL"] if over_a_socket else "http://127.0.0.1:9/v1"
        return post(f"{base}/chat/completions", body)


def assert_cut_and_whole(chunks):
    assert "\ufffd" in "".join(chunk.decode(errors="replace") for chunk in chunks)
    assert set(CITY) <= set(b"".join(chunks).decode())


@pytest.mark.parametrize("over_a_socket", [False, True], ids=["patched", "socket"])
@pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
@pytest.mark.parametrize("post", [with_urllib, with_requests, with_httpx, with_async_httpx2, with_aiohttp])
def test_the_chunks_end_inside_characters_and_add_up_to_the_body(post, stream, over_a_socket):
    assert_cut_and_whole(chunks_read(post, stream=stream, over_a_socket=over_a_socket))


def test_the_patch_keeps_the_chunks_apart_for_a_client_that_would_join_them():
    assert_cut_and_whole(chunks_read(with_aiohttp_as_it_comes, stream=True, over_a_socket=False))
