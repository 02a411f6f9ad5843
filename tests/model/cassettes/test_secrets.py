"""What a cassette hides, what it keeps, and that it replays either way."""

import json
from base64 import b64encode
from pathlib import Path

import httpx
import pytest

from harness import Model, call
from harness.model.cassettes.redaction.interactions import (
    redacted_interactions,
    redacted_request,
    tools_given_hidden_values,
)
from harness.model.cassettes.store import Interaction, load_cassette, save_cassette
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse, read_reply
from tests.support.playing import playing

TOKEN, OTHER = "MARKER0123456789abcdef", "CHANGED9876543210fedcba"
CHAT, SHOP = "https://api.openai.com/v1/chat/completions", "https://shop.example"
JSON, FORM = {"content-type": "application/json"}, {"content-type": "application/x-www-form-urlencoded"}
OK = HttpResponse(200, JSON, b"{}")


def said(text, **more):
    return {"model": "m", "messages": [{"role": "user", "content": text}], **more}


def post(url, body, headers=JSON):
    return HttpRequest("POST", url, headers, body if isinstance(body, bytes) else json.dumps(body).encode())


@pytest.fixture
def stored(tmp_path):
    def store(*pairs, **settings):
        hidden = redacted_interactions([Interaction(*pair) for pair in pairs], Settings().updated(settings, "test"))
        save_cassette(tmp_path / "c.yaml", hidden)
        return load_cassette(tmp_path / "c.yaml")

    return store


def places(token):
    """Requests, as a body and headers, that each carry the token in another way."""
    hosted = {"type": "mcp", "server_label": "s", "server_url": f"{SHOP}/mcp"}
    source = {"parameters": {"authentication": {"type": "api_key", "key": token}}}
    bodies = [
        said("x", tools=[hosted | {"authorization": token}]),
        said("x", tools=[hosted | {"headers": {"X-Anything": token}}]),
        said("x", tools=[hosted | {"server_url": f"{SHOP}/mcp?apiKey={token}"}]),
        said("x", mcp_servers=[{"type": "url", "authorization_token": token}]),
        said("x", data_sources=[source]),
        said(json.dumps({"user": {"clientSecret": token}}, separators=(",", ":"))),
        said(json.dumps([{"name": "Authorization", "value": f"Bearer {token}"}])),
        said(f"It gave {json.dumps(json.dumps({'password': token}))} back"),
        said(str({"api_key": token})),
        said(f"DB_PASSWORD={token}\nOTHER=1"),
        said(f"postgres://ann:{token}@db/shop"),
        said(f"curl -H 'Authorization: Bearer {token}'"),
        said(f"deploy --api-token {token} --force"),
        said(f"<Password>{token}</Password>"),
        said(f'<wsse:Password Type="text">{token}</wsse:Password>'),
        said(json.dumps({"user[password]": token})),
        said(json.dumps({"password_confirmation": token, "password1": token})),
        said(f"curl -s -u ann:{token} {SHOP}"),
        said(f"**Password:** {token}"),
        said(f"API key: `{token}`"),
        said(f"{SHOP}/home;jsessionid={token}"),
        said(f"{SHOP}/services/T0123ABCD/B0123ABCD/{token}"),
        said("x", tools=[hosted | {"server_url": f"{SHOP}/s/{token}/mcp"}]),
        said("x", mcp_servers=[{"type": "url", "url": f"{SHOP}/mcp?k={token}"}]),
        said("it is " + json.dumps(f"keys:\nghp_{token}{token}")),
    ]
    return [(body, {}) for body in bodies] + [
        (said(f"echo {token}"), {"x-gateway-key": token}),
        (said(f"echo {token}"), {"cookie": f"lang=en; session={token}"}),
        (said(f"echo {token}"), {"proxy-authorization": "Basic " + b64encode(f"ann:{token}".encode()).decode()}),
    ]


