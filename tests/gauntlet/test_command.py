"""`harness gauntlet`, on real processes."""

import re
import shlex
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from harness.gauntlet.trials import TRIALS

ROOT = Path(__file__).parents[2]


def verdicts(done):
    return {trial["name"]: trial["passed"] for trial in done.json["trials"]}


def only(*trials):
    return [f"--trial={trial}" for trial in trials]


@pytest.fixture
def impatient(monkeypatch):
    """Shortens the wait before a silent agent is tried again, and the time that one which has its answer may take."""
    monkeypatch.setattr("harness.gauntlet.command._SHORT_TIMEOUT", 0.1)
    monkeypatch.setattr("harness.gauntlet.command._SLOWDOWN", 3)
    monkeypatch.setattr("harness.gauntlet.command._SECONDS_TO_EXIT", 0.05)


def test_a_sound_agent_passes_and_only_its_named_tool_is_called(command, tmp_path):
    done = command("", "--json")
    assert done.returncode == 0
    assert list(verdicts(done)) == list(TRIALS)
    assert [*verdicts(done).values()].count(True) == 30
    assert all(trial["reason"] for trial in done.json["trials"] if trial["passed"] is None)
    assert not (tmp_path / "launched").exists()
    played = re.findall(r"^harness gauntlet: (\d+)/30 (\S+): pass$", done.stderr, re.MULTILINE)
    assert [int(number) for number, _ in played] == list(range(1, 31))
    assert {name for _, name in played} == {name for name, passed in verdicts(done).items() if passed}


def test_on_a_terminal_progress_is_one_line_that_is_wiped_at_the_end(command, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    done = command("crashes", "--json", "--jobs=1", *only("unknown-tool", "empty-id"))
    assert verdicts(done) == {"unknown-tool": False, "empty-id": True}
    _, first, *frames, wiped, _ = done.stderr.split("\r")
    assert (first, wiped.strip(), "\n" in done.stderr) == ("starting the agent", "", False)
    assert any(frame.startswith("1/2") and "1 failed; empty-id" in frame for frame in frames)


@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "full"])
def test_progress_that_cannot_be_written_changes_no_verdict(command, monkeypatch, is_closed):
    full = Mock(isatty=lambda: False, write=Mock(side_effect=OSError("No space left on device")))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None if is_closed else full)
        done = command("", "--json", *only("plain-call", "empty-id"))
    assert verdicts(done) == {"plain-call": True, "empty-id": True}


