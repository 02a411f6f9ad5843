"""Registries with an `execute` method, and results that are objects."""

import enum
import json
from collections import UserDict, namedtuple
from types import SimpleNamespace

import httpx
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


RESULTS = {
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


@pytest.mark.parametrize("registry", [TakesText, TakesADict, TakesADictWithoutSayingSo, TakesKeywords])
def test_a_registry_gets_its_arguments_in_the_form_that_it_takes(registry):
    run = harness.fuzz(registry(SCHEMA), examples=0)
    assert run.findings == []
    assert ("JSON: cut off" in run.coverage["t"].tried) == (registry is TakesText)
    assert rules_of(registry(LAX), tools=TOOLS, examples=0) == {"accepted-bad-call"}


def test_a_registry_that_cannot_be_used_says_what_it_lacks():
    with pytest.raises(harness.UsageError, match="needs its tool definitions"):
        harness.fuzz(SimpleNamespace(execute=lambda name, text: ""))
    with pytest.raises(harness.UsageError, match=r"execute\(name, arguments\)"):
        harness.fuzz(SimpleNamespace(execute=lambda call: ""), tools=TOOLS)
