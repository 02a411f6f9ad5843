import difflib
import json
from dataclasses import replace

import pytest
import requests
import vcr
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harness import UsageError
from harness.model.cassettes.store import Interaction, interactions_in, load_cassette, save_cassette, text_in_format
from harness.trace.messages import ToolSpec
from harness.wire import HttpRequest, HttpResponse, read_reply
from tests.support.recordings import FORMATS, asks, calls, recording, says

URL = "https://api.openai.com/v1/chat/completions"
JSON = {"content-type": "application/json"}
PROMPT = "\n  You work at an airline's desk. 🙂\n" + "".join(
    f"Rule {n}: ask before you change a booking.\n" for n in range(40)
)
TALK = [asks("Look them up"), *(calls("look_up", id=f"A{n}") for n in range(29)), says("All of them are on time.")]
BOOKING = json.dumps({"state": "confirmed", "legs": [{"from": "OSL", "to": "LHR", "day": day} for day in range(6)]})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "c.yaml"


def sending(*bodies):
    reply = HttpResponse(200, JSON, b"{}")
    return [Interaction(HttpRequest("POST", URL, JSON, json.dumps(body).encode()), reply) for body in bodies]


def bodies_of(interactions):
    """As text, so that the order of keys within a field counts, and so does 1 against 1.0 and true."""
    return [{key: json.dumps(value) for key, value in json.loads(sent.body).items()} for sent, _ in interactions]


def changed_lines(old, new):
    lines = difflib.unified_diff(*(text_in_format(each, 2).splitlines() for each in (old, new)), n=0)
    return [line for line in list(lines)[2:] if line[0] in "+-"]


def with_prompt(interactions, old, new):
    def edited(message):
        return replace(message, body=message.body.replace(old, new))

    return [Interaction(*map(edited, each)) for each in interactions]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("format", FORMATS)
def test_thirty_requests_take_at_most_five_times_the_last_and_a_prompt_edit_is_one_line(path, format, stream):
    recorded = recording(*TALK, format=format, stream=stream, system=PROMPT * 3 + "Be brief.", result=BOOKING)
    save_cassette(path, recorded)
    times = 6 if (format, stream) == ("responses", True) else 5  # that stream spells each reply out four times
    assert path.stat().st_size <= times * len(recorded[-1].request.body)
    loaded = load_cassette(path)
    assert bodies_of(loaded) == bodies_of(recorded)
    assert [reply.body for _, reply in loaded] == [reply.body for _, reply in recorded]
    edited = with_prompt(recorded, b"Be brief.", b"Be kind.")
    assert changed_lines(recorded, edited) == ["-      Be brief.", "+      Be kind."]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("format", FORMATS)
def test_plain_vcrpy_replays_it(path, format, stream):
    recorded = recording(TALK[0], TALK[1], TALK[-1], format=format, stream=stream, system=PROMPT)
    save_cassette(path, recorded)
    with vcr.use_cassette(str(path), record_mode="none") as cassette:
        for request, response in recorded:
            got = requests.post(request.url, request.body).content
            assert read_reply(format, replace(response, body=got)) == read_reply(format, response)
    assert cassette.all_played


def system(text):
    return {"role": "system", "content": text}


def user(number, **more):
    return {"role": "user", "content": f"Question {number}: {BOOKING}", **more}


def users(count, name=""):
    return [user(f"{name}{n}") for n in range(count)]


