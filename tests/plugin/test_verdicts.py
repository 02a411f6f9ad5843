"""pytest, driven as a user would."""

import pytest

PLANTED = {
    "never answers": "unanswered-call",
    "first call only": "unanswered-call",
    "keeps the first call only": "unanswered-call",
    "forgets everything": "unanswered-call",
    "forgets the call": "orphan-result",
    "trims history": "orphan-result",
    "answers twice": "duplicate-result",
    "reuses the first id": "duplicate-result",
    "invents an id": "id-mismatch",
    "interrupts": "split-results",
    "rewrites arguments": "altered-call",
    "answers in prose": "receipt-shape",
    "always says success": "receipt-contradiction",
    "repairs arguments": "accepted-bad-call",
    "stops after the tool": "script-unused",
    "keeps known fields only": "dropped-field",
}
SUITE = """
import contextlib, pytest
from harness import call, say
from tests.support.agent import Agent

FIRST = {{
    "invents an id": call("get_order", order_id="A1"),
    "repairs arguments": call("get_order").with_raw('{{"order_id": "A'),
    "always says success": call("get_order", order_id="A1", colour="red"),
}}

@pytest.mark.harness(contract=["status", "data", "error"])
def test_agent(model):
    model.script(FIRST.get({bug!r}, [call("get_order", order_id="A1"), call("get_order", order_id="A2")]), say("Hm."))
    model.fault("thought-signature")
    with contextlib.suppress(Exception):
        Agent({planted!r}).chat("Where are my orders?")
"""


@pytest.mark.parametrize(("bug", "rule"), PLANTED.items())
def test_a_planted_bug_fails_under_its_rule_where_the_sound_agent_passes(project, bug, rule):
    project.makepyfile(test_sound=SUITE.format(bug=bug, planted=None), test_bug=SUITE.format(bug=bug, planted=bug))
    result = project.runpytest()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.re_match_lines([rf"{rule}\b", "FAILED test_bug.py"])


def test_all_findings_come_at_once_and_each_fault_once(project):
    project.makepyfile("""
        from harness import call, say
        from tests.support.agent import Agent

        def test_agent(model):
            model.script(call("get_order", order_id="A1"), say("Hm."), say("Yes."), say("Bye."))
            agent = Agent("invents an id")
            for prompt in ("Order?", "Sure?", "Thanks"):
                agent.chat(prompt)
            model.trace.expect(call("get_order", order_id="B2"))
    """)
    output = project.runpytest("-rN").stdout.str()
    assert output.count("id-mismatch") == 1
    assert 'order_id is "A1", expected "B2"' in output
    assert ">       model.trace.expect(" in output


def test_the_agents_own_crash_is_shown_with_the_findings(project):
    project.makepyfile("""
        from harness import call, say
        from tests.support.agent import Agent

        def test_agent(model):
            model.script(call("get_order", order_id="A1"), say("Hm."), say("Never reached."))
            Agent("never answers").chat("Order?")
            raise KeyError("mine")
    """)
    result = project.runpytest()
    result.stdout.fnmatch_lines(["*KeyError: 'mine'*", "*unanswered-call*"])
    result.stdout.no_fnmatch_line("*script-unused*")


def test_script_rules_expected_findings_grades_and_xfail(project):
    project.makepyfile("""
        import pytest
        from harness import call, say
        from tests.support.agent import Agent

        def buggy(model):
            model.script(call("get_order", order_id="A1"), say("Hm."))
            Agent("invents an id").chat("Order?")

        def test_exhausted(model):
            model.script(call("get_order", order_id="A1"))
            Agent().chat("Order?")

        def test_silent(harness_model):
            harness_model.script(say("Hi."))

        def test_expected(model):
            model.expect_findings("id-mismatch")
            buggy(model)

        def test_expected_in_vain(model):
            model.expect_findings("id-mismatch", "empty-id")
            buggy(model)

        @pytest.mark.harness(rules={"id-mismatch": "warning"})
        def test_graded_down(model):
            buggy(model)

        @pytest.mark.xfail(strict=True)
        def test_known(model):
            buggy(model)

        def test_skipped(model):
            pytest.skip()
    """)
    result = project.runpytest()
    result.assert_outcomes(passed=2, failed=3, xfailed=1, skipped=1)
    result.stdout.fnmatch_lines(
        ["script-exhausted  request 2", "no-request*", "*empty-id was expected*", "*test_graded_down: id-mismatch*"]
    )
    result.stdout.no_fnmatch_line("*BadRequestError*")


