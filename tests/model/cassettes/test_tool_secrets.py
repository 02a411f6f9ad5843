"""A tool's own HTTP from end to end: no credential is stored, a sound flow replays, and a wrong request does not."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
import requests

from tests.support.playing import errors, playing

ONE, TWO = "3f2b8c1e-9d4a-4b7e-8f6a-1c2d3e4f5a6b", "7a1b8c1e-1d4a-4b7e-8f6a-9c2d3e4f5a00"


def marker(place):
    return f"MARKER{place}0a1b2c3d4e5f"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        status, headers, text = self.server.replies.pop(0) if self.server.replies else (200, {}, "{}")
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(text), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def cassette(tmp_path):
    return tmp_path / "c.yaml"


@pytest.fixture
def taped(cassette):
    return lambda record: playing(cassette=cassette, record=record, settings={"record_hosts": ["127.0.0.1"]})


def test_a_login_stores_no_marker_and_replays(server, taped, cassette, cli):
    headers = {
        "set-cookie": f"csrftoken={marker('cookie')}; Expires=Wed, 21 Oct 2099 07:28:00 GMT",
        "x-subject-token": marker("header"),
        "x-unheard-of": marker("custom"),
        "x-total": "12",
    }
    granted = {"token": {"value": marker("nested")}, "device_code": marker("device"), "secret_id": marker("vault")}
    server.replies += [
        (200, headers, json.dumps(granted)),
        (200, {"content-type": "text/xml"}, f"<sessionId>{marker('xml')}</sessionId>"),
        (403, {}, f'"{marker("query")} is no key"'),
    ]
    for record in ("all", "none"):
        with taped(record) as model, requests.Session() as session:
            login = session.post(f"{server.url}/login", json={"user[password]": marker(record)})
            form = {"check": session.cookies["csrftoken"], "client_secret": marker("form")}
            session.post(f"{server.url}/{login.json()['token']['value']}", data=form)
            refused = session.get(f"{server.url}/?key={marker('query')}", auth=("ann", marker("basic")))
            assert (login.headers["x-total"], refused.status_code) == ("12", 403)
            assert login.headers["x-subject-token"] and login.headers["x-unheard-of"]
            assert errors(model) == []
    assert "MARKER" not in cassette.read_text()
    assert cli("cassettes", "secrets", str(cassette)).returncode == 0


def test_digest_authentication_replays(server, taped):
    server.replies.append((401, {"www-authenticate": f'Digest realm="r", nonce="{"a1" * 16}", qop="auth"'}, ""))
    for record in ("all", "none"):
        with taped(record) as model:
            assert httpx.get(server.url, auth=httpx.DigestAuth("ann", "pw")).status_code == 200
            assert errors(model) == []


@pytest.mark.parametrize(
    ("path", "body", "recorded", "sent"),
    [
        ("/tenants/{}/v1/orders", None, ONE, TWO),
        ("/?key={}", None, ONE, TWO),
        ("/?code={}", None, "1Z999AA10123456784", "1Z888BB20987654321"),
        ("/?password={}", None, "hunter2", ""),
        ("/", "token", ONE, TWO),
        ("/", "secret", "staging-db", "prod-db"),
        ("/", "password", "hunter2", ""),
        ("/", "access_token", "hunter2", None),
    ],
)
def test_another_id_or_a_lost_password_is_a_mismatch(server, taped, path, body, recorded, sent):
    for record, value, rules in [("all", recorded, []), ("none", recorded, []), ("none", sent, ["cassette-mismatch"])]:
        with taped(record) as model:
            requests.post(server.url + path.format(value), json=body and {body: value})
            assert errors(model) == rules


def test_two_look_ups_get_their_own_answers_in_any_order(server, taped):
    server.replies += [(200, {}, json.dumps(key)) for key in (ONE, TWO)]
    for record, keys in [("all", (ONE, TWO)), ("none", (TWO, ONE))]:
        with taped(record) as model:
            assert tuple(requests.get(server.url, params={"key": key}).json() for key in keys) == keys
            assert errors(model) == []


def test_hidden_cursors_stay_apart(server, taped):
    server.replies += [(200, {}, json.dumps({"token": cursor})) for cursor in (ONE, TWO)]
    for record in ("all", "none"):
        with taped(record) as model:
            cursors = [None]
            while cursor := requests.get(server.url, params={"token": cursors[-1]}).json().get("token"):
                cursors.append(cursor)
            assert (len(set(cursors)), errors(model)) == (3, [])


def test_an_earlier_test_changes_no_cassette(server, taped, cassette):
    for path, headers in [("/", {"x-api-key": ONE}), (f"/orders/{ONE}", {})]:
        with taped("all") as model:
            requests.get(server.url + path, headers=headers)
            model.finish()
    assert f"/orders/{ONE}" in cassette.read_text()


def test_the_key_of_a_request_that_is_not_recorded_is_hidden_in_its_own_test(server, cassette, provider):
    with playing(cassette=cassette, record="all") as model:
        requests.get(server.url, headers={"x-api-key": ONE})
        body = {"model": "m", "messages": [{"role": "user", "content": f"{ONE} was refused"}]}
        requests.post(f"{provider.url}/chat/completions", json=body)
        model.finish()
    assert "REDACTED was refused" in cassette.read_text()


def test_json_keeps_its_layout(server, taped):
    text = '{\n\t"name":"Zo\\u00eb" ,\n\t"price": 1.50, "access_token":"%s"\n}\n'
    server.replies.append((200, {}, text % marker("body")))
    for record, token in [("all", marker("body")), ("none", "REDACTED")]:
        with taped(record) as model:
            assert requests.get(server.url).text == text % token
            model.finish()
