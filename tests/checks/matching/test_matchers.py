import json
import re
from unittest.mock import ANY

import pytest

from harness import UsageError, call, match
from harness.checks.matching import expected_call_from, match_calls, matches
from harness.trace.messages import Call

LEFT_OUT = object()


def made(value):
    return Call("", "f", json.dumps({} if value is LEFT_OUT else {"x": value}))


def written(value):
    return expected_call_from({"name": "f", "arguments": {"x": value}}, "cases.jsonl:3")


@pytest.mark.parametrize(
    ("matcher", "spelling", "right", "wrong"),
    [
        (match.any(), {"$any": True}, [None, 0], [LEFT_OUT]),
        (match.absent(), {"$absent": True}, [LEFT_OUT], [None, ""]),
        (match.one_of(1, "a"), {"$one_of": [1, "a"]}, [1.0, "a"], [True, "A", LEFT_OUT]),
        (match.one_of(1, match.absent()), {"$one_of": [1, {"$absent": True}]}, [1, LEFT_OUT], [None]),
        (match.regex(r"^A\d"), {"$regex": r"^A\d"}, ["A12"], ["xA1", 1, LEFT_OUT]),
        (match.ignore_case("Straße"), {"$ignore_case": "Straße"}, ["STRASSE"], ["Strasse ", None]),
        (match.approx(0.9, 0.1), {"$approx": 0.9, "$tolerance": 0.1}, [0.8, 1], [1.001, True, "1", 10**400]),
        (match.any_order([1, 1, 2]), {"$any_order": [1, 1, 2]}, [[2, 1, 1.0]], [[1, 2, 2], [1, 2], [True, 1, 2], 1]),
        (match.any_order([match.any(), 1]), {"$any_order": [{"$any": True}, 1]}, [[1, 2]], [[2, 2]]),
        (match.schema({"type": "integer"}), {"$schema": {"type": "integer"}}, [3], [True, LEFT_OUT]),
        ([{"a": match.absent()}], [{"a": {"$absent": True}}], [[{}]], [[{"a": 1}], [{"b": 1}], []]),
        ({"$ref": "#"}, {"$$ref": "#"}, [{"$ref": "#"}], [{"$$ref": "#"}]),
    ],
)
def test_python_and_files_say_the_same(matcher, spelling, right, wrong):
    for expected in (call("f", x=matcher), written(spelling)):
        assert [value for value in right + wrong if match_calls([expected], [made(value)])] == right


def test_predicates_and_objects_with_their_own_equality():
    large = call("f", x=match.predicate(lambda value: value > 3, "above 3"))
    assert [matches(large, made(value)) for value in (4, 3, "a")] == [True, False, False]
    assert match_calls([large], [made(3)]).message == "f: x is 3, expected <above 3>"
    assert matches(call("f", x=(pytest.approx(0.3), ANY)), made([0.1 + 0.2, None]))
    assert not matches(call("f", x=pytest.approx(0.3)), made(0.4))


def test_a_matcher_that_was_not_called_is_refused():
    with pytest.raises(UsageError, match=r"match\.any\(\)"):
        call("f", x=match.any)


@pytest.mark.parametrize(
    ("spelling", "words"),
    [
        ({"$regexp": "a"}, "arguments.x: unknown matcher '$regexp'; did you mean '$regex'?"),
        ([{"$one_of": [{"$regex": "("}]}], "arguments.x[0].$one_of[0]: '(' is not a regular expression"),
        ({"$regex": "a", "b": 1}, "stands alone"),
        ({"$approx": 1}, "$tolerance"),
        ({"$approx": "1", "$tolerance": 1}, "needs a number"),
        (float("nan"), "NaN is not a JSON number"),
        ({"$one_of": []}, "at least one"),
        ({"$any_order": 1}, "takes a list"),
        ({"$absent": False}, "takes true"),
        ({"$schema": {"type": "text"}}, "not a usable JSON Schema"),
        (json.loads("[" * 200 + "]" * 200), "nested deeper than 100"),
    ],
)
def test_a_bad_matcher_names_its_place(spelling, words):
    with pytest.raises(UsageError, match=f"^cases.jsonl:3: .*{re.escape(words)}"):
        written(spelling)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ({"name": "f", "args": {}}, "did you mean 'arguments'"),
        ({"arguments": {}}, "needs a"),
        ({"name": "f", "arguments": [1]}, "must be an object"),
        ({"name": "f", "arguments": {"$any": True}}, "one argument's value"),
        (7, "a call is written"),
    ],
)
def test_a_bad_call_is_refused(document, words):
    with pytest.raises(UsageError, match=words):
        expected_call_from(document, "cases.yaml")
