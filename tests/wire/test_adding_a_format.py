"""Another format works everywhere once it is in the one list."""

import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import requests

import harness
from harness import Model, call, say
from harness.model.cassettes.store import load_cassette
from harness.settings import Settings
from harness.wire import formats, placeholders_for
from harness.wire.client import ApiClient
from tests.support.playing import errors, playing
from tests.support.programs import serve  # noqa: F401
from tests.wire.toy_format import FRAMES, TOY, assemble

NOWHERE = "http://127.0.0.1:9"
KEY = "the-real-toy-secret"
CARD = "4111111111111111"
QUESTION = {"role": "user", "pieces": [{"text": "Where is A1?"}]}
LOOK_UP = {"id": "r1", "text": "", "calls": [["c1", "get_order", '{"order_id": "A1"}']]}

streamed_or_not = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, TOY))


def post(url, turns, *, model="small", stream=False, key=KEY):
    url = f"{url}/toy-model/{model}/talk{'-stream' if stream else ''}"
    return requests.post(url, json={"turns": turns}, headers={"x-toy-key": key, "x-toy-version": "7"})


def ask(url, turns, *, stream=False, **options):
    response = post(url, turns, stream=stream, **options)
    response.raise_for_status()
    return assemble(FRAMES.read(response.content)) if stream else response.json()


def answered(reply, result_id=None):
    result = {"result": [result_id or reply["calls"][0][0], "shipped"]}
    return [QUESTION, {"role": "model", "pieces": [reply]}, {"role": "user", "pieces": [result]}]


def agent(url, **options):
    return ask(url, answered(ask(url, [QUESTION], **options)), **options)["text"]


@pytest.fixture
def upstream(serve):  # noqa: F811
    """Repeats the key in its first reply, and tells a card number in its second, which a stream splits."""

    def answer(handler):
        _, headers, body = seen[-1]
        reply = LOOK_UP | {"billed_to": headers["x-toy-key"]}
        if len(body["turns"]) > 1:
            reply = {"id": "r2", "text": f"Paid with {CARD}.", "calls": []}
        if handler.path.endswith("-stream"):
            frames = FRAMES.write(TOY.write_events(None, reply, ()))
            handler.reply(200, frames, content_type=FRAMES.content_type)
        else:
            handler.reply(200, json.dumps(reply).encode(), content_type="application/json")

    url, seen = serve(answer)
    return url, seen


def record(cassette, url, **options):
    with playing(cassette=cassette, record="all") as model:
        model.configure(redact=[r"\d{16}"])
        assert agent(url, **options) == f"Paid with {CARD}."
        assert model.finish() == []


@streamed_or_not
def test_it_is_scripted(stream):
    with playing(call("get_order", order_id="A1"), say("It has shipped.")) as model:
        assert agent(NOWHERE, stream=stream) == "It has shipped."
        model.trace.expect(call("get_order", order_id="A1"))
        request = model.trace.exchanges[0].request
        assert (request.format, request.model, request.stream) == ("toy", "small", stream)
        assert model.finish() == []


def test_faults_and_refusals_come_in_its_own_form():
    with playing(say("It has shipped.")) as model:
        model.fault(429, nth=1)
        model.fault("dropped-stream", nth=1)
        assert post(NOWHERE, [QUESTION]).json() == {"problem": "injected by the test"}
        assert list(FRAMES.read(post(NOWHERE, [QUESTION], stream=True).content)) == [{"piece": "It has s"}]
        causes = [exchange.reply.error for exchange in model.trace.exchanges]
        assert causes == ["injected by the test", "the stream broke off before its end"]


def test_its_server_side_state_lasts_for_one_test():
    for _ in range(2):
        with playing(say("Hi")):
            notes = [requests.post(f"{NOWHERE}/notes", json=n, headers={"x-toy-key": KEY}).json() for n in (1, 2)]
            assert notes == [[1], [1, 2]]


@streamed_or_not
def test_it_is_recorded_without_secrets_and_replayed(upstream, tmp_path, stream):
    record(tmp_path / "c.yaml", upstream[0], stream=stream)
    first, second = load_cassette(tmp_path / "c.yaml")
    assert first.request.headers == {"content-type": "application/json", "x-toy-version": "7"}
    assert KEY.encode() not in first.response.body
    assert b'"billed_to":"REDACTED"' in first.response.body.replace(b" ", b"")
    assert b"1111" not in second.response.body
    with playing(cassette=tmp_path / "c.yaml") as model:
        assert agent(NOWHERE, stream=stream) == "Paid with REDACTED."
        assert model.finish() == []


