"""Strict about what the model would see, and blind to the rest."""

import contextlib
import json
import tomllib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from openai import BadRequestError, OpenAI

from harness import Model, say
from tests.support.agent import definition
from tests.support.playing import errors, playing

RECEIPT = {"status": "success", "data": {"at": "Monday", "n": 1}, "started_at": "2026-08-27 10:00:00", "elapsed_ms": 3}


def request(receipt=RECEIPT, system="Today is 2026-08-27.", parameter="id", call_id="c1", **more):
    function = {"name": "get_order", "arguments": "{}"}
    messages = [
        {"role": "system", "content": system},
        {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": call_id, "content": json.dumps(receipt)},
    ]
    return {"model": "m", "messages": messages, "tools": [definition("get_order", parameter)], **more}


@pytest.fixture
def cassette(tmp_path):
    return tmp_path / "c.yaml"


@pytest.fixture
def replay(provider, cassette):
    """Record some requests, replay others against another host, and give the findings about the cassette."""
    live = OpenAI(api_key="unused")

    def run(recorded, replayed, **settings):
        for bodies, client in ((recorded, live), (replayed, live.with_options(base_url="http://127.0.0.1:9/gw/v1"))):
            with playing(cassette=cassette, record="all" if client is live else "none") as model:
                model.configure(**settings)
                for body in bodies:
                    with contextlib.suppress(BadRequestError):
                        client.chat.completions.create(**body)
                findings = [found for found in model.finish() if found.rule.startswith("cassette")]
        return findings

    return run


@pytest.mark.parametrize(
    ("changed", "settings"),
    [
        (request(dict(reversed(RECEIPT.items()))), {}),
        (request(RECEIPT | {"started_at": "2027-01-01T00:00:00Z", "elapsed_ms": 9}), {}),
        (request(call_id="random"), {}),
        (request(system="Today is 2027-01-01."), {"volatile_patterns": [r"\d{4}-\d\d-\d\d"]}),
        (request(RECEIPT | {"data": {"at": "Friday", "n": 1}}), {"volatile_fields": ["data.at"]}),
        (request(seed=4), {"volatile_fields": [".seed"]}),
    ],
)
def test_what_does_not_count(replay, changed, settings):
    assert replay([request()], [changed], **settings) == []


@pytest.mark.parametrize(
    ("changed", "path"),
    [
        (request(system="Today is Friday."), "messages[0].content"),
        (request(RECEIPT | {"data": {"at": "Monday", "n": True}}), "messages[2].content.data.n"),
        (request(RECEIPT | {"data": {"at": "Monday", "n": 1, "started_at": 1}}), "messages[2].content.data.started_at"),
        (request(parameter="number"), "tools[0].function.parameters.properties.id"),
        (request(temperature=1), "temperature"),
    ],
)
def test_what_counts(replay, changed, path):
    (found,) = replay([request()], [changed, changed], volatile_fields=[".n"])
    assert (found.rule, found.place) == ("cassette-mismatch", f"request 1, {path}")


def batch(*results):
    """Twelve calls, and these results, each an id and a text."""
    function = {"name": "get_order", "arguments": "{}"}
    calls = [{"id": f"c{number}", "type": "function", "function": function} for number in range(12)]
    told = [{"role": "tool", "tool_call_id": call_id, "content": text} for call_id, text in results]
    return {"model": "m", "messages": [{"role": "assistant", "tool_calls": calls}, *told]}


def test_the_results_of_a_batch_may_come_in_any_order_but_not_change_calls(replay):
    results = [(f"c{number}", f"parcel {number}") for number in range(12)]
    assert replay([batch(*results)], [batch(*reversed(results))]) == []
    (found,) = replay([batch(*results)], [batch(*results[:10], ("c10", "parcel 11"), ("c11", "parcel 10"))])
    assert (found.rule, found.place) == ("cassette-mismatch", "request 1, messages[11].content")


OK, NOON, NIGHT = {"status": "ok"}, "2026-03-01T12:00:00", "2026-03-01T23:00:00"


@pytest.mark.parametrize(
    ("receipt", "before", "after"),
    [
        (lambda value: {"rows": 3, "elapsedMs": value}, 3, 9),
        (lambda value: OK | {"timestamp": value}, NOON, NIGHT),
        (lambda value: OK | {"rows": 3, "duration": value}, 0.01, 1.3172),
        (lambda value: OK | {"rows": 3, "start": value}, f"{NOON}.120", f"{NIGHT}.007"),
        (lambda value: OK | {"data": [], "start_time": value}, NOON, NIGHT),
        (lambda value: OK | {"meta": {"latency": value}}, 3, 9),
        (lambda value: OK | {"timing": {"duration": value}}, 3, 9),
        (lambda value: {"response": OK | {"data": 1, "took": value}}, 3, 9),
    ],
)
def test_a_receipts_own_timing_does_not_count(replay, receipt, before, after):
    assert replay([request(receipt(before))], [request(receipt(after))]) == []


@pytest.mark.parametrize(
    ("receipt", "before", "after", "field"),
    [
        (lambda value: OK | {"start": value}, NOON, NIGHT, "content.start"),
        (lambda value: OK | {"result": "booked", "end": value}, "12:00", "23:00", "content.end"),
        (lambda value: OK | {"duration": value}, 0.5, 1.5, "content.duration"),
        (lambda value: OK | {"train": {"time": value}}, "12:00", None, "train.time"),
        (lambda value: OK | {"song": {"duration_ms": value}}, 3, 9, "song.duration_ms"),
        (lambda value: OK | {"data": 1, "elapsed_days": value}, 3, 9, "content.elapsed_days"),
        (lambda value: OK | {"metrics": {"latency_ms": value}}, 3, 9, "metrics.latency_ms"),
        (lambda value: {"latency_p95": value}, 3, 9, "content.latency_p95"),
    ],
)
def test_a_time_in_the_data_counts_until_it_is_declared(replay, receipt, before, after, field):
    runs = [request(receipt(before))], [request(receipt(after))]
    (found,) = replay(*runs)
    assert found.rule == "cassette-mismatch" and f'volatile_fields = ["{field}"]' in found.hint
    assert replay(*runs, volatile_fields=[field]) == []


def test_a_mismatch_shows_the_part_of_a_long_text_that_differs(replay):
    (found,) = replay([request(system="x" * 900 + "old")], [request(system="x" * 900 + "new")])
    assert (found.expected[-4:], found.actual[-4:]) == ('old"', 'new"')


def test_more_or_fewer_requests(replay):
    assert [found.rule for found in replay([request()], [request()] * 2)] == ["cassette-exhausted"]
    assert [found.rule for found in replay([request()] * 2, [request()])] == ["cassette-unused"]


@pytest.mark.parametrize("settings", [{"redact": ["张三|李四"]}, {"redact_with": lambda text: text.translate(HIDDEN)}])
def test_redaction_holds_for_storing_and_matching(replay, cassette, settings):
    assert replay([request({"name": "张三"})], [request({"name": "李四"})], **settings) == []
    text = cassette.read_text(encoding="utf-8")
    assert "张" not in text
    assert "5f20" not in text


HIDDEN = dict.fromkeys(map(ord, "张三李四"), "*")


def test_a_secret_spelt_out_over_a_stream_is_redacted(cassette):
    secret = "4111-1111-1111-1111-4111-1111-1111-1111"
    with contextlib.closing(Model()) as upstream:
        upstream.script(say(f"Your card is {secret}."))
        client = OpenAI(api_key="unused", base_url=upstream.url)
        for record, shown in (("all", secret), ("none", "REDACTED")):
            with playing(cassette=cassette, record=record) as model:
                model.configure(redact=[secret])
                chunks = client.chat.completions.create(**request(), stream=True)
                assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == f"Your card is {shown}."
                model.finish()
    assert "4111" not in cassette.read_text()


def test_embeddings_are_replayed_outside_the_trace(provider, cassette):
    for record in ("all", "none"):
        with playing(say("Hi"), cassette=cassette, record=record) as model:
            client = OpenAI(api_key="unused")
            assert client.embeddings.create(model="e", input="text").data[0].embedding == [0.5]
            client.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])
            assert (len(model.trace.exchanges), errors(model)) == (1, [])
    assert len(provider.requests) == 1