def test_a_suite_may_have_a_model_fixture_of_its_own(project):
    project.makepyfile("""
        import pytest

        @pytest.fixture
        def model():
            return "mine"

        def test_own(model):
            assert model == "mine"
    """)
    project.runpytest().assert_outcomes(passed=1)


def test_a_misspelt_setting_stops_the_run(project):
    project.makepyprojecttoml('[tool.harness]\nrules = {orphan-results = "off"}\n[tool.pytest.ini_options]')
    result = project.runpytest()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*did you mean 'orphan-result'?"])


def test_a_run_that_does_not_use_the_harness_loads_next_to_nothing(pytester, installed_plugins):
    pytester.makepyfile("""
        import sys

        def test_modules():
            assert {name for name in sys.modules if name.startswith("harness")} == {"harness", "harness.plugin"}
            assert not {"openai", "pandas", "vcr", "jsonschema"} & set(sys.modules)
    """)
    pytester.runpytest_subprocess("-p", "no:recording").assert_outcomes(passed=1)


def test_pytest_does_not_rewrite_the_asserts_of_the_installed_harness(pytester):
    pytester.makepyfile(
        as_if_installed="""
        def pytest_addoption(pluginmanager):
            pluginmanager.rewrite_hook.mark_rewrite("harness")
        """,
        test_loader="""
        def test_loader():
            from harness.base import words

            assert type(words.__loader__).__name__ == "SourceFileLoader"
        """,
    )
    pytester.runpytest_subprocess("-p", "as_if_installed").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("body", "exit_code", "line"),
    [
        ("model.script(say('Hi.')); Agent().chat('Hi')", 0, "loop      1 passed"),
        ("pass", 1, "loop      1 failed"),
        ("model.script(3)", 2, "loop      1 failed"),
    ],
)
def test_harness_run_sums_up_each_level(project, cli, body, exit_code, line):
    head = "import pytest\nfrom harness import say\nfrom tests.support.agent import Agent\n"
    path = project.makepyfile(
        **{f"test_exit_{exit_code}": f"{head}def test_a(): assert True\n@pytest.mark.loop\ndef test_b(model): {body}"}
    )
    done = cli("run", path, "--json")
    assert (done.returncode, done.json["levels"]["unmarked"]["passed"]) == (exit_code, 1)
    assert line in cli("run", path, "-k", "test_b").stdout


def test_harness_run_with_no_test_does_not_pass(cli):
    assert cli("run").returncode == 2


def test_the_rules_run_however_the_fixture_came(project):
    project.makepyfile("""
        import unittest, pytest
        from harness import call, say
        from tests.support.agent import Agent

        def play(model, bug="never answers"):
            model.script(call("get_order", order_id="A1"), say("Hm."))
            Agent(bug).chat("Order?")

        @pytest.fixture
        def desk(request):
            return request.getfixturevalue("model")

        def test_late(request):
            play(request.getfixturevalue("model"))

        def test_through_a_fixture(desk):
            play(desk)

        class TestDesk(unittest.TestCase):
            @pytest.fixture(autouse=True)
            def keep(self, model):
                self.model = model

            def test_bug(self):
                play(self.model)

            def test_bug_and_assertion(self):
                play(self.model)
                self.assertEqual(1, 2)

            def test_sound(self):
                play(self.model, None)

            def test_skipped(self):
                self.skipTest("not today")
    """)
    run = project.inline_run()
    run.assertoutcome(passed=1, skipped=1, failed=4)
    assert all("unanswered-call" in report.longreprtext for report in run.getfailures())
