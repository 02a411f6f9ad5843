import gzip
import json
from base64 import b64encode

import openai
import pytest
import vcr
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import UsageError
from harness.model.cassettes.store import Interaction, load_cassette, save_cassette
from harness.trace.messages import Message, Request
from harness.wire import HttpRequest, HttpResponse, write_reply

URL = "http://127.0.0.1:9/v1/chat/completions"
JSON = {"content-type": "application/json"}
ASKED = {"model": "m", "messages": [{"role": "user", "content": "订单在哪里？🙂"}]}
ANSWER = "已发货 🚚 \u2028\x85"


def interaction(stream=False):
    reply = write_reply(Request("chat", [], stream=stream), Message("assistant", ANSWER), reply_id="r1")
    return Interaction(HttpRequest("POST", URL, JSON, json.dumps(ASKED).encode()), reply)


def foreign(response):
    return {"interactions": [{"request": {"method": "GET", "uri": URL, "body": None}, "response": response}]}


def test_plain_vcrpy_replays_our_cassette(tmp_path):
    save_cassette(tmp_path / "c.yaml", [interaction(), interaction(stream=True)])
    client = openai.OpenAI(api_key="unused", base_url=URL.removesuffix("/chat/completions"), max_retries=0)
    with vcr.use_cassette(str(tmp_path / "c.yaml"), record_mode="none"):
        assert client.chat.completions.create(**ASKED).choices[0].message.content == ANSWER
        chunks = client.chat.completions.create(**ASKED, stream=True)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == ANSWER


@pytest.mark.parametrize(("format", "question"), [(1, '\n            "content": "{}"\n'), (2, '"content":"{}"')])
def test_a_cassette_is_readable_and_holds_no_secret(tmp_path, format, question):
    secrets = {"authorization": "Bearer s3cret", "set-cookie": "s3cret", "openai-organization": "s3cret"}
    headers = JSON | secrets | {"content-length": "2"}
    request = HttpRequest("POST", f"{URL}?key=s3cret&api-version=1", headers, json.dumps(ASKED).encode())
    events = HttpResponse(200, headers | {"content-type": "text/event-stream"}, b"data: {} \r\n\r\ndata: [DONE]\n\n")
    save_cassette(tmp_path / "c.yaml", [Interaction(request, events)], format)
    text = (tmp_path / "c.yaml").read_text(encoding="utf-8")
    assert question.format("订单在哪里？🙂") in text and "\n        data: [DONE]\n" in text
    assert "?api-version=1" in text and "s3cret" not in text and "content-length" not in text


@settings(max_examples=150)
@given(st.binary() | st.text().map(str.encode) | st.text("a \t\n#-:'\"\\|<").map(str.encode))
def test_any_body_survives(tmp_path_factory, data):
    path, headers = tmp_path_factory.getbasetemp() / "any.yaml", {"content-type": "text/plain"}
    saved = [Interaction(HttpRequest("PUT", URL, headers, data), HttpResponse(299, headers, data))]
    save_cassette(path, saved)
    assert load_cassette(path) == saved
    (stored,) = yaml.safe_load(path.read_text(encoding="utf-8"))["interactions"]
    body = stored["response"]["body"]["string"]
    assert (body if isinstance(body, bytes) else body.encode()) == data


def test_an_interrupted_save_leaves_the_old_cassette(tmp_path):
    def interrupted():
        yield interaction()
        raise KeyboardInterrupt

    save_cassette(tmp_path / "c.yaml", [])
    with pytest.raises(KeyboardInterrupt):
        save_cassette(tmp_path / "c.yaml", interrupted())
    assert load_cassette(tmp_path / "c.yaml") == []


@pytest.mark.parametrize(
    "response",
    [
        {"status": {"code": 200}, "body": {"string": '{"n": 1}'}},
        {"status": {"code": 200}, "parsed_body": {"n": 1}},
        {"status_code": 200, "content": '{"n": 1}'},
        {"status": {"code": 200}, "body": {"string": gzip.compress(b'{"n": 1}', mtime=0)}},
    ],
)
def test_other_recorders_layouts_load(response, tmp_path):
    headers = {"Content-Encoding": ["gzip"], "Content-Type": ["application/json"]}
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(foreign({**response, "headers": headers})))
    assert load_cassette(tmp_path / "c.yaml")[0].response == HttpResponse(200, JSON, b'{"n": 1}')


def test_a_json_cassette_loads_gzipped_too(tmp_path):
    document = foreign({"status": {"code": 204}, "body": {"string": ""}})
    (tmp_path / "c.json.gz").write_bytes(gzip.compress(json.dumps(document).encode()))
    assert load_cassette(tmp_path / "c.json.gz")[0].response.status == 204


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("hello: 1", "has no 'interactions'"),
        ("interactions:", "holds no list"),
        ("harness_format: 3\ninteractions: []", "upgrade toolcall-harness"),
        ("interactions:\n<<<<<<< ours\n", ":2: holds merge-conflict markers"),
        ("interactions: [7]", r"interactions\[0\]: is not a request and a response"),
        (json.dumps(foreign({"body": ""})), r"interactions\[0\]: has no 'status'"),
        (
            yaml.safe_dump(foreign({"status_code": 200, "content": "X"})).replace(
                "X", "!!binary " + b64encode(gzip.compress(b"{}", mtime=0)[:-9]).decode()
            ),
            "not valid gzip",
        ),
    ],
)
def test_a_damaged_cassette_is_refused_with_its_cause(text, cause, tmp_path):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(UsageError, match=f"c.yaml.*{cause}"):
        load_cassette(tmp_path / "c.yaml")