def play(cassette, record, url, body, headers=None, **settings):
    with playing(cassette=cassette, record=record) as model:
        model.configure(**settings)
        httpx.post(f"{url}/chat/completions", json=body, headers=headers)
        return [found for found in model.finish() if found.rule.startswith("cassette")]


@pytest.mark.parametrize("place", range(len(places(""))))
def test_a_token_is_not_stored_and_another_one_replays(provider, tmp_path, place):
    token, other = f"{TOKEN}{place:02}", f"{OTHER}{place:02}"
    play(tmp_path / "c.yaml", "all", provider.url, *places(token)[place])
    assert TOKEN not in (tmp_path / "c.yaml").read_text()
    assert play(tmp_path / "c.yaml", "none", provider.url, *places(other)[place]) == []


@pytest.mark.parametrize("place", range(len(places(""))))
def test_a_cassette_with_the_token_in_the_clear_still_replays(tmp_path, place):
    body, headers = places(f"OLD{place:02}{TOKEN}")[place]
    save_cassette(tmp_path / "c.yaml", [Interaction(post(CHAT, body), OK)])
    assert play(tmp_path / "c.yaml", "none", "http://127.0.0.1:9/v1", body, headers) == []


def test_a_cassette_with_a_bare_word_for_a_number_still_replays(tmp_path):
    save_cassette(tmp_path / "c.yaml", [Interaction(post(CHAT, said('{"card":REDACTED,"n":1}')), OK)])
    for n, expected in ((1, []), (2, ["cassette-mismatch"])):
        body = said(f'{{"card":4111111111111111,"n":{n}}}')
        found = play(tmp_path / "c.yaml", "none", "http://127.0.0.1:9/v1", body, redact=[r"\d{16}"])
        assert [one.rule for one in found] == expected


def test_a_key_that_only_the_recording_knew_replays_and_a_word_in_its_place_does_not(provider, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "only-known-when-recording")
    play(tmp_path / "c.yaml", "all", provider.url, said("use only-known-when-recording now"))
    monkeypatch.delenv("SHOP_TOKEN")
    assert "only-known" not in (tmp_path / "c.yaml").read_text()
    assert play(tmp_path / "c.yaml", "none", provider.url, said("use a-stand-in-for-ci now")) == []
    (found,) = play(tmp_path / "c.yaml", "none", provider.url, said("use nothing now"))
    assert found.rule == "cassette-mismatch"


@pytest.mark.parametrize(
    "data",
    [
        {"max_tokens": 4096, "token": "USDC", "logprobs": [{"token": "international"}]},
        {"properties": {"password": {"type": "string", "description": "password: the user's own"}}},
        {"next_page_token": "CiAKGjBpNDd2Nmp2Zml2cXRw", "nextToken": "CiAKGjBpNDd2", "progressToken": "a1b2c3d4e5"},
        {"key": "user:1234567890", "value": "x", "sort_key": "2026-01-01#order1", "code": "SAVE20NOW"},
        {"params": {"name": "get", "arguments": {"key": "0123456789abcdef0123"}}},
        {"authorization": "approved", "cookie": "chocolate chip", "secret": True, "has_password": "yes"},
        {"pwd": "/home/ann/project1", "signature": "EqQBCgIYAhIM1gbcDa9GJwZA2b3h", "headers": {"Subject": "Hi"}},
        {"errors": {"password": "is too short"}, "boarding_pass": "BP123456789", "session_id": TOKEN},
        {"sku": "sk-blue-cotton-shirt-2024-large-size", "idempotency_key": TOKEN},
        {"source": "client = Client(api_key=settings.api_key, token=read_token2(path))", "id": "task-1234567890" * 2},
    ],
)
def test_ordinary_data_is_kept(data):
    for request in (post(SHOP, data), post(CHAT, said(json.dumps(data)))):
        assert redacted_request(request, Settings()) is request


