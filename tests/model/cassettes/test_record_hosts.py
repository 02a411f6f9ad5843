import asyncio
import io
import json
import socket
import urllib.request
from contextlib import closing
from functools import partial

import aiohttp
import pytest
import requests
import vcr
from openai import BadRequestError, DefaultAsyncHttpxClient, DefaultHttpxClient, OpenAI

from harness import Model, ProviderError, UsageError, call, run_loop, say
from tests.support.playing import errors, playing
from tests.support.shop import PICTURE, Shop


@pytest.fixture
def shop():
    with closing(Shop()) as server:
        yield server


@pytest.fixture
def taped(tmp_path, shop):
    def taped(record, *steps, **settings):
        settings = {"record_hosts": [shop.host], **settings}
        return playing(*steps, cassette=tmp_path / "c.yaml", record=record, settings=settings)

    return taped


def with_requests(method, url, **options):
    response = requests.request(method, url, **options)
    return response.status_code, response.content


def with_httpx(method, url, **options):
    response = DefaultHttpxClient().request(method, url, **options)
    return response.status_code, response.content


def with_async_httpx(method, url, **options):
    response = asyncio.run(DefaultAsyncHttpxClient().request(method, url, **options))
    return response.status_code, response.content


def with_aiohttp(method, url, **options):
    async def send():
        origin, _, path = url.rpartition("/")
        async with aiohttp.ClientSession(origin) as session, session.request(method, f"/{path}", **options) as response:
            return response.status, await response.read()

    return asyncio.run(send())


libraries = pytest.mark.parametrize("send", [with_requests, with_httpx, with_async_httpx, with_aiohttp])


@libraries
def test_a_replay_gives_what_was_recorded_and_reaches_nothing(shop, taped, send):
    def traffic():
        return [
            send("POST", f"{shop.url}/charges", json={"amount": 5}),
            send("POST", f"{shop.url}/charges", json={"amount": 5}),
            send("POST", f"{shop.url}/charges", data={"amount": "6", "note": "é &"}),
            send("GET", f"{shop.url}/charges", params={"page": "2", "q": "a b"}),
            *(send("GET", f"{shop.url}/{path}") for path in ("old", "missing", "down", "picture")),
        ]

    with taped("all") as model:
        live = traffic()
        assert model.finish() == []
    assert [status for status, _ in live] == [200, 200, 200, 200, 200, 404, 503, 200]
    assert (live[0], live[1], live[-1]) == ((200, b'{"charge": 1}'), (200, b'{"charge": 2}'), (200, PICTURE))
    shop.requests.clear()

    with taped("none") as model:
        replayed = traffic()
        assert model.finish() == []
    assert (shop.requests, replayed) == ([], live)


@libraries
@pytest.mark.parametrize(
    ("recorded", "sent", "place"),
    [
        ({"json": {"amount": 5}}, {"json": {"amount": 50}}, "body.amount"),
        ({"json": [5]}, {"json": [50]}, "body[0]"),
        ({"data": {"amount": "5"}}, {"data": {"amount": "50"}}, "body.amount"),
        ({"params": {"key": "5"}}, {"params": {"key": "50"}}, "query.key"),
    ],
)
def test_a_changed_request_is_a_mismatch_and_is_not_sent(shop, taped, send, recorded, sent, place):
    with taped("all") as model:
        send("POST", f"{shop.url}/charges", **recorded)
        model.finish()
    with taped("none") as model:
        assert send("POST", f"{shop.url}/charges", **sent)[0] == 400
        (found,) = model.finish()
    assert (found.rule, found.expected.strip('"'), found.actual.strip('"')) == ("cassette-mismatch", "5", "50")
    assert found.place.endswith(place)
    assert len(shop.requests) == 1


def test_uploads_are_compared_by_their_content(shop, taped):
    def upload(content):
        requests.post(f"{shop.url}/raw", data=io.BytesIO(content))
        requests.post(f"{shop.url}/form", files={"file": ("a.txt", content)})

    for record, content, rules in [("all", b"one", []), ("none", b"one", []), ("none", b"two", ["cassette-mismatch"])]:
        with taped(record) as model:
            upload(content)
            assert errors(model) == rules


def test_the_order_of_a_query_a_volatile_field_and_a_local_port_do_not_count(shop, taped):
    with taped("all") as model:
        urllib.request.urlopen(f"{shop.url}/charges?a=1&b=2&nonce=7").read()
        model.finish()
    with taped("none", record_hosts=["localhost"], volatile_fields=["query.nonce"]) as model:
        assert json.load(urllib.request.urlopen("http://localhost:9/charges?nonce=8&b=2&a=1")) == {"charge": 1}
        assert model.finish() == []


