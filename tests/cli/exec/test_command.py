import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import Trace
from harness.cli.main import build_parser
from tests.support.programs import HEEDING_CTRL_C

KEY = "a-key-of-no-known-shape"
SCRIPT = "- {name: get_order, arguments: {order_id: A1}}\n- say: It has shipped.\n"
SCRIPTED = ("exec", "--json", "--script", "script.yaml")
TAPED = ("exec", "--json", "--cassette", "tape.yaml")


@pytest.fixture(autouse=True)
def script(cli):
    Path("script.yaml").write_text(SCRIPT)
    return Path("script.yaml")


@pytest.fixture
def tape(cli, agent, provider):
    """A recording, made with the key of `.env`."""
    Path(".env").write_text(f"OPENAI_API_KEY={KEY}\n")
    assert cli(*TAPED, "--record", "missing", "--", *agent, "Where is A1?").json["recorded"]
    assert [headers["authorization"] for _, headers, _ in provider.requests] == [f"Bearer {KEY}"] * 2
    provider.requests.clear()
    return Path("tape.yaml")


def verdict(done):
    return done.returncode, [found["rule"] for found in done.json["findings"]]


def test_a_sound_agent_passes_and_keeps_its_output(cli, agent):
    done = cli("exec", "--script", "script.yaml", "--", *agent, "Where is A1?")
    assert (done.returncode, done.stdout) == (0, "It has shipped.\n2 requests, 1 call, 0 errors, 0 warnings\n")


def test_json_stands_alone_and_later_flags_are_the_programs(cli, agent):
    done = cli(*SCRIPTED, *agent, "--script")
    assert done.json.items() >= {"requests": 2, "calls": 1, "status": 0, "findings": [], "recorded": False}.items()
    assert "It has shipped." in done.stderr


def test_a_report_gets_the_trace(agent):
    arguments = build_parser("exec").parse_args([*SCRIPTED, "--", *agent, "Hi", "invents an id"])
    (shown,) = arguments.run(arguments).details()["traces"]
    assert isinstance(shown["trace"], Trace)
    assert [found.rule for found in shown["findings"]] == ["id-mismatch"]


@pytest.mark.parametrize(
    ("bug", "rule", "status"), [("invents an id", "id-mismatch", 0), ("fails at the end", "program-failed", 2)]
)
def test_a_wrong_agent_is_exit_1_whatever_its_own_status(cli, agent, bug, rule, status):
    done = cli(*SCRIPTED, "--", *agent, "Hi", bug)
    assert (*verdict(done), done.json["status"]) == (1, [rule], status)


@pytest.mark.parametrize(
    ("words", "rule", "message"),
    [
        (["--", "true"], "no-request", "never called"),
        (["--", "sh", "-c", "kill -KILL $$"], "program-failed", "sh was killed by signal 9"),
        (["--timeout", "0.05", "--", "sleep", "600"], "program-failed", "sleep was stopped after 0.05 s"),
    ],
)
def test_a_program_that_never_calls_the_model(cli, words, rule, message):
    done = cli(*SCRIPTED, *words)
    assert verdict(done) == (1, [rule])
    assert message in done.json["findings"][0]["message"]


def test_a_contract_is_a_preset_or_a_file(cli, agent):
    assert verdict(cli(*SCRIPTED, "--contract", "minimal", "--", *agent, "Hi")) == (1, ["receipt-shape"])
    Path("contract.json").write_text('["state"]')
    assert verdict(cli(*SCRIPTED, "--contract", "contract.json", "--", *agent, "Hi")) == (0, [])


def test_the_projects_settings_apply(cli, agent):
    Path("pyproject.toml").write_text('[tool.harness.rules]\nprogram-failed = "warning"\n')
    assert verdict(cli(*SCRIPTED, "--", *agent, "Hi", "fails at the end")) == (0, ["program-failed"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "\ufeffscript:\r\n  - say: no\r\n"),
        ("b.yaml", "- when: Hi\n  then: [{say: no}]\n"),
        ("c.json", '[\n\t{"say": "no"}\n]'),
    ],
)
def test_the_spellings_of_a_script(cli, agent, name, text):
    Path(name).write_text(text, encoding="utf-8", newline="")
    assert cli("exec", "--script", name, "--", *agent, "Hi").stdout.startswith("no\n1 request, 0 calls, 0 errors")


