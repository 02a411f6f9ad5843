"""One test for each of BFCL's rules, on made-up cases, and the public cases where they are at hand."""

import json

import pytest

from harness.scoring.options import ScoreOptions
from harness.scoring.run import run_score


def function(name="f", required=(), **properties):
    declared = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    parameters = {"type": "dict", "properties": declared, "required": list(required)}
    return {"name": name, "description": "Does it.", "parameters": parameters}


def array(kind):
    return {"type": "array", "items": {"type": kind}}


def made(name="f", /, **arguments):
    return {name: json.dumps(arguments)}


@pytest.fixture
def bfcl(write):
    def save(category, functions, truth=None):
        name, case = f"BFCL_v4_{category}.json", f"{category}_0"
        if truth:
            write(f"possible_answer/{name}", [{"id": case, "ground_truth": truth}])
        return write(name, [{"id": case, "question": [[{"role": "user", "content": "Go."}]], "function": functions}])

    return save


@pytest.fixture
def passes(bfcl):
    def judge(category, functions, truth, result):
        outputs = [{"id": f"{category}_0", "result": result}]
        return run_score(bfcl(category, functions, truth), ScoreOptions(outputs=outputs)).results[0].passed

    return judge


VALUES = {
    "exact Python types": ("integer", [1], [1], [True, 1.0, "1", 2]),
    "an int becomes a float": ("float", [5.0], [5, 5.0], [5.001, True, 10**400]),
    "booleans": ("boolean", [True], [True], [1, "true", False]),
    "any means string": ("any", ["A b"], ["ab"], [1]),
    "any follows the answer's type": ("any", [[1]], [[1]], ["[1]"]),
    "a tuple is a list": ({"type": "tuple", "items": {"type": "integer"}}, [[1, 2]], [[1, 2]], [[2, 1], [1]]),
    "exact mode does not standardise": (array("string"), ["my_data"], ["my_data"], ["mydata", ["my_data"]]),
    "exact mode takes both types": ("string", [1, "One"], [1, "One"], ["one", 1.0]),
    "standardised text": ("string", ["It's New_York, NY."], ['it"s newyork/*^-ny'], ["It's\tNew York NY"]),
    "false passes from standardising": ("string", ["-1.5", "x*2"], ["15", "x**2", "x/2"], ["x+2"]),
    "an optional string takes blanks": ("string", ["a", ""], ["", " ", "-"], ["b"]),
    "an optional list takes []": (array("string"), [["a"], ""], [[], ["A"]], [["b"]]),
    "no int to float in a list": (array("float"), [[1.0, 3.0]], [[1.0, 3.0]], [[1, 3]]),
    "unless the list is optional": (array("float"), [[1.0, 3.0], ""], [[1, 3]], [[1, 4]]),
    "items may have the answer's type": (array("integer"), [["a"]], [["A"]], [[1]]),
    "deeper strings are exact": (array("array"), [[["A"]]], [[["A"]]], [[["a"]]]),
    "dict keys": ("dict", [{"a": ["X y"], "b": [2, ""]}], [{"a": "xy"}], [{"b": 2}, {"a": "xy", "c": 1}]),
    "no types inside a dict": ("dict", [{"a": [1]}], [{"a": True}, {"a": 1.0}], [{"a": "1"}]),
    "a dict is not recursive": ("dict", [{"a": [{"b": [1]}]}], [{"a": {"b": [1]}}], [{"a": {"b": 1}}]),
    "list of dicts": (array("dict"), [[{"a": [1]}, {"a": [2]}]], [[{"a": 1}, {"a": 2}]], [[{"a": 2}, {"a": 1}], []]),
    "null first": ("string", ["", None, "A"], [None, "A"], ["a"]),
    "null later": ("string", ["A", None], ["a"], [None]),
    "enum and bounds are ignored": ({"type": "integer", "enum": [1], "maximum": 1}, [9], [9], [1]),
    "the default must be listed": ({"type": "integer", "default": 3}, [1, ""], [1], [3]),
}


@pytest.mark.parametrize(("declared", "allowed", "right", "wrong"), VALUES.values(), ids=VALUES)
def test_values(passes, declared, allowed, right, wrong):
    case = ("simple_python", [function(x=declared)], [{"f": {"x": allowed}}])
    assert [passes(*case, [made(x=value)]) for value in right + wrong] == [True] * len(right) + [False] * len(wrong)


def test_parameters(passes):
    offered = [function(required=["a"], a="integer", b="integer", c="integer", unlisted="integer")]
    case = ("simple_python", offered, [{"f": {"a": [1, ""], "b": [2], "c": [3, ""], "undeclared": [4, ""]}}])
    assert passes(*case, [made(a=1, b=2)])
    assert not passes(*case, [made(b=2)]), "required, though the answer marks it optional"
    assert not passes(*case, [made(a=1)])
    assert not passes(*case, [made(a=1, b=2, unlisted=0)])
    assert not passes(*case, [made(a=1, b=2, undeclared=4)])