def test_a_providers_url_keeps_no_key(stored):
    ((request, _),) = stored((post(f"https://gw.example/{TOKEN}/v1/chat/completions?k={OTHER}&v=1", said("x")), OK))
    assert request.url == "https://gw.example/REDACTED/v1/chat/completions?v=1"


def test_a_tools_traffic_keeps_what_its_client_needs_and_no_credential(stored):
    login = post(f"{SHOP}/oauth", f"grant_type=authorization_code&code={OTHER}&client_secret=a%2Fb".encode(), FORM)
    granted = HttpResponse(200, JSON, json.dumps({"access_token": TOKEN, "expires_in": 3600}).encode())
    query = "code=US&sort_key=name&page_token=abc123def456&key=colour"
    listing = HttpRequest("GET", f"https://ann:pw@shop.example/{TOKEN}/ord_12?{query}&api_key=k&t={TOKEN}", {}, b"")
    headers = {
        "location": f"/file?X-Amz-Signature={'ab12' * 16}&part=2",
        "link": f'<{SHOP}/orders?page=2&access_token={TOKEN}>; rel="next"',
        "etag": '"v1"',
        "x-ratelimit-remaining": "9",
        "set-cookie": "sid=cookie-0123456789",
    }
    file = HttpResponse(200, headers, b"\xff\x00 cookie-0123456789 \x01")
    first, second = stored((login, granted), (listing, file))
    assert first.request.body == b"grant_type=authorization_code&code=REDACTED&client_secret=REDACTED"
    assert json.loads(first.response.body) == {"access_token": "REDACTED", "expires_in": 3600}
    assert second.request.url == f"{SHOP}/REDACTED/ord_12?{query}&t=REDACTED"
    assert second.response.body == b"\xff\x00 REDACTED \x01"
    assert second.response.headers == {
        "location": "/file?X-Amz-Signature=REDACTED&part=2",
        "link": f'<{SHOP}/orders?page=2&access_token=REDACTED>; rel="next"',
        "etag": '"v1"',
        "x-ratelimit-remaining": "9",
        "set-cookie": "sid=REDACTED",
    }
    assert stored(first, second) == [first, second]


def test_the_users_patterns_reach_numbers_and_keys_and_leave_json_valid(stored):
    data = {"card": 4111111111111111, "share": 0.3333333333333333, "roles": {"a@x.com": 1, "b@x.com": 2}}
    hidden = {"card": "REDACTED", "share": 0.3333333333333333, "roles": {"REDACTED": 1, "REDACTED-2": 2}}
    body = data | {"inner": json.dumps({"card": data["card"]})}
    ((request, _),) = stored((post(SHOP, body), OK), redact=[r"\b\d{16}\b", r"\w+@x\.com"])
    assert json.loads(request.body) == hidden | {"inner": '{"card": "REDACTED"}'}


@pytest.mark.parametrize(
    ("path", "body"),
    [("chat/completions", said("x")), ("responses", {"input": "x"}), ("messages", said("x", max_tokens=9))],
)
def test_a_password_in_a_streamed_call_is_hidden_and_its_tool_is_named(path, body):
    request = post(f"http://127.0.0.1:9/v1/{path}", {"model": "m", "stream": True, **body})
    with Model() as model, httpx.Client(transport=model.transport()) as client:
        model.script(call("log_in", user="ann", password="hunter2 " * 9))
        reply = client.post(request.url, content=request.body, headers=JSON)
        format = model.trace.exchanges[0].request.format
    live = [Interaction(request, HttpResponse(200, dict(reply.headers), reply.content))]
    hidden = redacted_interactions(live, Settings())
    assert b"hunter2" not in hidden[0].response.body
    assert read_reply(format, hidden[0].response).message.calls[0].arguments == {"user": "ann", "password": "REDACTED"}
    assert tools_given_hidden_values(live, hidden) == ["log_in"]
    assert tools_given_hidden_values(hidden, redacted_interactions(hidden, Settings())) == []