def test_a_replayed_response_has_its_length(shop, taped):
    for record in ("all", "none"):
        with taped(record) as model:
            assert requests.get(f"{shop.url}/picture").headers["content-length"] == "256"
            assert model.finish() == []


def test_a_request_that_is_cancelled_records_nothing(taped):
    with socket.create_server(("127.0.0.1", 0)) as silent, taped("all", record_hosts=["127.0.0.1"]) as model:
        request = DefaultAsyncHttpxClient().get(f"http://127.0.0.1:{silent.getsockname()[1]}/slow")
        with pytest.raises(TimeoutError):
            asyncio.run(asyncio.wait_for(request, 0.2))
        with pytest.raises(ProviderError, match="nothing was recorded: CancelledError"):
            model.finish()


@pytest.mark.parametrize("client", [DefaultHttpxClient, requests.Session])
def test_the_client_gets_every_cookie(shop, taped, client):
    with taped("all") as model:
        assert dict(client().get(f"{shop.url}/charges").cookies) == {"a": "1", "b": "2"}
        model.finish()
    with taped("none"):
        assert sorted(dict(client().get(f"{shop.url}/charges").cookies)) == ["a", "b"]


def charging(shop):
    def get_order(order_id: str) -> dict:
        return requests.post(f"{shop.url}/charges", json={"order": order_id}).json()

    return partial(run_loop, "Where is A1?", [get_order], client=OpenAI(api_key="unused"))


def test_a_tool_and_the_model_share_one_cassette(provider, shop, taped):
    for record in ("all", "none"):
        with taped(record) as model:
            charging(shop)()
            assert errors(model) == []
            assert len(model.trace.exchanges) == 2
    assert (len(shop.requests), len(provider.requests)) == (1, 2)


def test_a_script_can_have_its_tools_recorded_and_is_not_let_out_without(shop, taped):
    for record, rules in [("none", ["cassette-missing"]), ("missing", []), ("none", [])]:
        with taped(record, call("get_order", order_id="A1"), say("Let me see.")) as model:
            charging(shop)()
            assert errors(model) == rules
    assert len(shop.requests) == 1


def test_a_mismatch_after_a_live_tool_names_the_setting(provider, shop, taped):
    with taped("all", record_hosts=[]) as model:
        charging(shop)()
        model.finish()
    with taped("none", record_hosts=[]) as model:
        with pytest.raises(BadRequestError):
            charging(shop)()
        (found,) = model.finish()
    assert f'record_hosts = ["{shop.host}"]' in found.hint


def test_a_changed_prompt_does_not_name_the_setting(provider, shop, taped):
    for record, prompt in [("all", "Where is A1?"), ("none", "Where is A2?")]:
        with taped(record, record_hosts=[]) as model:
            requests.get(f"{shop.url}/charges")
            requests.post(
                f"{provider.url}/chat/completions",
                json={"model": "m", "messages": [{"role": "user", "content": prompt}]},
            )
            findings = model.finish()
    assert [found.rule for found in findings] == ["cassette-mismatch"]
    assert "record_hosts" not in findings[0].hint


@libraries
def test_a_server_that_is_down_records_nothing(tmp_path, shop, taped, send):
    shop.close()
    with taped("all") as model:
        with pytest.raises(Exception, match=r"(?i)connect"):
            send("GET", f"{shop.url}/charges")
        with pytest.raises(ProviderError, match="/charges failed, so nothing was recorded"):
            model.finish()
    assert not (tmp_path / "c.yaml").exists()


def test_the_harness_does_not_record_its_own_servers(tmp_path, taped):
    with taped("all", record_hosts=["127.0.0.1"]) as model:
        receiver = model.callbacks(wait=0)
        requests.post(receiver.url, json={})
        model.finish()
    assert not (tmp_path / "c.yaml").exists()


def test_plain_vcrpy_replays_it(tmp_path, shop, taped):
    with taped("all") as model:
        requests.get(f"{shop.url}/charges?page=2")
        model.finish()
    with vcr.use_cassette(str(tmp_path / "c.yaml"), record_mode="none"):
        assert requests.get(f"{shop.url}/charges?page=2").json() == {"charge": 1}
    assert len(shop.requests) == 1


@pytest.mark.parametrize("host", ["https://shop.example", "shop.example/v1", "shop.example:http", "a b"])
def test_what_is_no_host_is_refused(host):
    with pytest.raises(UsageError, match=r"record_hosts: .* is not a host"):
        Model({"record_hosts": [host]})
