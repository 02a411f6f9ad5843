import os

import pytest

KEY = "sk-live-0123456789abcdefghijklmn"
SUITE = """
from openai import OpenAI
from harness import call
from tests.support.agent import Agent

CLIENT = OpenAI(organization="org-secret", max_retries=1)

def test_order(model):
    assert "已发货" in Agent(client=CLIENT).chat("Where is A1?")
    model.trace.expect(call("get_order", order_id="A1"))
"""
UNRECORDED = """
import pytest
from harness import Model
from tests.support.agent import Agent

@pytest.mark.parametrize("name", "ab")
def test_with_a_model_of_its_own(name):
    with Model(cassette=f"{name}.yaml"):
        Agent().chat("Hi")
"""


@pytest.fixture
def cassette(project, provider, monkeypatch):
    """The suite, recorded. Afterwards there is no key."""
    project.makepyfile(test_desk=SUITE)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    project.runpytest("--harness-record=missing").assert_outcomes(passed=1)
    assert provider.requests[0][1]["authorization"] == f"Bearer {KEY}"
    monkeypatch.delenv("OPENAI_API_KEY")
    provider.requests.clear()
    return project.path / "cassettes/test_desk/test_order.yaml"


@pytest.mark.parametrize("mode", ["none", "missing"])
def test_a_recording_replays_with_no_key_and_no_request(project, provider, cassette, mode):
    project.runpytest(f"--harness-record={mode}").assert_outcomes(passed=1)
    assert provider.requests == []


def test_a_cassette_is_readable_and_holds_no_secret(cassette):
    text = cassette.read_text(encoding="utf-8")
    assert "已发货" in text
    assert KEY not in text
    assert "secret" not in text


def test_a_changed_prompt_says_what_changed_and_how_to_record(project, provider, cassette):
    project.makepyfile(test_desk=SUITE.replace("Where is A1?", "Where is A2?"))
    project.runpytest().stdout.fnmatch_lines(
        [
            "cassette-mismatch  request 1, messages[[]1].content",
            '  expected: "Where is A1?"',
            '  actual:   "Where is A2?"',
            "*pytest test_desk.py::test_order --harness-record=stale",
        ]
    )
    assert provider.requests == []


def test_a_missing_cassette_says_how_to_record(project, provider):
    project.makepyfile(test_desk=SUITE)
    project.runpytest().stdout.fnmatch_lines(["cassette-missing*", "*--harness-record=stale"])
    assert provider.requests == []


@pytest.mark.parametrize("stop", ["KeyboardInterrupt", "RuntimeError"])
def test_a_recording_that_is_cut_short_leaves_the_old_one(project, cassette, stop):
    before = cassette.read_bytes()
    project.makepyfile(test_desk=SUITE.replace("Where is", "And") + f"    raise {stop}\n")
    project.runpytest_inprocess("--harness-record=all", no_reraise_ctrlc=True)
    assert cassette.read_bytes() == before


def test_a_provider_failure_is_exit_3_and_records_nothing(project, provider, cassette, cli):
    before = cassette.read_bytes()
    provider.statuses += [200, 503, 503]
    done = cli("run", project.makepyfile(test_outage=SUITE), "--record", "all")
    assert done.returncode == 3
    assert "HTTP 503" in done.stdout
    assert [path.read_bytes() for path in project.path.rglob("*.yaml")] == [before]


def test_the_folder_is_a_setting_and_no_id_leaves_it(project, provider):
    project.makepyprojecttoml('[tool.harness]\ncassettes = "tapes"\n[tool.pytest.ini_options]')
    project.makepyfile("""
        import pytest
        from tests.support.agent import Agent

        @pytest.mark.parametrize("prompt", ["../../../../out", "a/b", "a_b"])
        def test_order(model, prompt):
            Agent().chat(prompt)
    """)
    project.runpytest("--harness-record=all").assert_outcomes(passed=3)
    assert [path.parent.parent.name for path in project.path.parent.glob(f"{project.path.name}/**/*.yaml")] == [
        "tapes"
    ] * 3


def test_inside_another_cassette_nothing_goes_live(project, provider, installed_plugins):
    pytest.importorskip("pytest_recording")
    project.makepyfile(f"""
        import pytest, urllib.request
        from harness import say
        from tests.support.agent import Agent

        @pytest.mark.vcr
        def test_nested(model):
            model.script(say("Hi."))
            assert Agent().chat("Hi") == "Hi."
            assert b"fine" in urllib.request.urlopen("{provider.url}/weather").read()
    """)
    project.runpytest().assert_outcomes(failed=1)
    assert provider.requests == []
    project.runpytest("--record-mode=once").assert_outcomes(passed=1)
    project.runpytest().assert_outcomes(passed=1)
    assert len(provider.requests) == 1


def test_xdist_records_and_replays_alike(project, provider, cassette, monkeypatch, request):
    before = cassette.read_bytes()
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=os.pathsep)
    project.makepyfile(test_bug="def test_silent(model): pass")
    project.makepyfile(test_unrecorded=UNRECORDED)
    result = project.runpytest("-p", "xdist", "-n", "2", "--harness-record=all")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(["*= missing cassettes =*", "there is no cassette: 2 tests"], consecutive=True)
    result.stdout.fnmatch_lines(["no-request*", "the model behaves the same in 1 cassette"])
    assert (cassette.read_bytes(), len(provider.requests)) == (before, 2)


def test_harness_run_needs_no_settings_for_a_client_that_is_built_at_import(cli, tmp_path, installed_plugins):
    suite = "from openai import OpenAI\nCLIENT = OpenAI()\ndef test_key(): assert CLIENT.api_key\n"
    (tmp_path / "test_desk.py").write_text(suite)
    done = cli("run", "--json", fresh=True)
    assert (done.returncode, done.json["tests"]) == (0, 1)


@pytest.mark.parametrize(("settings", "format"), [("", 2), ("cassette_format = 1", 1)])
def test_the_setting_chooses_the_format(project, cassette, settings, format):
    project.makepyprojecttoml(f"[tool.harness]\n{settings}")
    project.runpytest("--harness-record=all").assert_outcomes(passed=1)
    assert f"harness_format: {format}\n" in cassette.read_text(encoding="utf-8")


def test_harness_run_suggests_itself_for_recording_one_test(cli, project, monkeypatch):
    monkeypatch.chdir(project.path)
    project.makepyfile(test_unrecorded_desk=SUITE)
    shown = cli("run", "-q").stdout
    assert "harness run test_unrecorded_desk.py::test_order --record stale" in shown
