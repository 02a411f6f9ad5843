import json
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness import call, match

DATA = Path(__file__).parents[1] / "data"


def case(id, *tools, **more):
    return {"id": id, "prompt": "-", "expect": list(tools), **more}


def output(id, *tools, **more):
    return {"id": id, "tool_calls": [{"name": tool} if isinstance(tool, str) else tool for tool in tools], **more}


@pytest.fixture
def score(cli, write):
    return lambda cases, outputs, *flags: cli(
        "score", write("cases.jsonl", cases), "--outputs", write("outputs.jsonl", outputs), "--out", "run", *flags
    )


def test_reported_cases_through_the_command(cli, read_results):
    path = DATA / "matching.jsonl"
    done = cli("score", path, "--outputs", path, "--json")
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    results = read_results("reports/score")
    assert {one["case"]: one["passed"] for one in results} == {row["id"]: json.dumps(row["passes"]) for row in rows}
    assert all(bool(one["reason"]) == (one["passed"] == "false") for one in results)
    assert list(results[0])[:5] == ["case", "variant", "trial", "passed", "reason"]
    assert done.returncode == 0 and done.json["variants"]["default"]["accuracy"] == 6 / 15
    assert json.loads(Path("reports/score/summary.json").read_text())["variants"] == done.json["variants"]


def test_the_figures(score):
    paid = {"name": "pay", "arguments": {"amount": 10}}
    cases = [case("1", paid, tags=["money"]), case("2", paid, tags=["money"]), case("3", "find"), case("4", "find")]
    outputs = [output("1", paid, input_tokens=5, latency=1), output("2", "pay", input_tokens=6, latency=3.0)]
    outputs += [output("3", "pay"), output("4"), output("5"), output("6", "find"), output("7")]
    figures = score([*cases, case("5"), case("6"), case("7")], outputs, "--json").json["variants"]["default"]
    assert (figures["cases"], figures["accuracy"], figures["name_accuracy"]) == (7, 3 / 7, 4 / 7)
    assert (figures["precision"], figures["recall"]) == (2 / 4, 2 / 4)
    assert figures["abstention"] == {"right": 2 / 3, "wrong": 1 / 4}
    assert figures["confusion"] == {
        "pay": {"pay": 2},
        "find": {"pay": 1, "(no call)": 1},
        "(no call)": {"(no call)": 2, "find": 1},
    }
    assert figures["reasons"] == {"wrong value": 1, "wrong tool": 1, "no call": 1, "needless call": 1}
    assert (figures["input_tokens"], figures["latency"]) == (11, {"mean": 2, "p50": 1, "p95": 3})
    pay, money = figures["tools"]["pay"], figures["tags"]["money"]
    assert (pay["cases"], pay["accuracy"], pay["precision"], pay["recall"]) == (2, 0.5, 2 / 3, 1)
    assert (money["cases"], money["accuracy"], money["name_accuracy"]) == (2, 0.5, 1)


def test_numbers_as_pandas_and_spreadsheets_write_them(cli):
    Path("cases.csv").write_text("id,prompt,expect\na,Hi,[]\n")
    Path("outputs.csv").write_text("id,tool_calls,trial,latency,input_tokens\na,[],1.0,5E-01,1.2E+03\n")
    [figures] = cli("score", "cases.csv", "--outputs", "outputs.csv", "--json").json["variants"].values()
    assert (figures["input_tokens"], figures["latency"]["mean"]) == (1200, 0.5)


def test_each_case_weighs_the_same_however_often_it_ran(score):
    outputs = [output("a", "f"), *(output("b", *["f"][: n == 0], trial=n) for n in range(4))]
    figures = score([case("a", "f"), case("b", "f")], outputs, "--json").json["variants"]["default"]
    assert (figures["cases"], figures["samples"], figures["accuracy"], figures["unstable"]) == (2, 5, 0.625, ["b"])


def test_several_right_answers_order_and_extra_calls(score, read_results):
    exact = {"name": "g", "arguments": {"x": 1}}
    cases = [case(id, "f", also_accept=[[exact], []]) for id in "abc"]
    cases += [case("d", "f", "g", ordered=True), case("e", "f", allow_extra=True)]
    score(cases, [output("a", exact), output("b"), output("c", "g"), output("d", "g", "f"), output("e", "g", "f")])
    assert [row["reason"] for row in read_results("run")] == ["", "", "wrong value", "wrong order", ""]


def test_tools_make_invalid_arguments_wrong(score, cities, read_results):
    _, *tools = cities(1)
    rows = [case("a", "weather")], [output("a", {"function": {"name": "weather", "arguments": '{"city": 7}'}})]
    assert score(*rows, "--min-accuracy", 1).returncode == 0
    assert score(*rows, "--min-accuracy", 1, *tools).returncode == 1
    assert [(row["reason"], row["path"]) for row in read_results("run")] == [("invalid arguments", "city")]
    assert "did you mean 'weather'" in score([case("a", "wether")], rows[1], *tools).stderr


def test_whatever_does_not_pair_up_is_named(score):
    done = score([case("kept"), case("unanswered")], [output("kept"), output("stray")])
    assert done.returncode == 2
    assert "cases with no output, not scored (1): unanswered" in done.stdout
    assert "outputs with no case, not scored (1): stray" in done.stdout
    twice = score([case("a"), case("b"), case("a")], [output("a")])
    assert twice.returncode == 2 and "cases.jsonl:3: repeated case id: a" in twice.stderr
    twice = score([case("a")], [output("a"), output("a", "f")])
    assert twice.returncode == 2 and "outputs.jsonl:2: repeated output id: a" in twice.stderr


