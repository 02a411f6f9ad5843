import json


def test_an_unmet_expectation_is_shown_though_a_later_turn_crashes(project, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    project.makepyfile(
        crashing_desk="from tests.support.agent import Agent\nask = lambda prompt: Agent().chat({'Hi': 'Hi'}[prompt])"
    )
    project.syspathinsert()
    turns = [{"user": "Hi", "script": [{"say": "Hello."}], "expect": {"answer": "Goodbye"}}, {"user": "Bye"}]
    project.makefile(
        ".scenario.yaml", desk=json.dumps({"agent": "crashing_desk:ask", "scenarios": [{"name": "a", "turns": turns}]})
    )
    result = project.runpytest()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*KeyError: 'Bye'", "*expectation  turn 1"])