def test_names(passes):
    offered, truth = [function("math.sum"), function("g")], [{"g": {}}]
    names = ("math.sum", "math_sum", "Math.sum", "g")
    assert [passes("simple_python", offered, truth, [made(name)]) for name in names] == [True, True, False, False]
    assert [passes("multiple", offered, truth, [made(name)]) for name in names] == [False, False, False, True]


@pytest.mark.parametrize("result", [[], "No.", [{"f": "{"}], [made(), {"f": "[]"}], [{"f": ""}], ["f()"], None])
def test_what_cannot_be_decoded_is_no_call(passes, result):
    assert passes("irrelevance", [function()], None, result)
    assert not passes("live_relevance", [function()], None, result)
    assert not passes("simple_python", [function()], [{"f": {}}], result)


def test_any_decoded_call_is_relevant(passes):
    assert passes("live_relevance", [function()], None, [made("unheard_of", x=1)])
    assert not passes("live_irrelevance", [], None, [made("unheard_of", x=1)])


def test_parallel_calls_are_claimed_greedily_and_counted(passes):
    case = ("parallel", [function(x="integer")], [{"f": {"x": [1, 2]}}, {"f": {"x": [1]}}])
    assert passes(*case, [made(x=2), made(x=1)])
    assert not passes(*case, [made(x=1), made(x=2)])
    assert not passes(*case, [made(x=2)])
    assert not passes(*case, [made(x=2), made(x=1), made(x=1)])


def test_an_inference_error_keeps_its_verdict_and_is_counted(cli, bfcl, write):
    write("result.json", [{"id": "irrelevance_0", "result": "Error during inference: timeout"}])
    done = cli("score", bfcl("irrelevance", [function()]), "--outputs", "result.json", "--json")
    figures = done.json["variants"]["default"]
    assert (done.returncode, figures["accuracy"], figures["provider_failures"]) == (0, 1, 1)
    write("native.jsonl", [{"id": "irrelevance_0", "prompt": "-", "expect": []}])
    native = cli("score", "native.jsonl", "--outputs", "result.json", "--json")
    assert (native.returncode, native.json["variants"]["default"]["accuracy"]) == (3, None)


@pytest.mark.parametrize("category", ["multi_turn_base", "simple_java", "simple_javascript", "memory", "web_search"])
def test_unsupported_categories_are_refused_by_name(cli, bfcl, write, tmp_path, category):
    name = bfcl(category, [function()])
    for cases in (name, write("renamed.json", (tmp_path / name).read_text())):
        done = cli("score", cases, "--outputs", name)
        assert done.returncode == 2 and f"category '{category}' is not supported" in done.stderr


def test_missing_answers_are_named(cli, bfcl):
    done = cli("score", bfcl("parallel", [function()]), "--outputs", "x")
    assert done.returncode == 2 and "possible_answer/BFCL_v4_parallel.json" in done.stderr


def test_what_the_model_is_shown(cli, bfcl, provider):
    offered = function("a.b", x="float", y={"type": "tuple", "items": {"type": "any"}}, type="dict")
    assert cli("score", bfcl("irrelevance", [offered])).returncode == 0
    shown = provider.bodies[0]["tools"][0]["function"]
    assert shown["name"] == "a_b" and "Python 3 syntax" in shown["description"]
    assert shown["parameters"]["properties"] == {
        "x": {"type": "number"},
        "y": {"type": "array", "items": {"type": "string"}},
        "type": {"type": "object"},
    }


def plain(value):
    """An allowed dict lists the allowed values of each key."""
    if isinstance(value, dict):
        return {key: options[0] for key, options in value.items() if options[0] != ""}
    return list(map(plain, value)) if isinstance(value, list) else value


def answer_to(question, truth):
    for one in truth:
        [(name, allowed)] = one.items()
        schema = next((f for f in question["function"] if f["name"] == name), question["function"][0])
        needed = [key for key in allowed if "" not in allowed[key] or key in schema["parameters"].get("required", ())]
        options = {key: [value for value in allowed[key] if value != ""] or allowed[key] for key in needed}
        yield made(schema["name"], **{key: plain(values[0]) for key, values in options.items() if values})


def test_every_public_case_passes_with_its_own_answer(corpus):
    def rows(path):
        return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []

    results = []
    for path in sorted((corpus / "bfcl").glob("BFCL_*.json")):
        truths = {row["id"]: row["ground_truth"] for row in rows(path.parent / "possible_answer" / path.name)}
        otherwise = [made()] if "live_relevance" in path.name else "No."
        outputs = [
            {"id": row["id"], "result": list(answer_to(row, truths[row["id"]])) if truths else otherwise}
            for row in rows(path)
        ]
        results += run_score(path, ScoreOptions(outputs=outputs)).results
    quirks = json.loads((corpus / "bfcl/quirks.json").read_text())
    assert len(results) == 3491
    assert {one.case.id for one in results if not one.passed} == {*quirks["no_passing_call_found"]}