def test_a_recorded_429_is_replayed_without_its_wait(provider, cassette):
    provider.statuses.append(429)
    with playing(cassette=cassette, record="all") as model:
        OpenAI(api_key="unused").chat.completions.create(**request())
        model.finish()
    with playing(cassette=cassette), pytest.raises(Exception, match="429") as refusal:
        OpenAI(api_key="unused", max_retries=0).chat.completions.create(**request())
    assert refusal.value.response.headers["retry-after-ms"] == "1"


def test_concurrent_requests_get_their_own_replies_in_any_order(cassette):
    def ask(number):
        reply = client.chat.completions.create(model="m", messages=[{"role": "user", "content": str(number)}])
        return int(reply.choices[0].message.content)

    with contextlib.closing(Model()) as upstream:
        upstream.script(*[say(str(number)) for number in range(24)])
        client = OpenAI(api_key="unused", base_url=upstream.url)
        with playing(cassette=cassette, record="all") as model:
            assert list(map(ask, range(24))) == list(range(24))
            model.finish()
    with playing(cassette=cassette) as model, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(23, -1, -1))) == list(range(23, -1, -1))
        assert errors(model) == []


def test_one_hint_names_every_changed_field_and_warns_of_an_id(replay):
    runs = [request({"id": "a1", "created": NOON})], [request({"id": "b2", "created": NIGHT})]
    (found,) = replay(*runs)
    assert 'volatile_fields = ["content.id", "content.created"]' in found.hint and "the same id" in found.hint
    assert replay(*runs, volatile_fields=["content.id", "content.created"]) == []


def test_a_result_that_became_an_error_is_not_called_volatile(replay):
    (found,) = replay([request({"email": "a@b.example"})], [request({"error": "no such ticket"})])
    assert "volatile" not in found.hint


@pytest.mark.parametrize("layout", ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%A, %B %d, %Y", "%d %b %Y"])
def test_the_hint_for_a_date_gives_a_pattern_that_holds_on_other_days(replay, layout):
    days = datetime(2025, 12, 30), datetime(2025, 12, 31), datetime(2026, 1, 1, 9, 5)
    recorded, next_day, later = ([request(f"Today is {day:{layout}}. Be brief.")] for day in days)
    (found,) = replay(recorded, next_day)
    setting = tomllib.loads(found.hint.splitlines()[0].partition(" with ")[2])
    assert replay(recorded, later, **setting) == []
