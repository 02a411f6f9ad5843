"""A suite whose cassettes go out of date: one cause is told once, one command mends it, and the change is shown."""

import shlex

import pytest

from tests.support import provider as provider_module

SUITE = """
import pytest
from openai import OpenAI
from tests.support.agent import Agent

CLIENT = OpenAI(max_retries=0)

@pytest.mark.parametrize("order", ["A1", "B2", "C3"])
def test_order(model, order):
    assert Agent(client=CLIENT, system=f"Desk of {order}. Be kind.").chat(f"Where is {order}?")

def test_other(model):
    assert Agent(client=CLIENT).chat("Hello")
"""
EDITED = SUITE.replace("kind", "firm")


@pytest.fixture
def recorded(project, provider):
    project.makepyfile(test_desk=SUITE)
    project.runpytest("--harness-record=stale").stdout.fnmatch_lines(["recorded 4 new cassettes"])
    provider.requests.clear()
    return {path: path.read_bytes() for path in project.path.rglob("*.yaml")}


def command_in(text):
    (line,) = [line for line in text.splitlines() if "record again: " in line]
    return shlex.split(line.partition("record again: ")[2])


def look_up_another_order_for_b2(monkeypatch):
    usual = provider_module.reply_to

    def reply_to(path, body):
        reply = usual(path, body)
        for call in reply["choices"][0]["message"].get("tool_calls", ()) if "B2" in str(body) else ():
            call["function"]["arguments"] = '{"order_id": "B20"}'
        return reply

    monkeypatch.setattr(provider_module, "reply_to", reply_to)


def test_a_prompt_edit_from_the_failure_to_the_new_behaviour(project, provider, recorded, monkeypatch):
    project.makepyfile(test_desk=EDITED)
    failed = project.runpytest()
    failed.assert_outcomes(passed=1, failed=3)
    failed.stdout.fnmatch_lines(["the system prompt changed: 3 tests", "*Be [[]-kind-]{+firm+}."], consecutive=True)
    assert failed.stdout.str().count("system prompt") == failed.stdout.str().count("firm") == 1

    look_up_another_order_for_b2(monkeypatch)
    command = command_in(failed.stdout.str())
    renewed = project.runpytest(*command[command.index("pytest") + 1 :])
    renewed.assert_outcomes(passed=4)
    summary = [
        "recorded 3 cassettes again",
        "cassettes/test_desk/test_order*B2*.yaml",
        '  turn 1: get_order order_id: "A1" -> "B20"',
        "the model behaves differently in 1 of 3 cassettes",
    ]
    renewed.stdout.fnmatch_lines(summary, consecutive=True)
    assert [path.name for path, before in recorded.items() if path.read_bytes() == before] == ["test_other.yaml"]
    assert len(provider.requests) == 6


def test_an_added_tool_and_then_another_model(project, recorded):
    change = "create = CLIENT.chat.completions.create\nCLIENT.chat.completions.create = lambda **body: create(**{})\n"
    with_tool = "body | {'tools': [definition('track'), *body['tools']]}"
    with_model = with_tool + " | {'model': 'n'}"
    for body, cause in [(with_tool, "the tool track was added"), (with_model, "the model changed")]:
        project.makepyfile(test_desk=SUITE.replace("import Agent", "import Agent, definition") + change.format(body))
        project.runpytest().stdout.fnmatch_lines(["*= out-of-date cassettes =*", f"{cause}: 4 tests"], consecutive=True)
        renewed = project.runpytest("--harness-record=stale")
    renewed.stdout.fnmatch_lines(["the model behaves the same in 4 cassettes", "model: m -> n"], consecutive=True)


def test_several_causes_under_harness_run(project, recorded, cli):
    suite = project.makepyfile(test_desk=EDITED.replace("Hello", "Hi").replace('"C3"', '"C3", "D4"'))
    failed = cli("run", suite, "--record", "none")
    assert failed.returncode == 1
    for cause in ("1. the system prompt changed: 3 tests", "there is no cassette: 1 test", "message changed: 1 test"):
        assert failed.stdout.count(cause) == 1
    assert command_in(failed.stdout) == ["harness", "run", str(suite), "--record", "stale"]


def test_recording_all_ends_with_the_summary_too(project, recorded):
    project.runpytest("--harness-record=all").stdout.fnmatch_lines(["the model behaves the same in 4 cassettes"])


def test_a_failure_of_the_tests_own_keeps_its_account(project, recorded):
    project.makepyfile(test_desk=EDITED + "    assert 1 + 1 == 3\n")
    project.runpytest().stdout.fnmatch_lines(["E*assert (1 + 1) == 3", "the system prompt changed: 3 tests"])


def test_a_test_that_fails_before_its_last_request_has_no_out_of_date_cassette(project, provider):
    suite = (
        SUITE
        + """
def test_two_chats(model):
    assert Agent(client=CLIENT).chat("One")
    Agent(client=CLIENT).chat("Two")
"""
    )
    project.makepyfile(test_desk=suite)
    project.runpytest("--harness-record=stale")
    project.makepyfile(test_desk=suite.replace("kind", "firm").replace('("One")', '("One") == "other"'))
    failed = project.runpytest()
    failed.assert_outcomes(passed=1, failed=4)
    failed.stdout.fnmatch_lines(["the system prompt changed: 3 tests"])
    failed.stdout.no_fnmatch_line("*fewer requests*")


def test_a_request_that_a_fixture_makes_as_it_closes_is_no_leftover(project, provider):
    project.makepyfile("""
        import pytest
        from tests.support.agent import Agent

        @pytest.fixture
        def agent(model):
            yield (agent := Agent())
            agent.chat("Sum up")

        def test_order(agent):
            agent.chat("Where is A1?")
    """)
    project.runpytest("--harness-record=all").assert_outcomes(passed=1)
    again = project.runpytest("--harness-record=stale")
    again.assert_outcomes(passed=1)
    again.stdout.fnmatch_lines(["no cassette was recorded"])
