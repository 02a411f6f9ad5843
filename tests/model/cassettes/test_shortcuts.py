"""The quick ways through a replay give what the full ones give."""

import gc
import json
import weakref
from contextlib import closing

import pytest

from harness import Model, UsageError
from harness.base.yamlfiles import parse_yaml
from harness.model.cassettes.store import Interaction, save_cassette
from harness.model.transports.httpx_transport import http_libraries
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse

CHAT = "http://127.0.0.1:9/v1/chat/completions"
GEMINI = "http://127.0.0.1:9/v1beta/models/{}:generateContent"
CONTENTS = {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}


def chat(call_id="c1", result="shipped", **more):
    call = {"id": call_id, "type": "function", "function": {"name": "get_order", "arguments": "{}"}}
    told = {"role": "tool", "tool_call_id": call_id, "content": result}
    return {"model": "m", "messages": [{"role": "assistant", "tool_calls": [call]}, told], **more}


@pytest.fixture
def replies_to(tmp_path):
    """For each request that is sent, the position of the recording that answered it, or None."""

    def run(recorded, sent, url=CHAT, recorded_url=CHAT):
        headers, cassette = {"content-type": "application/json"}, tmp_path / "c.yaml"
        requests = [HttpRequest("POST", recorded_url, headers, json.dumps(body).encode()) for body in recorded]
        replies = [HttpResponse(200, headers, b'{"position": %d}' % number) for number in range(len(recorded))]
        save_cassette(cassette, map(Interaction, requests, replies))
        with closing(Model(Settings(), cassette=cassette)) as model:
            client = http_libraries()[0].Client(transport=model.transport())
            return [client.post(url, json=body).json().get("position") for body in sent]

    return run


def test_requests_in_and_out_of_order_each_get_their_own_reply(replies_to):
    bodies = [chat(result=str(number)) for number in range(5)]
    order = [0, 3, 1, 2, 4]
    assert replies_to(bodies, [bodies[number] for number in [*order, 0]]) == [*order, None]


def test_an_earlier_recording_that_fits_comes_before_a_later_one_with_the_very_same_bytes(replies_to):
    assert replies_to([chat("first"), chat("second")], [chat("second"), chat("first")]) == [0, 1]


@pytest.mark.parametrize(("recorded", "sent"), [(1, True), (0, False), (None, 0), ([1, 2], [2, 1])])
def test_values_that_only_look_alike_do_not_fit(replies_to, recorded, sent):
    assert replies_to([chat(seed=recorded)], [chat(seed=sent)]) == [None]


@pytest.mark.parametrize(("model", "position"), [("gemini-a", 0), ("gemini-b", None)])
def test_the_same_body_fits_only_for_the_model_in_the_url(replies_to, model, position):
    assert replies_to([CONTENTS], [CONTENTS], GEMINI.format(model), GEMINI.format("gemini-a")) == [position]


@pytest.mark.parametrize(("user", "position"), [("ann", 0), ("bob", None)])
def test_a_hidden_value_excuses_no_other_change(replies_to, user, position):
    recorded = chat(result=json.dumps({"user": "ann", "password": "REDACTED"}))
    sent = chat(result=json.dumps({"user": user, "password": "hunter2-hunter2"}))
    assert replies_to([recorded], [sent]) == [position]


def test_a_finished_model_is_freed_without_the_garbage_collector():
    gc.disable()
    try:
        with closing(Model()) as model, model.intercept():
            trace = weakref.ref(model.trace)
        del model
        assert trace() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "value",
    [
        "[1, -0, 1.50, 1e3, 007, 0x1f, '1', \"true\", True, FALSE, no, ~, null, 2026-01-01, 1_000, 12:30]",
        "{200: a, true: b, null: c, '': d, empty: , 'a b': []}",
        "[&one {a: &text long}, *one, *text]",
        "|+\n  1\n\n",
        ">-\n  true\n",
    ],
)
def test_yaml_without_tags_is_read_as_the_full_loader_reads_it(value):
    quickly = parse_yaml(f"value: {value}", "file")["value"]
    in_full = parse_yaml(f"tagged: !!str a\nvalue: {value}", "file")["value"]
    assert repr(quickly) == repr(in_full)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a: 1\na: 2", "the key 'a' is repeated"),
        ("a: *missing", "undefined alias"),
        ("[&a 1, &a 2]", "duplicate anchor"),
        ("a: 1\n---\nb: 2", "expected a single document"),
        ("a: !!str b\nc: " + "[" * 200 + "]" * 200, "nested deeper than 100 levels"),
    ],
)
def test_faulty_yaml_is_refused_by_either_reader(text, problem):
    with pytest.raises(UsageError, match=problem):
        parse_yaml(text, "file")
