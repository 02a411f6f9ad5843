import asyncio
import socket
from contextlib import closing
from urllib.parse import urlsplit

import aiohttp
import pytest
import requests
from openai import DefaultAsyncHttpxClient, DefaultHttpxClient, OpenAI

from harness import CheckFailed, Model, say
from harness.base.urls import address_of
from harness.model.transports.sockets import guarded_connections
from harness.wire import HttpRequest, is_provider_host, route_of
from tests.support.playing import errors, findings, playing
from tests.support.shop import Shop

HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
BODY = b'{"model": "m", "input": "Hi", "messages": [{"role": "user", "content": "Hi"}]}'


@pytest.fixture
def shop():
    with closing(Shop()) as server:
        yield server


def head_for(url):
    parts = urlsplit(url)
    return f"POST {parts.path} HTTP/1.0\r\nHost: {parts.netloc}\r\nContent-Length: {len(BODY)}\r\n\r\n".encode()


def by_socket(url):
    with socket.create_connection((urlsplit(url).hostname, urlsplit(url).port)) as connection:
        connection.sendall(head_for(url))
        connection.sendall(BODY)
        return connection.makefile("rb").read()


def by_streams(url):
    async def send():
        reader, writer = await asyncio.open_connection(urlsplit(url).hostname, urlsplit(url).port)
        with closing(writer):
            writer.write(head_for(url) + BODY)
            await writer.drain()
            return await reader.read()

    return asyncio.run(send())


def by_aiohttp(url):
    async def send():
        async with aiohttp.ClientSession() as session, session.post(url) as response:
            return await response.read()

    return asyncio.run(send())


unpatched = pytest.mark.parametrize("send", [by_socket, by_streams])
PATCHED = [
    requests.post,
    by_aiohttp,
    lambda url: DefaultHttpxClient().post(url),
    lambda url: asyncio.run(DefaultAsyncHttpxClient().post(url)),
]


@unpatched
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_unpatched_client_does_not_reach_the_base_url(provider, send, host):
    with playing(say("Hi")) as model:
        with pytest.raises(OSError, match="harness: blocked-connection"):
            send(provider.url.replace("127.0.0.1", host) + "/anything")
        (found,) = model.finish()
    assert found.rule == "blocked-connection"
    assert "test_blocked_connections.py:" in found.message
    assert "model.url" in found.hint
    assert provider.requests == []


@unpatched
@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/responses"])
def test_nor_a_model_at_an_address_that_no_setting_names(shop, send, path):
    with playing(say("Hi")) as model:
        with pytest.raises(OSError):
            send(shop.url + path)
        assert errors(model) == ["blocked-connection"]
    assert shop.requests == []


def test_the_finding_is_shown_beside_what_the_agent_raised(provider):
    with pytest.raises(RuntimeError) as raised, Model() as model:
        model.script(say("Hi"))
        try:
            by_socket(provider.url)
        except OSError:
            raise RuntimeError("all retries failed") from None
    assert "blocked-connection" in raised.value.__notes__[0]


def test_a_base_url_in_the_env_file_or_in_upstream_counts(tmp_path, monkeypatch, shop):
    with pytest.raises(CheckFailed, match="blocked-connection"), Model({"upstream": shop.url}):
        by_socket(f"{shop.url}/x")
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text(f"OLLAMA_API_BASE={shop.url}\n")
    with pytest.raises(CheckFailed, match="blocked-connection"), Model():
        by_socket(f"{shop.url}/x")
    assert shop.requests == []


@unpatched
@pytest.mark.parametrize("network", ["allow", "block"])
def test_an_unpatched_client_is_served_at_the_models_url(monkeypatch, send, network):
    with playing(say("scripted"), settings={"network": network}) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        assert b"scripted" in send(f"{model.url}/chat/completions")
        assert errors(model) == []


@pytest.mark.parametrize("send", PATCHED)
def test_a_tool_may_share_the_providers_address(provider, send):
    with playing(say("Hi")) as model:
        send(f"{provider.url}/weather")
        with pytest.raises(OSError):
            by_socket(f"{provider.url}/weather")
        assert errors(model) == ["blocked-connection"]
    assert len(provider.requests) == 1