def test_a_provider_failure_is_neither_wrong_nor_an_abstention(score):
    outputs = [output("a", "f"), {"id": "b", "error": "HTTP 503"}, output("c", error={"code": 500})]
    done = score([case("a", "f"), case("b", "f"), case("c")], outputs, "--json", "--min-accuracy", 0.5)
    figures = done.json["variants"]["default"]
    assert (done.returncode, figures["cases"], figures["accuracy"], figures["abstention"]["right"]) == (3, 1, 1, None)
    assert [one["case"] for one in done.json["provider_failures"]] == ["b", "c"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "＝1"])
def test_a_formula_stays_text(score, read_results, text):
    score([case(text, "f", prompt=text, tags=[f"{text}x"])], [output(text, text, variant=text)])
    [row] = read_results("run")
    assert {row[key][0] for key in ("case", "variant", "prompt", "tags", "actual", "message")} == {"'"}


def test_merged_shards_equal_the_single_run(cli, score):
    cases = [case(str(n), "f", tags=[f"t{n % 2}"]) for n in range(11)]
    outputs = [
        output(str(n), *["f"][: (n + trial + len(variant)) % 3], variant=variant, trial=trial, latency=n / 7)
        for variant in ("b", "aa")
        for n in range(11)
        for trial in (1, 2)
    ]
    score(cases, outputs)
    for n in (1, 2, 3):
        part = cli("score", "cases.jsonl", "--outputs", "outputs.jsonl", "--shard", f"{n}/3", "--out", n)
        assert part.returncode == 0
    two = ["--outputs", 3, "--outputs", 1]
    assert "no output, not scored (8)" in cli("score", "cases.jsonl", *two).stdout
    assert cli("score", "cases.jsonl", *two, "--outputs", 2, "--out", "merged").returncode == 0
    for name in ("summary.json", "results.csv", "samples.jsonl"):
        assert Path("merged", name).read_bytes() == Path("run", name).read_bytes()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--shard", "0/2"], "from 1/N to N/N"),
        (["--shard", "2/2"], "is empty"),
        (["--tag", "eazy"], "did you mean 'easy'"),
        (["--variant", "x"], "unknown variant"),
        (["--min-accuracy", "90"], "a fraction"),
        (["--repeats", "3"], "no effect on saved outputs"),
        (["--baseline", "nowhere"], "not a score run"),
    ],
)
def test_misuse(score, flags, words):
    done = score([case("a", tags=["easy"])], [output("a")], *flags)
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.parametrize("full", ["results.csv", "samples.jsonl", "summary.json"])
def test_a_full_disk_leaves_the_earlier_run_whole(score, monkeypatch, full):
    score([case("a")], [output("a")])
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    real_open = Path.open

    def failing(path, mode="r", *rest, **options):
        file = real_open(path, mode, *rest, **options)
        if "w" in mode and full in path.name:
            file.buffer.raw.write = lambda _: (_ for _ in ()).throw(OSError(28, "No space left on device"))
        return file

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", failing)
        done = score([case("b")], [output("b")])
    assert done.returncode == 3 and "No space left" in done.stderr
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


def test_saved_outputs_need_no_heavy_import_but_pandas(score):
    score([case("a", "f")], [output("a", "f")])
    code = (
        "import sys; from harness.cli.main import main;"
        "assert main(['score', 'cases.jsonl', '--outputs', 'outputs.jsonl']) == 0 == main(['compare', 'run', 'run']);"
        "assert not {'openai', 'jsonschema', 'yaml', 'vcr'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""


@pytest.mark.parametrize("command", ["score", "compare"])
def test_help_does_not_import_pandas(command):
    code = (
        "import contextlib, sys; from harness.cli.main import main\n"
        f"with contextlib.suppress(SystemExit): main([{command!r}, '--help'])\n"
        "assert not {'pandas', 'numpy', 'openai', 'jsonschema', 'yaml', 'vcr'} & sys.modules.keys()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert f"usage: harness {command}" in done.stdout and done.stderr == ""


def test_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases = [case(id, call("pay", amount=match.predicate(lambda amount: amount < 100))) for id in "ab"]
    outputs = [output(id, {"name": "pay", "arguments": {"amount": n}}) for id, n in [("a", 10), ("b", 10_000)]]
    frame = harness.score(cases, outputs=outputs, min_accuracy=0.5)
    assert frame[["case", "passed", "path"]].values.tolist() == [["a", True, ""], ["b", False, "amount"]]
    assert frame.attrs["variants"]["default"]["accuracy"] == 0.5
    assert not list(tmp_path.iterdir())
    with pytest.raises(harness.CheckFailed, match=r"(?s)low-accuracy.*at least 60\.0%.*50\.0%"):
        harness.score(cases, outputs=outputs, min_accuracy=0.6)
    with pytest.raises(harness.UsageError, match="did you mean 'outputs'"):
        harness.score(cases, output=outputs)
    with pytest.raises(harness.UsageError, match="no output"):
        harness.score(cases, outputs=outputs[:1])
    outputs[1] = {"id": "b", "error": "timeout"}
    with pytest.warns(UserWarning, match="provider failures"):
        assert len(harness.score(cases, outputs=outputs)) == 1
    with pytest.raises(harness.ProviderError):
        harness.score(cases, outputs=outputs, min_accuracy=0.5)