def test_the_example_agent_passes_as_a_command(cli, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    done = cli(
        "gauntlet", "--tool", "query_order", *only("plain-call"), "--", sys.executable, "-m", "scenarios.order_desk"
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_failure_explains_itself_and_can_be_rerun_alone(command, cli):
    done = command("crashes", "--json", "--arguments", '{"city": "Köln a. Rh."}', *only("plain-call", "unknown-tool"))
    assert (done.returncode, verdicts(done)) == (1, {"plain-call": True, "unknown-tool": False})
    failed = done.json["trials"][1]
    assert [(found["rule"], found["severity"]) for found in failed["findings"]] == [("unanswered-call", "error")]

    again = cli(*shlex.split(failed["rerun"])[1:])
    assert (again.returncode, again.stderr) == (1, "")
    for part in ("exited with status 1", "KeyError", failed["cause"], failed["fix"], failed["rerun"]):
        assert part in again.stdout
    assert 'reply: [call_h0001] no_such_tool(city="Köln a. Rh.")' in again.stdout
    assert "0 passed, 1 failed" in again.stdout


def test_what_follows_from_a_broken_plain_call_is_told_once(command):
    done = command("wrong-id", *only("plain-call", "text-with-call", "stop-with-calls"))
    assert done.stdout.count("rerun:") == 1
    assert "2 more trials failed in the way that plain-call did" in done.stdout


def test_the_limit_is_100_requests_unless_the_user_sets_another(command):
    assert command("limit-100 raises-at-limit", *only("endless-calls")).returncode == 0
    assert command("limit-101", *only("endless-calls")).returncode == 1
    assert command("limit-7", "--max-requests=6", *only("endless-calls")).returncode == 1


def test_a_trial_can_be_skipped(command):
    done = command("known-fields", "--json", "--skip=thought-signature", *only("plain-call", "thought-signature"))
    assert (done.returncode, verdicts(done)) == (0, {"plain-call": True})
    assert command("", "--skip=plain-call", *only("plain-call")).returncode == 2


def test_a_hang_fails_its_trial_only(command, impatient, monkeypatch):
    # On a busy machine, a slow exit from the plain call would be taken for an agent that waits for input.
    monkeypatch.setattr("harness.gauntlet.command._SECONDS_TO_EXIT", 60)
    done = command("hangs", "--json", "--timeout=2", *only("unknown-tool", "empty-id"))
    assert verdicts(done) == {"unknown-tool": False, "empty-id": True}
    assert "agent-hung" in [found["rule"] for found in done.json["trials"][0]["findings"]]
    assert "unknown-tool will be played again" in done.stderr


def test_a_stall_of_the_machine_is_no_failure(command, impatient, tmp_path):
    assert command("stalls", *only("empty-id")).returncode == 0
    assert (tmp_path / "start2").exists()


def test_an_agent_may_stay_alive_after_its_answer(command, impatient):
    assert command("lingers", *only("empty-id")).returncode == 0


def test_an_agent_that_cannot_run_beside_itself_is_run_alone(command):
    done = command("locks", "--json", "--jobs=2", *only("empty-id", "unknown-tool"))
    assert verdicts(done) == {"empty-id": True, "unknown-tool": True}


def test_a_low_turn_limit_is_told_from_a_fault(command):
    assert verdicts(command("limit-2", "--json", *only("reused-id"))) == {"reused-id": None}
    assert verdicts(command("skips-known-ids", "--json", *only("reused-id"))) == {"reused-id": False}


def test_a_trial_that_was_not_played_out_is_shown_and_counted_apart(command):
    done = command("drops-tools", *only("plain-call", "endless-calls", "index-zero"))
    assert done.returncode == 0
    assert "short endless-calls  the agent stopped offering weather after 1 round of calls" in done.stdout
    assert "1 passed, 0 failed, 1 did not apply, 1 not played out, 1 warning" in done.stdout


def test_a_program_that_decodes_each_chunk_by_itself_fails(command):
    assert command("streams decodes-each-chunk", *only("split-character")).returncode == 1


def warnings_of_second_user(command, habits):
    (trial,) = command(habits, "--json", *only("second-user")).json["trials"]
    assert trial["passed"]
    return [found["rule"] for found in trial["findings"] if found["rule"] != "reused-id"]


def test_a_program_may_have_a_saved_session(command):
    assert warnings_of_second_user(command, "remembers") == ["shared-history"]


def test_a_program_that_stays_alive_gets_a_second_user_too(command, impatient):
    assert warnings_of_second_user(command, "lingers") == []


def test_a_run_in_which_nothing_applies_does_not_pass(command):
    done = command("", "--json", *only("index-zero"))
    assert (done.returncode, verdicts(done)) == (2, {"index-zero": None})


def test_the_report_shows_each_trials_traffic(command, tmp_path):
    command("first-call", "--html", "report.html", *only("parallel-calls"))
    assert "Sunny in test01" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("program", "timeout", "told"),
    [
        ("raise SystemExit('no config')", 30, "no config"),
        ("import time; time.sleep(600)", 0.05, "of silence"),
    ],
)
def test_an_agent_that_never_calls_the_model(cli, program, timeout, told):
    done = cli("gauntlet", "--tool", "weather", f"--timeout={timeout}", "--", sys.executable, "-Sc", program)
    assert done.returncode == 2
    assert "never called the model" in done.stderr
    assert told in done.stderr


def test_a_tool_that_is_not_offered(command):
    done = command("", tool="wether")
    assert done.returncode == 2
    assert "did you mean 'weather'?" in done.stderr
    assert "Starting up" in done.stderr


@pytest.mark.parametrize(
    ("flag", "told"),
    [
        ("--trial=empty_id", "did you mean 'empty-id'?"),
        ("--arguments={city: 1}", "--arguments is not valid JSON"),
        ("--arguments=[]", "must be a JSON object"),
        ('--arguments={"city": 1}', "break the schema of weather: city"),
        ("--jobs=0", "--jobs must be at least 1"),
        ("--timeout=nan", "--timeout a number of seconds"),
        ("--max-requests=0", "from 5 to 2,000"),
    ],
)
def test_misuse(command, flag, told):
    done = command("", flag)
    assert done.returncode == 2
    assert told in done.stderr


def test_a_program_that_does_not_exist(cli):
    done = cli("gauntlet", "--tool", "weather", "--", "./no-such-agent")
    assert done.returncode == 2
    assert "cannot run './no-such-agent'" in done.stderr
