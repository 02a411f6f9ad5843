"""The regression test of a finding names its target by where that can be imported from."""

import sys
from importlib import import_module

import pytest

import harness
from tests.fuzzing.support import findings_of

SHOP = """
import harness

@harness.tool
def split(total: int, people: int) -> float:
    return total / people

def share(people: int) -> float:
    return 1 / people

def dispatch(name, text):
    return EXECUTOR.execute(name, text)

class Registry:
    def dispatch(self, name, text):
        return dispatch(name, text)

TOOLS = [split]
EXECUTOR = harness.Executor(TOOLS)
DEFINITIONS = EXECUTOR.definitions
REGISTRY = Registry()
"""
ARGUMENTS = """only='split', arguments='{"total": 1, "people": 0}'"""
PLACEHOLDER = "= ...  # placeholder: fill this in, since it cannot be imported"


@pytest.fixture
def module(tmp_path, monkeypatch):
    """`module(name, source)` writes a module of the user's and imports it."""
    names = []

    def make(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        names.append(name)
        return import_module(name)

    yield make
    for name in names:
        del sys.modules[name]


@pytest.fixture
def shop(module):
    return module("bill_shop", SHOP)


def regression_test(target, **options):
    [found] = findings_of(target, examples=0, only="split", **options)
    return found.details["regression_test"]


def expected(*lines):
    return "\n    ".join(["def test_split_tool_crashed_1():", "import harness", *lines])


def test_a_pasted_test_fails_until_the_tool_is_fixed(tmp_path, shop, output_of_pytest):
    with pytest.raises(harness.CheckFailed) as failure:
        harness.fuzz([shop.split])
    source = failure.value.findings[0].details["regression_test"]
    assert source in failure.value.__notes__[0]
    (tmp_path / "test_pasted.py").write_text(source)
    output = output_of_pytest(tmp_path)
    assert "1 failed" in output
    assert "CheckFailed: tool-crashed  split" in output
    (tmp_path / "bill_shop.py").write_text(SHOP.replace("total / people", "total / (people or 1)"))
    assert "1 passed" in output_of_pytest(tmp_path)


@pytest.mark.parametrize("name", ["split", "TOOLS", "EXECUTOR"])
def test_a_target_is_imported_from_the_module_that_made_it(module, shop, name):
    target = module("bill_app", f"from bill_shop import {name} as renamed").renamed
    assert regression_test(target) == expected(f"from bill_shop import {name}", f"harness.fuzz({name}, {ARGUMENTS})")


def test_a_dispatcher_comes_with_its_definitions_and_the_options(shop):
    assert regression_test(shop.dispatch, tools=shop.DEFINITIONS, timeout=5, allow_side_effects=True) == expected(
        "from bill_shop import dispatch",
        "from bill_shop import DEFINITIONS",
        f"harness.fuzz(dispatch, tools=DEFINITIONS, timeout=5, allow_side_effects=True, {ARGUMENTS})",
    )


def test_a_method_is_reached_through_its_object(shop):
    assert regression_test(shop.REGISTRY.dispatch, tools="bill_shop:TOOLS") == expected(
        "from bill_shop import REGISTRY", f"harness.fuzz(REGISTRY.dispatch, tools='bill_shop:TOOLS', {ARGUMENTS})"
    )


def test_two_imports_of_one_name_are_kept_apart(module, shop):
    bank = module("bill_bank", "import harness\n@harness.tool(name='bank_split')\ndef split(): pass")
    assert regression_test([shop.split, bank.split]) == expected(
        "from bill_shop import split",
        "from bill_bank import split as split_2",
        f"harness.fuzz([split, split_2], {ARGUMENTS})",
    )


def test_what_cannot_be_imported_gets_a_placeholder(shop):
    assert regression_test(harness.Executor([shop.split])) == expected(
        f"target {PLACEHOLDER}", f"harness.fuzz(target, {ARGUMENTS})"
    )
    wrapped_here = harness.tool(shop.share)  # it has the function's name, but importing that gives the function
    assert regression_test([shop.split, wrapped_here]) == expected(
        "from bill_shop import split", f"share {PLACEHOLDER}", f"harness.fuzz([split, share], {ARGUMENTS})"
    )


def test_a_finding_that_does_not_happen_again_says_so_and_gets_no_test(tmp_path):
    def once(name, text):
        if text != "{}":
            return "Invalid arguments"
        if not (mark := tmp_path / "been here").exists():
            mark.touch()
            raise OSError("a cold start")
        return {"status": "success"}

    [found] = findings_of(once, tools=[{"name": "t"}], examples=0)
    assert (found.rule, "regression_test" in found.details) == ("tool-crashed", False)
    assert "did not happen again" in found.message


def test_a_placeholder_that_was_not_filled_in_does_not_pass(shop):
    names = {}
    exec(regression_test(harness.Executor([shop.split])), names)
    with pytest.raises(harness.UsageError, match="cannot fuzz"):
        names["test_split_tool_crashed_1"]()
