import csv
import io
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness import UsageError
from harness.base.documents import published_schema
from harness.base.schemas import validator_for
from harness.scoring.inputs.cases import CASE_KEYS
from harness.scoring.inputs.suite import load_suite
from harness.scoring.options import ScoreOptions
from harness.scoring.run import run_score

ARGUMENTS = {"answer": "no", "agent": "007", "at": "12:30", "day": "2026-08-27", "n": 2}
CASES = [
    {"id": "007", "prompt": "订单, 在哪?", "expect": [{"name": "f", "arguments": ARGUMENTS}], "tags": ["a", "b"]},
    {"id": "2", "prompt": "Hello", "expect": []},
    {"id": "3", "prompt": "Now?", "expect": ["g"], "allow_extra": True},
]
OUTPUTS = [
    {"id": "007", "tool_calls": CASES[0]["expect"]},
    {"id": 2, "tool_calls": None},
    {"id": "3", "tool_calls": [{"name": "g", "arguments": ""}, {"name": "h"}]},
]
YAML = """\
- id: 007
  prompt: 订单, 在哪?
  expect:
    - name: f
      arguments: {answer: no, agent: 007, at: 12:30, day: 2026-08-27, n: 2}
  tags: [A, ｂ, a]
- {id: 2, prompt: Hello, expect: []}
- {id: 3, prompt: "Now?", expect: g, allow_extra: true}
"""


def sheet(delimiter=",", header=("id", "prompt", "expect", "tags", "allow_extra")):
    text = io.StringIO()
    first = ["007", CASES[0]["prompt"], json.dumps(CASES[0]["expect"]), "a, b", ""]
    rows = [header, first, ["2", "Hello", "[]"], [""] * 5, ["3", "Now?", "g", "", "TRUE"]]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


