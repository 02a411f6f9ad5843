"""A pattern that would backtrack for years is stopped, and never passes."""

import json
import re

import pytest

import harness
from harness import Model, UsageError, call, match, say
from tests.support.loop import chat, each_call

ENDLESS, TEXT = r"^(a|aa)+$", "a" * 80 + "!"
STOPPED = "was stopped at its time limit"


@pytest.fixture
def short_limit(monkeypatch):
    """Each stopped pattern keeps a core busy until its limit, so only the first test here has the real one."""
    monkeypatch.setattr("harness.base.patterns._SECONDS", 0.1)


def test_one_sample_fails_and_the_others_are_scored():
    expect = [{"name": "note", "arguments": {"text": {"$regex": ENDLESS}}}]
    texts = {"endless": TEXT, "fine": "aaa"}
    results = harness.score(
        [{"id": name, "prompt": "Note it.", "expect": expect} for name in texts],
        outputs=[{"id": name, "tool_calls": [{"name": "note", "arguments": {"text": texts[name]}}]} for name in texts],
    )
    assert list(results.passed) == [False, True]
    assert results.reason[0] == "pattern timed out"


@pytest.mark.parametrize(
    "wanted", [match.regex(ENDLESS), re.compile(ENDLESS), match.schema({"not": {"pattern": ENDLESS}})]
)
def test_an_expectation_names_the_pattern(short_limit, wanted):
    with Model() as model:
        model.script(say(TEXT))
        chat(None)
        with pytest.raises(UsageError, match=f"{re.escape(ENDLESS)}/ {STOPPED}"):
            model.trace.expect_answer(wanted)


def test_a_pattern_in_the_settings_is_stopped(short_limit):
    with pytest.raises(UsageError, match=STOPPED), Model({"contract": {"failure_patterns": [ENDLESS]}}) as model:
        model.script(call("note"), say("Done."))
        chat(each_call(lambda: TEXT))


@pytest.mark.parametrize(
    "schema",
    [{"properties": {TEXT: {"pattern": ENDLESS}}}, {"additionalProperties": False, "patternProperties": {ENDLESS: {}}}],
)
def test_a_call_that_could_not_be_checked_is_only_a_warning(short_limit, cli, tmp_path, schema):
    made = {"id": "c", "type": "function", "function": {"name": "note", "arguments": json.dumps({TEXT: TEXT})}}
    messages = [
        {"role": "user", "content": "Note it."},
        {"role": "assistant", "tool_calls": [made]},
        {"role": "tool", "tool_call_id": "c", "content": '{"status": "success"}'},
    ]
    log = tmp_path / "log.json"
    log.write_text(json.dumps({"tools": [{"name": "note", "input_schema": schema}], "messages": messages}))
    done = cli("check", str(log))
    assert done.returncode == 0
    assert "could not be held against its schema" in done.stdout


def test_a_compiled_pattern_keeps_its_flags():
    assert match.regex(re.compile("^é.b$", re.IGNORECASE | re.DOTALL)).test("É\nB")
    assert not match.regex(re.compile(r"\w", re.ASCII)).test("é")


def test_the_fuzzer_stops_at_the_first_value_that_it_cannot_label(short_limit):
    text = {"type": "string", "pattern": r"^(\w|\w\w|[a-z ])+$", "minLength": 60}
    tool = {"name": "get_note", "input_schema": {"type": "object", "properties": {"text": text}}}
    with pytest.raises(harness.CheckFailed, match=STOPPED):
        harness.fuzz(lambda name, arguments: {"status": "success"}, tools=[tool])
