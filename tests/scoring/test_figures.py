"""What pandas must not change on the way from samples to figures."""

import gc
import json
import typing

import harness
from harness.scoring import ScoreOptions

ALIKE = ["a", "a\0b", "a\0c", "\ud800", "\ud801"]


def test_names_that_pandas_takes_for_one_stay_apart(cli, write):
    cases = [{"id": name, "prompt": "-", "expect": [{"name": name}], "tags": [name]} for name in ALIKE]
    outputs = [
        {"id": name, "variant": variant, "tool_calls": [{"name": name if variant == "\ud800" else "a\0b"}]}
        for variant in ("\ud800", "\ud801")
        for name in ALIKE
    ]
    summary = cli("score", write("c.jsonl", cases), "--outputs", write("o.jsonl", outputs), "--json").json
    right, wrong = summary["variants"].values()
    assert right["confusion"] == {name: {name: 1} for name in ALIKE}
    assert list(right["tools"]) == list(right["tags"]) == ALIKE
    assert [tool["recall"] for tool in wrong["tools"].values()] == [0, 1, 0, 0, 0]
    assert summary["comparisons"][0]["broken"] == ["a", "a\0c", "\ud800", "\ud801"]


def test_whole_numbers_stay_exact_beside_gaps():
    cases = [{"id": id, "prompt": "-", "expect": []} for id in "abc"]
    costs = [{"input_tokens": 2**63 + 1, "latency": 2}, {"input_tokens": 2, "output_tokens": 0}, {}]
    outputs = [{"id": id, "tool_calls": [], **cost} for id, cost in zip("abc", costs, strict=True)]
    figures = harness.score(cases, outputs=outputs).attrs["variants"]["default"]
    written = json.dumps([figures[key] for key in ("input_tokens", "output_tokens", "latency")])
    assert written == f'[{2**63 + 3}, 0, {{"mean": 2.0, "p50": 2, "p95": 2}}]'


def test_garbage_collection_stays_on():
    seen = []
    expected = harness.call("f", x=harness.match.predicate(lambda _: seen.append(gc.isenabled()) or True))
    outputs = [{"id": "a", "tool_calls": [{"name": "f", "arguments": {"x": 1}}]}]
    harness.score([{"id": "a", "prompt": "-", "expect": [expected]}], outputs=outputs)
    assert seen == [True]


def test_every_option_has_a_type_and_may_be_none():
    options = dict.fromkeys(typing.get_type_hints(ScoreOptions))
    options["outputs"] = [{"id": "a", "tool_calls": []}]
    assert harness.score([{"id": "a", "prompt": "-", "expect": []}], **options).passed.all()