@pytest.mark.parametrize(
    ("path", "body", "event"),
    [
        ("chat/completions", said("x"), lambda piece: {"choices": [{"delta": {"reasoning_content": piece}}]}),
        ("responses", {"input": "x"}, lambda piece: {"type": "response.reasoning_text.delta", "delta": piece}),
        ("messages", said("x"), lambda piece: {"type": "content_block_delta", "delta": {"thinking": piece}}),
    ],
)
def test_a_token_in_streamed_reasoning_is_hidden_and_the_rest_of_the_stream_stays(stored, path, body, event):
    def stream(pieces):
        return [*map(event, pieces), {"usage": {"total_tokens": 7}}]

    pieces = ["use gh", "p_", *["a1B2"] * 9, " now"]
    sent = "".join(f"data: {json.dumps(one)}\n\n" for one in stream(pieces)).encode()
    request = post(f"http://127.0.0.1:9/v1/{path}", {"model": "m", "max_tokens": 9, **body})
    ((_, response),) = stored((request, HttpResponse(200, {}, sent)))
    events = [json.loads(line[5:]) for line in response.body.splitlines() if line.startswith(b"data:")]
    assert events == stream(["use REDACTED now", *[""] * 11])


def test_each_of_many_tokens_is_hidden_where_it_is_repeated(stored):
    tokens = [f"{TOKEN}{number:03}" for number in range(150)]
    pairs = [(post(SHOP, [f"({token})"], {"authorization": f"Bearer {token}"}), OK) for token in tokens]
    assert {json.loads(request.body)[0] for request, _ in stored(*pairs)} == {"(REDACTED)"}


def test_secrets_names_the_places_in_stored_cassettes_and_prints_no_value(cli):
    leaking = [Interaction(post(CHAT, places(TOKEN)[0][0]), OK)]
    save_cassette(Path("cassettes/old.yaml"), leaking)
    save_cassette(Path("cassettes/new.yaml"), redacted_interactions(leaking, Settings()))
    request = {"method": "GET", "uri": f"{SHOP}/?token={OTHER}", "headers": {"X-Api-Key": [OTHER]}, "body": None}
    entry = {"request": request, "response": {"status": {"code": 200}, "body": {"string": ""}}}
    Path("cassettes/vcr.json").write_text(json.dumps({"interactions": [entry]}))
    Path("cassettes/other.json").write_text("[]")
    done = cli("cassettes", "secrets")
    assert (done.returncode, done.stdout.splitlines()[:4]) == (
        1,
        [
            "cassettes/old.yaml: interactions[0].request.body.tools[0].authorization",
            "cassettes/vcr.json: interactions[0].request.uri",
            "cassettes/vcr.json: interactions[0].request.headers.x-api-key",
            "3 secrets in 3 cassettes",
        ],
    )
    assert cli("cassettes", "secrets", "cassettes/new.yaml").returncode == 0
    Path("cut.yaml").write_text("interactions:\n- request: {}\n")
    assert cli("cassettes", "secrets", "cut.yaml").returncode == cli("cassettes", "secrets", "absent").returncode == 2


SHAPED = ["ghp_" + "a1B2" * 9, "sk_live_" + "a1B2" * 6, "xox" + "b-1234-5678-" + "a1B2" * 6, "hf_" + "a1B2" * 9]
SHAPED += ["xai-" + "a1B2" * 15, "AKIA" + "A1B2" * 4, "AIza" + "a1-B2" * 7, "eyJhbGciOiJ9.eyJzdWIiOiIx.c2ln"]
SHAPED += ["123456789:AA" + "a1B2" * 8, "-----BEGIN PRIVATE" + " KEY-----\nMIIB\n-----END PRIVATE KEY-----"]


@pytest.mark.parametrize("token", SHAPED, ids=range(len(SHAPED)))
def test_a_token_is_known_by_its_shape(token):
    hidden = redacted_request(post(CHAT, said(f"Use {token} for it.")), Settings())
    assert json.loads(hidden.body) == said("Use REDACTED for it.")