@pytest.mark.parametrize("send", [by_socket, by_streams, *PATCHED])
def test_other_hosts_are_open_unless_the_network_is_blocked(shop, send):
    with playing(say("Hi")) as model:
        send(f"{shop.url}/charges")
        model.configure(network="block")
        with pytest.raises(Exception, match=r"(?i)connect"):
            send(f"{shop.url}/charges")
        (found,) = model.finish()
    assert "record_hosts" in found.hint
    send(f"{shop.url}/charges")
    assert len(shop.requests) == 2


def test_an_unpatched_client_does_not_reach_a_recorded_host(shop):
    with playing(say("Hi"), settings={"record_hosts": [shop.host]}) as model:
        with pytest.raises(OSError):
            by_socket(f"{shop.url}/charges")
        assert errors(model) == ["blocked-connection"]


def test_a_recording_is_not_blocked_and_warns_of_what_it_misses(provider, tmp_path):
    with playing(cassette=tmp_path / "c.yaml", record="all", settings={"network": "block"}) as model:
        OpenAI(api_key="unused").chat.completions.create(**HELLO)
        by_socket(f"{provider.url}/chat/completions")
        assert findings(model) == [("blocked-connection", "warning")]
    assert len(provider.requests) == 2


def test_a_name_is_stopped_before_it_is_looked_up(monkeypatch):
    """The resolver is a mock, so nothing is asked of the network."""

    def getaddrinfo(*_):
        pytest.fail("it was looked up")

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    with guarded_connections(), playing(say("Hi"), settings={"upstream": "https://models.invalid"}) as model:
        with pytest.raises(ConnectionRefusedError):
            by_streams("https://models.invalid:443")
        (found,) = model.finish()
    assert found.message.startswith("send at ")


def test_the_rule_can_be_switched_off(provider):
    with playing(say("Hi"), settings={"rules": {"blocked-connection": "off"}}):
        assert b"fine" in by_socket(f"{provider.url}/weather")


def test_a_request_that_is_no_valid_chat_does_not_get_out(shop):
    with playing(say("Hi")) as model:
        assert requests.post(f"{shop.url}/chat/completions", json={"messages": "Hi"}).status_code == 400
        assert errors(model) == ["cassette-missing"]
    assert shop.requests == []


def test_a_request_that_one_library_sends_through_another_is_recorded_once(provider, tmp_path):
    class ThroughAiohttp:
        async def handle_async_request(self, request):
            async with aiohttp.ClientSession() as session:
                sent = await session.post(str(request.url), data=request.content)
                httpx = __import__(type(request).__module__.partition(".")[0])
                return httpx.Response(sent.status, json=await sent.json())

    for record in ("all", "none"):
        with playing(cassette=tmp_path / "c.yaml", record=record) as model:
            client = DefaultAsyncHttpxClient(transport=ThroughAiohttp())
            asyncio.run(client.post(f"{provider.url}/chat/completions", json=HELLO))
            assert (errors(model), len(model.trace.exchanges)) == ([], 1)
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("host", "is_one"),
    [
        ("API.OpenAI.com.", True),
        ("eu.api.openai.com", True),
        ("shop.openai.azure.com", True),
        ("api.anthropic.com", True),
        ("generativelanguage.googleapis.com", True),
        ("us-central1-aiplatform.googleapis.com", True),
        ("bedrock-runtime.eu-west-1.amazonaws.com", True),
        ("openrouter.ai", True),
        ("api.openai.com.example", False),
        ("storage.googleapis.com", False),
        ("s3.eu-west-1.amazonaws.com", False),
        ("huggingface.co", False),
    ],
)
def test_the_providers_hosts(host, is_one):
    """As data: nothing is looked up or connected to."""
    assert is_provider_host(address_of(f"https://{host}")) is is_one
    assert route_of(HttpRequest("GET", f"https://{host}/anything", {}, b"")).kind == ("provider" if is_one else "other")
