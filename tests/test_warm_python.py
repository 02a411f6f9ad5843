"""Other tests rely on `warm_python` to run a program as a new Python would."""

import subprocess
import sys

import pytest

PROGRAM = """
import atexit, os, sys, threading
print(__name__, sys.argv[1:], os.getcwd(), os.environ["GREETING"], repr(sys.stdin.read()), sys.path[:2])
print([name for name in sys.modules if name.startswith("harness")])
atexit.register(print, "at exit", file=sys.stderr)
threading.Timer(0.01, print, ["已发货"]).start()
sys.exit(3)
"""


@pytest.mark.parametrize(
    "words", [["program.py"], ["-m", "program"], ["-c", PROGRAM]], ids=["script", "module", "code"]
)
def test_a_program_cannot_tell_it_from_a_new_process(warm_python, tmp_path, monkeypatch, words):
    (tmp_path / "program.py").write_text(PROGRAM, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GREETING", "hello")
    warm = warm_python(*words, "a b")
    new = subprocess.run([sys.executable, *words, "a b"], input="", capture_output=True, encoding="utf-8")
    assert (warm.returncode, warm.stdout, warm.stderr) == (3, new.stdout, "at exit\n")


def test_a_variable_that_only_a_new_process_would_read_is_refused(warm_python, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp437")
    with pytest.raises(AssertionError, match="PYTHONIOENCODING"):
        warm_python("-c", "")


def test_a_program_that_runs_out_of_time_gives_no_exit_code(warm_python):
    with pytest.raises(subprocess.TimeoutExpired):
        warm_python("-c", "import signal; assert signal.alarm(0); signal.raise_signal(signal.SIGALRM)")
