import json
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import call, match
from harness.checks.matching import Matcher, expected_call_from, match_calls, matches
from harness.checks.matching.assignment import assign
from harness.trace.messages import Call

ROWS = [json.loads(line) for line in (Path(__file__).parents[2] / "data/matching.jsonl").read_text().splitlines()]


def made(name, raw=None, /, **arguments):
    return Call("", name, json.dumps(arguments) if raw is None else raw)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_reported_cases(row):
    texts = [(one["name"], one["arguments"]) for one in row["tool_calls"]]
    actual = [made(name, text if isinstance(text, str) else json.dumps(text)) for name, text in texts]
    assert match_calls([expected_call_from(one, "row") for one in row["expect"]], actual).passed is row["passes"]


@pytest.mark.parametrize(
    ("expected", "actual", "reason", "closest", "words"),
    [
        ([call("f")], [], "no call", None, "no tool was called"),
        ([], [made("f")], "needless call", 0, "f was called"),
        ([call("f"), call("g", a=1)], [made("f"), made("h"), made("i", a=1)], "wrong tool", 2, "where g was"),
        ([call("f", a=1), call("f", a=2)], [made("f", a=1)], "missing call", 0, "f(a=2) has no call"),
        ([call("f")], [made("f"), made("drop")], "extra call", 1, "drop() is one call too many"),
        ([call("f")], [made("f", '{"a":')], "malformed arguments", 0, "not valid JSON"),
        ([call("f")], [made("f", "[]")], "malformed arguments", 0, "not a JSON object"),
        ([call("typed")], [made("typed", n="1")], "invalid arguments", 0, "n: '1' is not of type 'integer'"),
        ([call("f", a=1, b=2)], [made("f"), made("f", a=1, b=3)], "wrong value", 1, "b is 3, expected 2"),
        ([call("f", a="\xfc")], [made("f", a="u\u0308")], "wrong value", 0, "composed differently in Unicode"),
        ([call("f", a=1)], [made("f")], "wrong value", 0, "a is (absent), expected 1"),
    ],
)
def test_each_failure_has_one_reason_and_the_closest_call(expected, actual, reason, closest, words):
    verdict = match_calls(expected, actual, schemas={"typed": {"properties": {"n": {"type": "integer"}}}})
    assert not verdict and verdict.reason == reason
    assert verdict.closest is (None if closest is None else actual[closest])
    assert words in verdict.message


def test_a_wrong_value_has_its_path():
    verdict = match_calls([call("buy", items=[{"id": 1}, {"id": 2}])], [made("buy", items=[{"id": 1}, {"id": True}])])
    assert verdict.path == "items[1].id"
    assert verdict.expected == 'buy(items=[{"id": 1}, {"id": 2}])'
    assert verdict.actual == 'buy(items=[{"id": 1}, {"id": true}])'


def test_only_top_level_arguments_are_free():
    assert match_calls([call("f", a={"b": 1})], [made("f", a={"b": 1}, c=2)])
    assert match_calls([call("f", a={"b": 1})], [made("f", a={"b": 1, "c": 2})]).path == "a.c"


def test_order_and_extra_calls_are_options():
    expected, actual = [call("a"), call("b")], [made("b"), made("x"), made("a")]
    assert match_calls(expected, actual, allow_extra=True)
    assert match_calls(expected, actual, allow_extra=True, ordered=True).reason == "wrong order"
    assert match_calls(expected, [*actual, made("b")], allow_extra=True, ordered=True)
    assert match_calls([call("c")], actual, allow_extra=True).reason == "missing call"
    assert match_calls([], actual, allow_extra=True).reason == "needless call"


def test_any_argument_name_and_raw_text():
    assert call("f", name="n", self=1).arguments == {"name": "n", "self": 1}
    step = call("f").with_raw('{"a": ').with_id("")
    assert (step.raw_arguments, step.id) == ('{"a": ', "")
    assert match_calls([step], [made("f", '{"a": ')])
    assert match_calls([step], [made("f", "{}")]).reason == "wrong value"


values = st.sampled_from([0, 1, 1.0, True, "1", [1], {"k": True}])
wanted = values | st.sampled_from([match.any(), match.absent(), match.one_of(0, 1)])
names, keys = st.sampled_from("ffg"), st.sampled_from("ab")
wishes = st.builds(lambda name, arguments: call(name, **arguments), names, st.dictionaries(keys, wanted))
calls = st.builds(lambda name, arguments: made(name, **arguments), names, st.dictionaries(keys, values))


@settings(max_examples=300)
@given(st.lists(wishes, min_size=1, max_size=4), st.lists(calls, max_size=5), st.booleans(), st.booleans())
def test_equal_to_brute_force(expected, actual, ordered, allow_extra):
    brute = (allow_extra or len(expected) == len(actual)) and any(
        all(matches(wish, actual[index]) for wish, index in zip(expected, choice, strict=True))
        for choice in permutations(range(len(actual)), len(expected))
        if not ordered or list(choice) == sorted(choice)
    )
    assert match_calls(expected, actual, ordered=ordered, allow_extra=allow_extra).passed is brute
    padding = range(10)  # enough calls for the indexed search
    expected, actual = expected + [call("p", n=n) for n in padding], actual + [made("p", n=n) for n in padding]
    assert match_calls(expected, actual, ordered=ordered, allow_extra=allow_extra).passed is brute


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.integers(0, 5), unique=True), min_size=4, max_size=4), st.lists(st.integers(0, 3), max_size=6)
)
def test_the_assignment_is_as_large_as_any(options, kinds):
    owners = assign(kinds, dict(enumerate(options)))
    assert len(set(owners.values())) == len(owners)
    assert all(option in options[kinds[wish]] for option, wish in owners.items())
    sizes = (sum(at in options[kind] for kind, at in zip(kinds, way, strict=False)) for way in permutations(range(6)))
    assert len(owners) == max(sizes)


def test_a_chain_of_thousands_of_displacements():
    size = 5000
    candidates = {n: [n + 1, n] for n in range(size)} | {size: [size]}
    assert assign(range(size + 1), candidates) == {n: n for n in range(size + 1)}


@pytest.mark.parametrize("key", [lambda n: n, lambda n: 0], ids=["distinct", "identical"])
def test_work_grows_with_the_number_of_calls(key):
    tried = []
    counted = Matcher(lambda value: not tried.append(value), "counted")
    expected = [call("f", seen=counted, n=key(n)) for n in range(3000)]
    actual = [made("f", seen=1, n=key(n)) for n in reversed(range(3000))]
    assert match_calls(expected, actual)
    assert match_calls(expected, [made("f", seen=1, n=-1), *actual[1:]]).reason == "wrong value"
    assert len(tried) < 4 * 3000
