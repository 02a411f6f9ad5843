import json
import socket
import subprocess
import threading
from contextlib import closing
from http.client import HTTPConnection, IncompleteRead
from urllib.parse import urlsplit

import pytest
from openai import OpenAI

from harness import Model, ProviderError, call, check, say
from tests.support.agent import Agent

QUESTION = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hi"}], "stream": True}).encode()
STREAM = {"content_type": "text/event-stream"}


def post(url, body=QUESTION, **headers):
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=60)) as connection:
        headers = {name.replace("_", "-"): value for name, value in (headers | {"connection": "close"}).items()}
        connection.request("POST", parts.path, body, headers)
        response, connection.sock = connection.getresponse(), None
        return response


def event(text, finish=None):
    return f"data: {json.dumps({'choices': [{'delta': {'content': text}, 'finish_reason': finish}]})}\n\n".encode()


@pytest.fixture
def recorder(tmp_path):
    with closing(Model(cassette=tmp_path / "tape.yaml", record="all")) as model:
        yield model


def test_a_subprocess_test(model, agent):
    model.script(call("get_order", order_id="A1"), say("It has shipped."))
    done = subprocess.run([*agent, "Where is A1?"], env=model.env, capture_output=True, text=True, check=True)
    assert done.stdout == "It has shipped.\n"
    model.trace.expect(call("get_order", order_id="A1"))


def test_a_client_in_the_test_itself_is_heard_once(model):
    model.script(say("Hello."))
    assert Agent(client=OpenAI(base_url=model.url)).chat("Hi") == "Hello."
    assert len(model.trace.exchanges) == 1


def test_a_subprocess_records_and_replays_the_tests_cassette(project, provider, agent):
    project.makepyfile(f"""
        import subprocess

        def test_program(model):
            subprocess.run({[*agent, "Where is A1?"]}, env=model.env, check=True)
            model.trace.expect_answer("shipped")
    """)
    project.runpytest("--harness-record=all").assert_outcomes(passed=1)
    project.runpytest().assert_outcomes(passed=1)
    assert len(provider.requests) == 2


def test_only_the_runs_own_url_is_served(provider, recorder):
    root = recorder.url.removesuffix("/v1")
    origin, _, secret = root.rpartition("/")
    with closing(Model()) as other:
        others = other.url.split("/")[3]
    for path in ("v1", f"{secret[:-1]}/v1", f"{others}/v1"):
        with post(f"{origin}/{path}/chat/completions") as response:
            assert (response.status, secret.encode() in response.read()) == (403, False)
    assert (origin.startswith("http://127.0.0.1:"), provider.requests, recorder.trace.exchanges) == (True, [], [])


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [("weather", {}, 404), ("../chat/completions", {}, 400), ("chat/completions", {"content_length": "many"}, 400)],
)
def test_what_is_no_call_to_the_model_is_not_forwarded(provider, recorder, path, headers, status):
    with post(f"{recorder.url}/{path}", b"", **headers) as response:
        assert (response.status, provider.requests) == (status, [])


def test_a_body_may_come_in_chunks(model):
    model.script(say("Hello."))
    with post(f"{model.url}/chat/completions", iter([QUESTION[:9], QUESTION[9:]])) as response:
        assert response.read().endswith(b"[DONE]\n\n")
    assert model.trace.exchanges[0].request.messages[0].text == "Hi"


def sent_raw(model, head, body=b""):
    """All that the server says before it hangs up."""
    url = urlsplit(model.url)
    with socket.create_connection((url.hostname, url.port), 60) as connection, connection.makefile("rb") as replies:
        connection.sendall(head.format(path=f"{url.path}/chat/completions", size=len(body)).encode() + body)
        return replies.read()