FILES = {
    "clean.jsonl": CASES,
    "windows.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, CASES)),
    "list.json": json.dumps(CASES, indent=2),
    "suite.json": json.dumps({"cases": CASES}),
    "list.yaml": YAML,
    "suite.YML": "cases:\n" + YAML,
    "clean.csv": sheet(),
    "semicolons.csv": "\ufeffsep=;\r\n" + sheet(";"),
    "tabs.tsv": sheet("\t"),
    "titled.csv": "Our cases, March\n\n" + sheet(header=("ID", " Prompt", "Expect ", "Tags", "Allow extra", "")),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_says_the_same(cli, write, read_results, name):
    assert cli("score", write(name, FILES[name]), "--outputs", write("o.jsonl", OUTPUTS), "--out", "r").returncode == 0
    assert [(row["case"], row["passed"], row["tags"], row["prompt"]) for row in read_results("r")] == [
        ("007", "true", "a, b", "订单, 在哪?"),
        ("2", "true", "", "Hello"),
        ("3", "true", "", "Now?"),
    ]


GOOD = '{"id": "a", "prompt": "p", "expect": []}\n'


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("c.jsonl", "\n", "c.jsonl: holds no rows"),
        ("c.yaml", "just words", "c.yaml: holds no rows"),
        ("c.jsonl", GOOD + GOOD[:20], "c.jsonl:2: not valid JSON"),
        ("c.jsonl", GOOD + "[1]", "c.jsonl:2: a row must be an object"),
        ("c.jsonl", GOOD.replace("expect", "expected"), "c.jsonl:1: unknown key 'expected'; did you mean 'expect'?"),
        ("c.jsonl", GOOD.replace("[]", "null"), "write [] where no call is right"),
        ("c.jsonl", GOOD.replace('"p"', '" "'), '"prompt" is missing'),
        ("c.jsonl", GOOD.replace("[]", '[], "history": [{"role": "robot"}]'), "c.jsonl:1: history:"),
        ("c.jsonl", GOOD.replace("[]", '[], "tools": "os:getcwd"'), "No such file"),
        ("c.yaml", YAML + "- id: 1.10\n  prompt: p\n  expect: []", 'c.yaml:9: "id" must be text'),
        ("c.yaml", "repeat: 2\ncases:\n" + YAML, "c.yaml:1: repeat: unknown key 'repeat'; did you mean 'repeats'?"),
        ("c.yaml", "cases: c.yaml", "is a suite itself"),
        ("c.yaml", "tools: [{name: f, parameters: {type: text}}]\ncases:\n" + YAML, "f: not a usable JSON Schema"),
        ("c.csv", "name,question\na,b", "no header row"),
        ("c.csv", "id,prompt,expect\na,p,", 'c.csv:2: "expect" is missing'),
        ("c.csv", "id,prompt,expect\na,p,None", "write [] where no call is right"),
        ("c.csv", "id,prompt,expect\na,p,f(x=1)", "neither a list of calls nor a tool's name"),
        ("c.csv", "id,prompt,expect\na,hello, you,[]", "c.csv:2: 4 cells under 3 columns"),
        ("c.csv", 'id,prompt,expect\na,"two\nlines",[]\nb,"open,[]', "c.csv:4: not valid CSV"),
        ("c.csv", "id,prompt,Prompt,expect\n", "'prompt' is repeated"),
    ],
)
def test_bad_cases_name_the_place_and_the_cause(cli, write, name, text, words):
    done = cli("score", write(name, text), "--outputs", write("o.jsonl", OUTPUTS))
    assert done.returncode == 2 and words in done.stderr
    assert not Path("reports").exists()


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"id": "2"}, '"tool_calls" is missing'),
        ({"id": "2", "toolcalls": []}, "did you mean 'tool_calls'"),
        ({"id": "2", "tool_calls": "none"}, "must be a list"),
        ({"id": "2", "tool_calls": [{"name": "f", "args": {}}]}, "has 'args' but no"),
        ({"id": "2", "tool_calls": [], "trial": "one"}, "must be a whole number"),
        ({"id": "2", "result": [{"name": "f", "arguments": {}}]}, '"tool_calls" is missing'),
    ],
)
def test_bad_outputs(cli, write, row, words):
    done = cli("score", write("c.jsonl", CASES), "--outputs", write("o.jsonl", [OUTPUTS[0], row]))
    assert done.returncode == 2 and "o.jsonl:2: " in done.stderr and words in done.stderr


def test_the_published_schema_describes_what_is_read():
    schema = published_schema("cases")
    assert schema["$defs"]["case"]["properties"].keys() == CASE_KEYS
    assert not validator_for(schema).violations(CASES) + validator_for(schema).violations({"cases": CASES})
    assert validator_for(schema).violations([{"id": "a", "prompt": "p"}])


WORDS = st.sampled_from(
    [*sorted(CASE_KEYS), "name", "arguments", "function", "role", "user", "$one_of", "$regex", "$schema", "$approx", ""]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OUTPUT_KEYS = st.sampled_from(["id", "tool_calls", "result", "variant", "trial", "error", "latency", "text", "crash"])
SHARED_FOLDER = settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])


@SHARED_FOLDER
@given(st.dictionaries(WORDS, JSON, max_size=1), st.dictionaries(OUTPUT_KEYS, JSON, max_size=1))
def test_any_row_is_scored_or_refused(write, in_case, in_output):
    with suppress(UsageError):
        summary = run_score([CASES[0] | in_case], ScoreOptions(outputs=[OUTPUTS[0] | in_output])).summary
        json.dumps(summary, allow_nan=False)


@SHARED_FOLDER
@given(st.lists(st.text(alphabet='ab,;"\n\t|[{=\u2028 ').map("x{}x".format), min_size=1), st.sampled_from(",;\t"))
def test_any_prompt_survives_a_spreadsheet(write, prompts, delimiter):
    text = io.StringIO()
    rows = [(number, prompt, "[]") for number, prompt in enumerate(prompts)]
    csv.writer(text, delimiter=delimiter).writerows([("id", "prompt", "expect"), *rows])
    assert [case.prompt for case in load_suite(write("c.csv", text.getvalue())).cases] == prompts
