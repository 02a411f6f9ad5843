"""Registries with an `execute` method, and results that are objects."""

import dataclasses
import enum
import json
from collections import UserDict, namedtuple
from types import SimpleNamespace

import httpx
import pydantic
import pytest

import harness
from tests.fuzzing.support import findings_of, rules_of, tool_taking, validating

TOOLS = tool_taking(["n"], n={"type": "integer", "maximum": 9})
SCHEMA = TOOLS[0]["parameters"]
LAX = tool_taking(["n"], n={"type": "integer"})[0]["parameters"]
Status = enum.Enum("Status", "SUCCESS ERROR")


class Converted:
    def __init__(self, ok):
        self._ok = ok

    def to_dict(self):
        return {"status": "success"} if self._ok else {"status": "error", "error": "n?"}


class Slotted:
    __slots__ = ("parent", "status")

    def __init__(self, ok):
        self.status, self.parent = Status.SUCCESS if ok else Status.ERROR, self


class Computed:
    def __init__(self, ok):
        self._ok = ok

    @property
    def ok(self):
        return self._ok

    @property
    def value(self):
        assert self._ok
        return object()


class Printed:
    def __init__(self, ok):
        self._text = "Booked" if ok else "Error: n?"

    def __str__(self):
        return self._text


class Message(pydantic.BaseModel):
    status: str

    def to_json(self):
        return {"layout": 1, "kwargs": {"status": self.status}}


class Dumped(Computed):
    ok = None

    def dict(self):
        return {"ok": self._ok}


@dataclasses.dataclass
class Counted:
    seats: int

    @property
    def ok(self):
        return self.seats > 0


RESULTS = {
    "a model with a to_json of its own": lambda ok: Message(status="success" if ok else "error"),
    "dict()": Dumped,
    "a dataclass with a property": Counted,
    "to_dict": Converted,
    "slots, an enum and a cycle": Slotted,
    "properties": Computed,
    "text": Printed,
    "attributes": lambda ok: SimpleNamespace(data=3, error=None if ok else SimpleNamespace(code="E", message="n?")),
    "a named tuple": lambda ok: namedtuple("Reply", "data took success")(3, 0.1, ok),
    "a mapping": lambda ok: UserDict(success=ok),
    "an exception": lambda ok: 3 if ok else ValueError("n?"),
    "a response": lambda ok: httpx.Response(200 if ok else 400, text="n"),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_result_object_passes_when_sound_and_fails_when_lax(kind):
    def dispatcher(schema):
        sound = validating(schema)
        return lambda name, text: RESULTS[kind](sound(name, text)["status"] == "success")

    assert findings_of(dispatcher(SCHEMA), tools=TOOLS, examples=0) == []
    assert rules_of(dispatcher(LAX), tools=TOOLS, examples=0) == {"accepted-bad-call"}


def test_a_to_dict_that_raises_is_a_crash():
    class Broken:
        def to_dict(self):
            return self.rows

    assert rules_of(validating(SCHEMA, lambda _: Broken()), tools=TOOLS, examples=0) == {"tool-crashed"}


class TakesText:
    def __init__(self, schema):
        self.run = validating(schema)

    def get_schemas(self):
        return TOOLS

    def execute(self, name, arguments, call_id=None):
        return self.run(name, arguments)


class TakesADict(TakesText):
    async def execute(self, name: str, arguments: dict[str, object]):
        return self.run(name, json.dumps({**arguments}))


class TakesADictWithoutSayingSo(TakesText):
    def execute(self, name, arguments):
        return self.run(name, json.dumps(arguments))


class TakesKeywords(TakesText):
    def execute(self, name, **arguments):
        return self.run(name, json.dumps(arguments))


class TakesOnlyNamedParameters(TakesText):
    def execute(self, *, tool: str, tool_input: dict):
        return self.run(tool, json.dumps({**tool_input}))


@pytest.mark.parametrize(
    "registry", [TakesText, TakesOnlyNamedParameters, TakesADict, TakesADictWithoutSayingSo, TakesKeywords]
)
def test_a_registry_gets_its_arguments_in_the_form_that_it_takes(registry):
    run = harness.fuzz(registry(SCHEMA), examples=0)
    assert run.findings == []
    assert ("JSON: cut off" in run.coverage["t"].tried) == (registry is TakesText)
    assert rules_of(registry(LAX), tools=TOOLS, examples=0) == {"accepted-bad-call"}


def test_a_registry_that_cannot_be_used_says_what_it_lacks():
    with pytest.raises(harness.UsageError, match="needs its tool definitions"):
        harness.fuzz(SimpleNamespace(execute=lambda name, text: ""))
    with pytest.raises(harness.UsageError, match=r"execute\(name, arguments\)\. This is <lambda>\(call\)"):
        harness.fuzz(SimpleNamespace(execute=lambda call: ""), tools=TOOLS)


def test_a_function_that_objects_to_text_gets_a_dict():
    def unpacking(schema):
        return lambda name, arguments: validating(schema)(name, json.dumps({**arguments}))

    assert findings_of(unpacking(SCHEMA), tools=TOOLS, examples=0) == []
    assert findings_of(TakesADictWithoutSayingSo(SCHEMA).execute, tools=TOOLS, examples=0) == []
    assert rules_of(unpacking(LAX), tools=TOOLS, arguments='{"n": 10}', only="t") == {"accepted-bad-call"}
    assert findings_of(unpacking(SCHEMA), tools=TOOLS, arguments='{"n": 10}', only="t") == []


def test_a_function_that_only_turns_a_call_down_never_gets_a_dict():
    sent = []
    findings_of(lambda _, text: sent.append(text) or {"error": "no such order"}, tools=TOOLS, examples=0)
    assert set(map(type, sent)) == {str}


@pytest.mark.parametrize(
    "listing",
    [
        {"schemas": {"t": TOOLS[0] | {"handler": print}}},
        {"_tools": {"u": TOOLS[0] | {"name": "u"}}, "get_schemas": lambda _: TOOLS},
        {"to_openai": lambda _: (each for each in TOOLS)},
        {"_tools": {"t": SimpleNamespace(**TOOLS[0])}},
    ],
)
def test_ways_in_which_a_registry_lists_its_tools(listing):
    registry = type("Registry", (), {"execute": lambda _, name, text: validating(SCHEMA)(name, text), **listing})()
    assert list(harness.fuzz(registry, examples=0).coverage) == ["t"]


def test_an_argument_called_like_the_dispatchers_own_parameter_is_explained():
    tools = tool_taking(["name"], name={"type": "string"})
    sound = validating(tools[0]["parameters"])

    def colliding(name, **arguments):
        return sound(name, json.dumps(arguments))

    def mended(name, /, **arguments):
        return sound(name, json.dumps(arguments))

    [found] = findings_of(colliding, tools=tools, examples=0)
    assert (found.rule, "write (name, /, **...)" in found.actual) == ("tool-crashed", True)
    assert findings_of(mended, tools=tools, examples=0) == []