@pytest.mark.parametrize(
    ("words", "text", "cause"),
    [
        ([], "", "--cassette FILE or --script FILE"),
        (["--script", "bad.yaml"], "", "bad.yaml: holds no replies"),
        (
            ["--script", "bad.yaml"],
            "- say: Hi\n- nme: f\n",
            "bad.yaml:2: [1].nme: unknown key 'nme'; did you mean 'name'?",
        ),
        (["--script", "bad.yaml"], "scrpt: []", "did you mean 'script'?"),
        (["--script", "bad.yaml"], "Hello", "bad.yaml:1:"),
        (["--script", "absent.yaml"], "", "absent.yaml: No such file"),
        (["--script", "script.yaml", "--record", "all"], "", "--record needs --cassette"),
        (["--script", "script.yaml", "--contract", "minmal"], "", "did you mean 'minimal'?"),
        (["--script", "script.yaml", "--timeout", "0"], "", "--timeout must be more than 0"),
        (["--script", "script.yaml", "--upstream", "127.0.0.1/v1"], "", "--upstream must be a base URL"),
        (["--cassette", "absent.yaml"], "", "record it with --record missing"),
        (["--cassette", "."], "", "is a folder"),
        (["--cassette", "bad.yaml"], "", "bad.yaml"),
        (["--cassette", "bad.yaml"], "<<<<<<< HEAD\n", "merge-conflict"),
    ],
)
def test_misuse_is_exit_2_and_starts_nothing(cli, words, text, cause):
    Path("bad.yaml").write_text(text)
    done = cli("exec", *words, "--", "touch", "started")
    assert (done.returncode, Path("started").exists()) == (2, False)
    assert cause in done.stderr


@pytest.mark.parametrize(("command", "cause"), [([], "name the program"), (["./absent"], "cannot run './absent'")])
def test_no_program_is_exit_2(cli, command, cause):
    done = cli(*SCRIPTED, "--", *command)
    assert done.returncode == 2
    assert cause in done.json["error"]


@pytest.mark.parametrize("mode", [[], ["--harness-record=missing"]])
def test_a_recording_replays_with_no_request(cli, agent, provider, tape, mode):
    done = cli(*TAPED, *mode, "--", *agent, "Where is A1?")
    assert (*verdict(done), done.json["recorded"], provider.requests) == (0, [], False, [])
    assert "已发货" in done.stderr


def test_a_mismatch_fails_even_if_swallowed_and_its_hint_records_again(cli, agent, provider, tape):
    command = ["--", *agent, "Where is A2?", "swallows errors"]
    done = cli(*TAPED, *command)
    assert (*verdict(done), provider.requests) == (1, ["cassette-mismatch"], [])
    assert "recorded tape.yaml" in cli(*shlex.split(done.json["findings"][0]["hint"].partition(": harness ")[2])).stdout
    assert verdict(cli(*TAPED, *command)) == (0, [])


def test_a_run_that_fails_leaves_the_old_recording(cli, agent, provider, tape):
    before = tape.read_bytes()
    assert cli(*TAPED, "--record", "all", "--", *agent, "Other", "fails at the end").returncode == 1
    provider.statuses += [200, 503]
    outage = cli(*TAPED, "--record", "all", "--", *agent, "Other")
    assert (outage.returncode, tape.read_bytes()) == (3, before)
    assert "HTTP 503" in outage.json["error"]


def test_recording_needs_an_upstream(cli, agent):
    done = cli(*TAPED, "--record", "all", "--", *agent, "Hi")
    assert done.returncode == 2
    assert "--upstream" in done.json["error"]


def test_the_flag_outranks_the_environment(cli, agent, provider, serve):
    url, requests = serve(lambda handler: handler.reply(200, b'{"choices": [{"message": {"content": "Hi."}}]}'))
    assert verdict(cli(*TAPED, "--record", "all", "--upstream", f"{url}/gate/?v=2", "--", *agent, "Hi")) == (0, [])
    assert ([path for path, _, _ in requests], provider.requests) == (["/gate/chat/completions?v=2"], [])


def test_the_program_gets_placeholders_and_no_key(cli, provider, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, KEY)
    cli(*TAPED, "--record", "all", "--", "sh", "-c", "env | grep -E '^(OPENAI|ANTHROPIC)_' > seen")
    seen = dict(line.split("=", 1) for line in Path("seen").read_text().splitlines())
    assert seen["OPENAI_BASE_URL"] == seen["OPENAI_API_BASE"] == seen["ANTHROPIC_BASE_URL"] + "/v1" != provider.url
    assert seen["OPENAI_API_KEY"] == seen["ANTHROPIC_API_KEY"] == "harness-placeholder"
    assert KEY not in seen.values()


def test_neither_key_nor_secret_is_stored_or_shown_even_if_the_agent_quotes_its_url(cli, agent, provider, tape):
    quoting = ["--", *agent, "I talk to $OPENAI_BASE_URL"]
    mismatch = cli(*TAPED, *quoting)
    assert "http://127.0.0.1/REDACTED/v1" in mismatch.json["findings"][0]["actual"]
    recording = cli(*TAPED, "--record", "all", *quoting)
    everything = "".join([tape.read_text("utf-8"), repr(provider.requests), repr(mismatch), repr(recording)])
    assert "harness-door" not in everything
    assert KEY not in tape.read_text("utf-8")
    assert verdict(cli(*TAPED, *quoting)) == (0, [])