HABITS = {
    "a window": lambda n: [system(PROMPT), *users(n)[-8:]],
    "a moving cache mark": lambda n: [system(PROMPT), *users(n), user(n, cache_control={"type": "ephemeral"})],
    "the time in the prompt": lambda n: [system(f"{PROMPT}It is 10:{n}.\n{PROMPT}"), *users(n)],
    "one growing text": lambda n: [
        system(PROMPT),
        {"role": "user", "content": "\n".join(map(str, users(n))) + "\nGo:"},
    ],
    "two agents in turn": lambda n: [system(PROMPT if n % 2 else PROMPT.upper()), *users(n)],
    "three users at once": lambda n: [system(PROMPT), *users(n // 3 + 1, name="abc"[n % 3])],
}


@pytest.mark.parametrize("habit", HABITS)
def test_each_text_is_stored_about_once_whatever_the_agent_does_to_its_history(path, habit):
    recorded = sending(*({"model": "m", "messages": HABITS[habit](n)} for n in range(1, 31)))
    save_cassette(path, recorded)
    assert bodies_of(load_cassette(path)) == bodies_of(recorded)
    text = path.read_text(encoding="utf-8")
    assert text.count("confirmed") <= 2 * 31 and text.count("Rule 7:") <= 2


def test_an_added_tool_or_turn_moves_no_other_line():
    def talk(questions, tools):
        history = [[system(PROMPT), *map(user, questions[:n])] for n in range(1, len(questions) + 1)]
        return sending(*({"messages": messages, "tools": tools} for messages in history))

    tools = [{"name": name, "description": "x" * 150} for name in "abc"]
    old = talk("ABCDEF", tools[1:])
    assert [line[0] for line in changed_lines(old, talk("ABCDEF", tools))] == ["+"]
    assert {line[0] for line in changed_lines(old, talk("ABxCDEF", tools[1:]))} == {"+"}


@pytest.mark.parametrize("stream", [False, True])
def test_what_a_responses_reply_echoes_is_stored_once(path, stream):
    tools = [ToolSpec("look_up", "Find a booking. " * 9, {"type": "object"})]
    echo = json.dumps(
        {"instructions": PROMPT, "tools": [{"description": tools[0].description}]},
        ensure_ascii=False,
        separators=(",", ":"),
    )
    plain = recording(*TALK[:4], format="responses", stream=stream, system=PROMPT, tools=tools)
    recorded = with_prompt(plain, b'"tools":[]', echo[1:-1].encode())
    save_cassette(path, recorded)
    assert [reply for _, reply in load_cassette(path)] == [reply for _, reply in recorded]
    text = path.read_text(encoding="utf-8")
    assert (text.count("Rule 7:"), text.count(tools[0].description)) == (1, 2)


def streaming(words):
    def event(number, word):
        choice = {"index": 0, "delta": {"content": word}}
        return "data: " + json.dumps({"id": "c", "choices": [choice], "obfuscation": "x" * (number % 3)}) + "\n\n"

    body = "".join(event(*each) for each in enumerate(words)) + "data: [DONE]\n\n"
    ((request, _),) = sending({"messages": [], "stream": True})
    return [Interaction(request, HttpResponse(200, {"content-type": "text/event-stream"}, body.encode()))]


def test_a_stream_is_stored_as_its_whole_text_and_comes_back_in_its_pieces(path):
    recorded = streaming(["It", " is", " 100%", ' "late"', "\n", "🙂"] * 50)
    save_cassette(path, recorded)
    assert load_cassette(path)[0].response == recorded[0].response
    text = path.read_text(encoding="utf-8")
    assert "It is 100%" in text and len(text) < len(recorded[0].response.body) / 5
    path.write_text(text.replace("It is", "It was"), encoding="utf-8")
    assert read_reply("chat", load_cassette(path)[0].response).message.text.count("It was 100%") == 50


def test_the_time_of_each_piece_comes_back_and_what_the_times_share_is_stored_once(path):
    def line(number):
        event = {"created_at": f"2025-03-01T10:00:{number:02}.5Z", "message": {"role": "assistant", "content": "la "}}
        return json.dumps(event | {"done": number == 59}) + "\n"

    asked = {"model": "m", "messages": [user(1)]}
    request = HttpRequest("POST", "http://localhost:11434/api/chat", JSON, json.dumps(asked).encode())
    response = HttpResponse(200, {"content-type": "application/x-ndjson"}, "".join(map(line, range(60))).encode())
    save_cassette(path, [Interaction(request, response)])
    assert load_cassette(path)[0].response == response
    assert '"created_at":{"start":"2025-03-01T10:00:","ends":"00.5Z 01.5Z ' in path.read_text(encoding="utf-8")


TEXTS = st.text("a \n\r\t#:'\"\\/~|é\x85\u2028\ud800", max_size=8) | st.sampled_from(
    ["<text>", PROMPT, PROMPT + "!", "x" * 400]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.sampled_from([0, 1, 1.0, 1e100, 2**70]) | TEXTS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60)
@example([{"": None, "\ud800": None}, {"": None}], [[0, 0], [0, 1]])
@given(st.lists(VALUES, min_size=1, max_size=5), st.lists(st.lists(st.integers(0, 4), max_size=6), max_size=5))
def test_any_requests_come_back_the_same(tmp_path_factory, values, picks):
    chosen = [[values[pick % len(values)] for pick in each] for each in picks]
    recorded = sending(
        *({"messages": each, "by key": dict(enumerate(each)), str(len(each)): each[:1]} for each in chosen)
    )
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    save_cassette(path, recorded)
    assert bodies_of(load_cassette(path)) == bodies_of(recorded)
    by_pure_python = yaml.safe_load(path.read_text(encoding="utf-8"))
    assert interactions_in(by_pure_python, "c") == load_cassette(path)


def test_it_may_be_saved_again_by_an_editor_or_a_yaml_tool(path):
    save_cassette(path, recording(*TALK[:4], stream=True, system=PROMPT))
    text, loaded = path.read_text(encoding="utf-8"), load_cassette(path)
    for saved in ("\ufeff" + text.replace("\n", "\r\n").rstrip(), yaml.safe_dump(yaml.safe_load(text))):
        path.write_bytes(saved.encode())
        assert load_cassette(path) == loaded


@pytest.mark.parametrize("format", [1, 2])
def test_trimming_the_ends_of_its_lines_changes_no_text(path, format):
    padded = PROMPT.replace("booking.", "booking. \t") + "Be brief. "
    page = HttpResponse(200, {"content-type": "text/csv"}, b"id, \n A1, \n")
    fetched = Interaction(HttpRequest("POST", "https://shop.example/x", {"content-type": "text/plain"}, b"a "), page)
    recorded = [*recording(*TALK[:3], system=padded, result=padded), fetched]
    save_cassette(path, recorded, format)
    path.write_text("\n".join(map(str.rstrip, path.read_text(encoding="utf-8").split("\n"))), encoding="utf-8")
    loaded = load_cassette(path)
    assert (bodies_of(loaded[:-1]), loaded[-1]) == (bodies_of(recorded[:-1]), fetched)
    if format == 2:
        assert len(changed_lines(recorded, with_prompt(recorded, b"Rule 7:", b"Law 7:"))) == 2


def damaged(path, *entries):
    request = {"method": "POST", "uri": URL, "body": None}
    response = {"status": {"code": 200}, "body": {"string": 'data: {"text":"ab"' + " " * 3000 + "}\n\n"}}
    interactions = [{"request": request, "response": response, **entry} for entry in entries]
    path.write_text(json.dumps({"harness_format": 2, "interactions": interactions}))
    return path


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"edits": [{"add": "/lost", "json": "[1]"}]}, "`add: /lost` does not fit the request that it edits"),
        ({"edits": [{"add": "/messages", "text": "a"}]}, "does not fit"),
        ({"edits": [{"drop": "/messages", "at": 0, "items": 2}]}, "does not fit"),
        ({"edits": [{"set": "/messages/7", "text": ""}]}, "does not fit"),
        ({"edits": [{"set": "model", "text": ""}]}, "is no path"),
        ({"edits": [{"swap": "/a"}]}, "is not a `set`, an `add` or a `drop`"),
        ({"edits": [{"set": "/a", "json": "[1,"}]}, "not valid JSON"),
        ({"edits": [{"set": "/a", "json": "[]", "texts": ["a"]}]}, "and 1 `texts` to fill them"),
        ({"edits": [{"set": "/a"}]}, "has no 'json'"),
        ({"edits": None}, "are not a list"),
        ({"edits": [], "back": 2}, "names no earlier request"),
        ({"pieces": '{"event": 9, "text": [1]}'}, "names event 9"),
        ({"pieces": '{"event": 0, "text": 7}'}, "lists of lengths"),
        ({"pieces": json.dumps({"event": 0, "text": [2] + [0] * 100_000})}, "unfolds to more than the limit"),
        ({"echoes": {"output": {"text": ""}}}, "echoes no 'output'"),
    ],
)
def test_a_damaged_one_is_refused_with_the_place_and_the_cause(path, entry, cause):
    with pytest.raises(UsageError, match=rf"c.yaml: interactions\[1\]: .*{cause}"):
        load_cassette(damaged(path, {"edits": [{"set": "/messages", "json": "[1]"}]}, entry))


def test_a_small_file_cannot_unfold_without_end(path, monkeypatch):
    monkeypatch.setattr("harness.model.cassettes.formats.compact.limit.MAX_FILE_BYTES", 2**20)
    with pytest.raises(UsageError, match=r"interactions\[9\]: the cassette unfolds to more than the limit of 1 MiB"):
        load_cassette(damaged(path, {"edits": [{"set": "/a", "text": "x" * 100_000}]}, *[{"edits": []}] * 20))
