import json
import sys

import pytest

import harness
from tests.fuzzing import planted

MODULE = """
import asyncio, time
from typing import Literal
from tests.fuzzing.planted import dispatcher

sound, buggy = dispatcher(), dispatcher("maximum off by one")

def noisy(name, text):
    print("working")
    return sound(name, text)

def sleeps(n: Literal[0, 1]):
    time.sleep(1000 * (n == 0))

async def sleeps_in_a_pool(n: Literal[0, 1]):
    await asyncio.to_thread(sleeps, n)

hanging = [sleeps, sleeps_in_a_pool]
"""


@pytest.fixture(autouse=True)
def project(tmp_path, request):
    (tmp_path / "fuzz_shop.py").write_text(f"import sys; sys.path.append({str(request.config.rootpath)!r})\n{MODULE}")
    (tmp_path / "tools.json").write_text(json.dumps(planted.TOOLS))
    yield
    sys.modules.pop("fuzz_shop", None)


def test_json_is_one_object_even_when_a_tool_prints(cli):
    done = cli("fuzz", "fuzz_shop:noisy", "--tools", "tools.json", "--examples", 5, "--json")
    assert (done.returncode, done.json["tools"], done.json["findings"]) == (0, 1, [])
    assert done.json["examples"] == sum(done.json["coverage"][0]["examples"].values()) == done.stderr.count("working")


def test_a_finding_names_the_constraint_and_the_seed_and_brings_its_test(cli):
    words = ("fuzz", "fuzz_shop:buggy", "--tools", "tools.json", "--examples", 5, "--seed", 3)
    done = cli(*words, "--json")
    [found] = done.json["findings"]
    assert (done.returncode, found["tool"], found["seed"], found["constraint"]) == (
        1,
        "order",
        3,
        "quantity: maximum 99",
    )
    assert json.loads(found["arguments"])["quantity"] == 100
    assert "def test_order_accepted_bad_call_1():" in cli(*words).stdout
    names = {"harness": harness}
    exec(found["regression_test"], names)
    with pytest.raises(harness.CheckFailed):
        names["test_order_accepted_bad_call_1"]()
    exec(found["regression_test"].replace("buggy", "sound"), names)
    names["test_order_accepted_bad_call_1"]()


def test_settings_grade_rules_and_mark_side_effects(cli, tmp_path):
    words = ("fuzz", "fuzz_shop:buggy", "--tools", "tools.json", "--examples", 0)
    settings = '[tool.harness]\nrules.accepted-bad-call = "warning"\ntools.order.side_effects = true\n'
    (tmp_path / "pyproject.toml").write_text(settings)
    skipped, allowed = cli(*words), cli(*words, "--allow-side-effects")
    assert (skipped.returncode, "order: skipped" in skipped.stdout, "nothing was fuzzed" in skipped.stdout) == (
        2,
        True,
        True,
    )
    assert (allowed.returncode, "0 errors, 1 warning" in allowed.stdout) == (0, True)


def test_a_hung_tool_holds_up_neither_the_run_nor_the_exit(cli):
    done = cli("fuzz", "fuzz_shop:hanging", "--timeout", 1, "--examples", 0, "--json", warm=True)
    assert (done.returncode, [found["rule"] for found in done.json["findings"]]) == (1, ["tool-hung"] * 2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "is required"),
        (["fuzz_shop:sound"], "--tools"),
        (["fuzz_shop:nothing"], "could not be imported"),
        (["fuzz_shop:sound", "--tools", "absent.json"], "absent.json"),
        (["--openapi", "api.json"], "--base-url"),
        (["--openapi", "api.json", "--base-url", "file:///a"], "the base URL must be"),
        (["--mcp", ""], "empty"),
    ],
)
def test_misuse_exits_2(cli, words, message):
    done = cli("fuzz", *words)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