def test_a_key_that_the_provider_echoes_reaches_neither_the_program_nor_the_screen(cli, agent, serve):
    Path(".env").write_text(f"OPENAI_API_KEY={KEY}\n")
    url, _ = serve(lambda handler: handler.reply(401, json.dumps({"error": {"message": f"wrong: {KEY}"}}).encode()))
    done = cli(*TAPED, "--record", "all", "--upstream", url, "--", *agent, "Hi")
    assert (done.returncode, done.stderr.splitlines()[0]) == (3, "wrong: REDACTED")
    assert KEY not in done.stdout + done.stderr


def test_a_redirect_is_not_followed(cli, agent, provider, serve):
    url, _ = serve(lambda handler: handler.reply(307, location=f"{provider.url}/chat/completions"))
    done = cli(*TAPED, "--record", "all", "--upstream", url, "--", *agent, "Hi")
    assert (done.returncode, provider.requests, Path("tape.yaml").exists()) == (3, [], False)
    assert f"redirects to {provider.url}" in done.json["error"]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_ctrl_c_leaves_no_process_and_the_old_recording(agent, tape, stop, status):
    before = tape.read_bytes()
    program = ["sh", "-c", f"{shlex.join(agent)} Other >/dev/null; sleep 600 & echo started; wait"]
    command = [*HEEDING_CTRL_C, "exec", "--cassette", tape, "--record", "all", "--", *program]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as harness:
        assert harness.stdout.readline() == b"started\n"
        harness.send_signal(stop)
        _, complaint = harness.communicate(timeout=60)  # the pipes end only once `sleep` is gone too
    assert (harness.returncode, tape.read_bytes()) == (status, before)
    assert b"Traceback" not in complaint


def test_a_report_shows_the_conversation(cli, agent):
    assert cli(*SCRIPTED, "--html", "run.html", "--", *agent, "Where is Z9?", "invents an id").returncode == 1
    page = Path("run.html").read_text(encoding="utf-8")
    assert "id-mismatch" in page
    assert "It has shipped." in page


ASK = "openai.OpenAI().chat.completions.create(model='m', messages=[{'role': 'user', 'content': 'Hi'}])"
RETRYING = ("--", sys.executable, "-c", f"import openai; {ASK}")


def test_a_script_file_injects_faults(cli, script):
    script.write_text("{faults: [{kind: 429, first: 1}], script: [{say: Hello.}]}")
    done = cli(*SCRIPTED, "--fault", "500:nth=9", *RETRYING)
    assert (*verdict(done), done.json["requests"]) == (1, ["fault-unused"], 2)


def test_faults_strike_a_replay(cli, provider, script):
    Path(".env").write_text(f"OPENAI_API_KEY={KEY}\n")
    assert cli(*TAPED, "--record", "all", *RETRYING).json["recorded"]
    script.write_text("faults: [{kind: 503, nth: 1}]")
    done = cli(*TAPED, "--script", str(script), "--fault", "429:nth=2", *RETRYING)
    assert (*verdict(done), done.json["requests"], len(provider.requests)) == (0, [], 3, 1)


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("droped-stream", "dropped-stream"),
        ("429:2", "NAME=VALUE"),
        ("429:frist=2", "first"),
        ("429:nth=two", "takes a whole number"),
        ("429:seconds=2", "only for the faults slow and hang"),
        ("timeout", "only the model's faults"),
        ("empty-id", "changes a scripted reply"),
    ],
)
def test_a_bad_fault_is_refused_before_the_program_starts(cli, fault, complaint):
    done = cli("exec", "--cassette", "new.yaml", "--record", "all", "--fault", fault, "--", "touch", "started")
    assert (done.returncode, Path("started").exists()) == (2, False)
    assert f"--fault {fault}: " in done.stderr
    assert complaint in done.stderr


def test_stale_records_only_what_does_not_fit_and_ends_with_the_summary(cli, agent, provider, tape):
    before, stale = tape.read_bytes(), ("exec", "--cassette", tape, "--record", "stale", "--", *agent)
    assert (cli(*stale, "Where is A1?").returncode, tape.read_bytes(), provider.requests) == (0, before, [])
    assert "recorded 1 cassette again\nthe model behaves the same in 1 cassette" in cli(*stale, "And A2?").stdout
    assert [headers["authorization"] for _, headers, _ in provider.requests] == [f"Bearer {KEY}"] * 2