@pytest.mark.parametrize(
    ("change", "recorded", "sent"),
    [({"model": "large"}, '"small"', '"large"'), ({"stream": True}, "null", '"-stream"')],
)
def test_a_change_in_the_url_is_a_mismatch(upstream, tmp_path, change, recorded, sent):
    record(tmp_path / "c.yaml", upstream[0])
    with playing(cassette=tmp_path / "c.yaml", settings=Settings()) as model:  # ours leave the model uncompared
        assert "cassette-mismatch" in post(NOWHERE, [QUESTION], **change).json()["problem"]
        (found,) = model.finish()
    assert (found.rule, found.expected, found.actual) == ("cassette-mismatch", recorded, sent)


@streamed_or_not
def test_the_loopback_server_records_it_with_the_real_key_and_replays_it(upstream, tmp_path, monkeypatch, stream):
    url, seen = upstream
    for name, value in {"TOY_URL": url, "TOY_SECRET": KEY, "TOY_SESSION": KEY, "OPENAI_API_KEY": "another"}.items():
        monkeypatch.setenv(name, value)
    for mode in ("all", "none"):
        with closing(Model(cassette=tmp_path / "c.yaml", record=mode)) as model:
            assert KEY not in model.env.values()
            assert agent(model.env["TOY_URL"], key=model.env["TOY_SECRET"], stream=stream) == f"Paid with {CARD}."
            assert errors(model) == []
    path = "/toy-model/small/talk-stream" if stream else "/toy-model/small/talk"
    assert [(at, headers["x-toy-key"], headers["authorization"]) for at, headers, _ in seen] == [(path, KEY, None)] * 2


def test_it_gets_its_placeholder():
    assert placeholders_for({})["TOY_SECRET"] == "none"
    assert "TOY_SECRET" not in placeholders_for({"TOY_SECRET": KEY})


def test_check_reads_its_cassettes_and_logs(upstream, cli):
    record(Path("c.yaml"), upstream[0], stream=True)
    (trace,) = harness.check("c.yaml")
    assert (trace.answer, trace.exchanges[0].request.model) == ("Paid with REDACTED.", "small")
    rows = [
        {"turns": answered(LOOK_UP)},
        {"request": {"turns": answered(LOOK_UP, "c2")}},
        answered(LOOK_UP, "c3"),
    ]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = cli("check", "c.yaml", "log.jsonl", "--json").json
    assert (report["transcripts"], report["calls"], report["unreadable"]) == (4, 4, 0)
    assert [(found["rule"], found["line"], found["place"]) for found in report["findings"]] == [
        ("id-mismatch", 2, "turns[2]"),
        ("id-mismatch", 3, "messages[2]"),
    ]


def test_with_a_client_it_is_scored(upstream, monkeypatch):
    client = ApiClient(
        base_url_variables=("TOY_URL",),
        key_variables=("TOY_SECRET",),
        model_variable="TOY_MODEL",
        default_base_url=lambda variables: NOWHERE,
        base_url_form="the server's root",
        write_path=lambda base, prompt: f"{base}/toy-model/{prompt.model}/talk",
        write_body=lambda prompt: {"turns": [QUESTION]},
        read_codes=lambda document: (),
        codes={},
    )
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS[:-1], replace(TOY, client=client)))
    monkeypatch.setenv("TOY_URL", upstream[0])
    monkeypatch.setenv("TOY_SECRET", KEY)
    case = {"id": 1, "prompt": "Where is A1?", "expect": ["get_order"], "tools": [{"name": "get_order"}]}
    assert harness.score([case], model="small", format="toy").passed.all()


def test_without_its_line_in_the_list_it_is_unknown(monkeypatch):
    monkeypatch.setattr(formats, "FORMATS", formats.FORMATS[:-1])
    with playing(say("Hi")), pytest.raises(requests.ConnectionError):
        post(NOWHERE, [QUESTION])
    with pytest.raises(harness.UsageError, match="not a transcript"):
        harness.check({"turns": [QUESTION]})
