"""Rules that a project declares with `@rule`, and names under `plugins`."""

import sys
from pathlib import Path
from textwrap import dedent

import pytest

import harness
from harness import CheckFailed, Model, UsageError, call, rule, say
from tests.support.agent import Agent

LOG = [
    {"role": "user", "content": "Refund me."},
    {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "refund", "arguments": "{}"}}]},
    {"role": "tool", "tool_call_id": "c1", "content": "refunded"},
    {"role": "assistant", "content": "There you are."},
]


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Write `house.py`, or other files, into a project that names it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(source, name="house.py", settings=""):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("from harness import rule\n" + dedent(source))
        Path("pyproject.toml").write_text(f'[tool.harness]\nplugins = ["house"]\n{settings}')

    yield write
    for name in [name for name in sys.modules if name.partition(".")[0] == "house"]:
        del sys.modules[name]


def found_in_log():
    return [(found.rule, found.severity, found.place, found.message) for found in harness.check(LOG).findings]


def test_a_rule_points_at_a_step_a_message_or_the_whole(plugin):
    plugin("""
        @rule("tone", severity="warning")
        def tone(trace):
            yield trace.steps[0], "a step"
            yield trace.conversations[0].entries[-1], "a message"
            yield None, "the whole"
            yield "only words"

        @rule("quiet")
        def quiet(trace):
            return None
    """)
    places = [("messages[1]", "a step"), ("messages[3]", "a message"), ("", "the whole"), ("", "only words")]
    assert found_in_log() == [("tone", "warning", *each) for each in places]


def test_rules_made_in_a_loop_all_run(plugin):
    plugin("""
        for tool in ("refund", "delete", "pay"):
            @rule(f"never-{tool}")
            def never(trace, tool=tool):
                return [(step, "called") for step in trace.steps if step.call.name == tool]
    """)
    assert found_in_log() == [("never-refund", "error", "messages[1]", "called")]


def test_a_package_has_the_rules_of_the_modules_that_it_imports(plugin):
    plugin("from house import money", "house/__init__.py")
    plugin("@rule('money')\ndef money(trace):\n    yield 'found'", "house/money.py")
    assert found_in_log() == [("money", "error", "", "found")]


def test_a_plugin_is_found_from_a_folder_inside_the_project(plugin, monkeypatch):
    plugin("@rule('money')\ndef money(trace):\n    yield 'found'")
    Path("tests").mkdir()
    monkeypatch.chdir("tests")
    assert found_in_log() == [("money", "error", "", "found")]


def test_a_rule_that_is_off_does_not_run(plugin):
    plugin("@rule('broken')\ndef broken(trace):\n    yield 1 / 0", settings='rules = {broken = "off"}')
    assert found_in_log() == []


def test_a_rule_can_be_expected_and_called_by_itself(plugin):
    plugin("@rule('money')\ndef money(trace):\n    yield trace.steps[0], 'found'")
    with Model() as model:
        model.expect_findings("money")
        model.script(call("get_order", order_id="A1"), say("Shipped."))
        Agent().chat("Where is A1?")
    assert [(found.tool, found.call_id) for found in sys.modules["house"].money(model.trace)] == [
        ("get_order", "call_h0001")
    ]
    with pytest.raises(CheckFailed, match="money"), Model() as model:
        model.script(call("get_order", order_id="A1"), say("Shipped."))
        Agent().chat("Where is A1?")


@pytest.mark.parametrize(
    ("source", "settings", "words"),
    [
        ("", "", "plugins: house declares no rule"),
        ("import nowhere", "", "plugins: house: could not be imported: ModuleNotFoundError"),
        ("@rule('orphan-result')\ndef mine(trace): pass", "", "a built-in rule is named 'orphan-result' already"),
        ("rule('a')(lambda trace: [])\nrule('a')(lambda trace: [])", "", "another rule is named 'a' already"),
        ("@rule('money')\ndef money(trace): pass", "rules = {mony = 'off'}", "pyproject.toml.*did you mean 'money'"),
        ("@rule('money')\ndef money(trace): return False", "", "the rule money: it returned False"),
        ("@rule('money')\ndef money(trace): yield trace.steps[0]", "", "the rule money: it yielded Step"),
        ("@rule('money')\ndef money(trace): yield 'bad', trace.steps[0]", "", "the rule money: it yielded"),
        ("@rule('money')\ndef money(trace): assert not trace.steps", "", "the rule money raised AssertionError"),
        ("@rule('money')\ndef money(): pass", "", "the rule money raised TypeError"),
        ("@rule('money')\nasync def money(trace): pass", "", "the rule money is async"),
    ],
)
def test_a_mistake_in_a_plugin_is_named(plugin, source, settings, words):
    plugin(source, settings=settings)
    with pytest.raises(UsageError, match=words):
        harness.check(LOG)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        (print, {}, "a rule needs a name"),
        ("two words", {}, "without spaces"),
        ("a", {"severity": "warn"}, "did you mean 'warning'"),
        ("a", {"cause": "permissions"}, "did you mean 'permission'"),
    ],
)
def test_a_mistake_in_a_declaration_is_named(name, options, words):
    with pytest.raises(UsageError, match=words):
        rule(name, **options)


def test_a_rule_whose_function_comes_from_elsewhere_needs_no_name_of_its_own(plugin):
    plugin("def forbid(tool, trace):\n    yield f'{tool} is forbidden'", "house/helpers.py")
    plugin(
        "from functools import partial\nfrom house.helpers import forbid\nrule('no-refund')(partial(forbid, 'refund'))",
        "house/__init__.py",
    )
    assert found_in_log() == found_in_log() == [("no-refund", "error", "", "refund is forbidden")]