@pytest.mark.parametrize(
    ("head", "start"),
    [
        ("POST {path} HTTP/1.0\nCONTENT-LENGTH:{size}\n\n", b"HTTP/1.1 200 OK\r\n"),
        ("POST /{path}?q=à HTTP/1.0\r\nContent-Length: {size}\r\n\r\n", b"HTTP/1.1 200 OK\r\n"),
        (
            "POST {path} HTTP/1.1\r\nContent-Length: {size}\r\nExpect: 100-continue\r\nConnection: Close\r\n\r\n",
            b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n",
        ),
    ],
)
def test_other_clients_ways_of_writing_a_request(model, head, start):
    model.script(say("Hello."))
    reply = sent_raw(model, head, QUESTION)
    assert (reply.startswith(start), reply.endswith(b"[DONE]\n\n")) == (True, True)


@pytest.mark.parametrize("line", ["Hello\r\n", "POST {path} HTTP/1.1\r\nno colon\r\n"])
def test_what_is_not_http_is_refused(recorder, line):
    reply = sent_raw(recorder, line)
    assert (reply.startswith(b"HTTP/1.1 400 "), b"not valid HTTP" in reply) == (True, True)


def test_a_stream_is_passed_on_as_it_comes_and_recorded_whole_though_the_agent_left(serve, recorder, tmp_path):
    heard = threading.Event()

    def answer(handler):
        handler.reply(200, event("One, "), **STREAM)
        if heard.wait(60):
            handler.wfile.write(event("two.", "stop"))

    recorder.configure(upstream=serve(answer)[0])
    with post(f"{recorder.url}/chat/completions") as response:
        assert b"One, " in response.readline()
    threading.Timer(0.1, heard.set).start()
    assert recorder.finish() == []
    assert [trace.answer for trace in check(tmp_path / "tape.yaml")] == ["One, two."]


def test_a_stream_that_breaks_off_breaks_off_for_the_agent_and_is_not_recorded(serve, recorder, tmp_path):
    url, _ = serve(lambda handler: handler.reply(200, event("One, "), content_length="999", **STREAM))
    recorder.configure(upstream=url)
    with post(f"{recorder.url}/chat/completions") as response, pytest.raises(IncompleteRead):
        response.read()
    with pytest.raises(ProviderError, match="nothing was recorded"):
        recorder.finish()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("variable", "sent"),
    [("ANTHROPIC_API_KEY", ("the-real-key", None)), ("ANTHROPIC_AUTH_TOKEN", (None, "Bearer the-real-key"))],
)
def test_each_provider_gets_its_own_key_only(serve, provider, recorder, monkeypatch, variable, sent):
    url, requests = serve(lambda handler: handler.reply(200, b'{"content": []}'))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
    monkeypatch.setenv("OPENAI_API_KEY", "another-providers-key")
    monkeypatch.setenv(variable, "the-real-key\n")
    with post(f"{recorder.env['ANTHROPIC_BASE_URL']}/v1/messages", x_api_key="harness-placeholder") as response:
        response.read()
    ((path, headers, _),) = requests
    assert (path, (headers["x-api-key"], headers["authorization"]), provider.requests) == ("/v1/messages", sent, [])


def test_the_secret_of_a_loopback_server_that_is_recorded_from_is_not_stored(recorder, tmp_path):
    with closing(Model()) as upstream:
        upstream.script(say("Hello."))
        recorder.configure(upstream=upstream.url)
        with post(f"{recorder.url}/chat/completions") as response:
            response.read()
        assert recorder.finish() == []
        assert upstream.url.split("/")[3] not in (tmp_path / "tape.yaml").read_text()


@pytest.mark.parametrize("base", ["v1", "api/v4", "v1beta/openai"])
def test_embeddings_replay_whatever_the_upstreams_base_path(provider, recorder, tmp_path, base):
    def embed(model):
        with OpenAI(base_url=model.url, api_key="unused") as client:
            return client.embeddings.create(model="e", input="Hi").data[0].embedding, model.finish()

    recorder.configure(upstream=provider.url.removesuffix("v1") + base)
    with closing(Model(cassette=tmp_path / "tape.yaml")) as replay:
        assert embed(recorder) == embed(replay) == ([0.5], [])
    assert [path for path, _, _ in provider.requests] == [f"/{base}/embeddings"]
