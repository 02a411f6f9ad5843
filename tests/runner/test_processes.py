"""Each program here inherits the writing end of a pipe, so the pipe's end shows that all of them are gone."""

import os
import pty
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import CancelledError

import pytest

from harness import UsageError
from harness.runner import processes
from harness.runner.interrupts import after
from harness.runner.processes import Children

PATIENCE = 60
STUBBORN = "trap '' INT TERM; sleep 600 & echo started; wait"
PARENT = """
import os, sys
from harness.runner import processes

processes._GRACE = 0.2
how, *command = sys.argv[1:]
try:
    with processes.Children() as children:
        if how == "threads":
            children.map(lambda _: children.run(command, os.environ), range(3), 2)
        print("status", children.run(command, os.environ).status)
except KeyboardInterrupt:
    print("interrupted")
if how == "terminal":
    print("parent got", input())
"""


def run(script, **options):
    with Children() as children:
        return children.run(["sh", "-c", script], os.environ, capture=True, **options)


def read_until(descriptor, wanted=None):
    """Without `wanted`, to the end."""
    seen = b""
    while wanted is None or wanted not in seen:
        assert select.select([descriptor], [], [], PATIENCE)[0], f"still waiting after {seen}"
        if not (more := os.read(descriptor, 1)):
            assert wanted is None, seen
            break
        seen += more
    return seen


def test_input_environment_output_and_status(monkeypatch):
    monkeypatch.setenv("GREETING", "hello")
    assert run('cat; echo "$GREETING" >&2; exit 7', stdin="已发货\n") == (7, "已发货\nhello\n")


def test_a_long_input_that_is_never_read_holds_nothing_up():
    assert run("true", stdin="x" * 2**21) == (0, "")


def test_a_program_that_is_not_there():
    with Children() as children, pytest.raises(UsageError, match=r"cannot run 'node agent\.js'.*separate words"):
        children.run(["node agent.js"], os.environ)


@pytest.mark.parametrize(("ending", "status"), [("exit 0", 0), ("wait", None)])
def test_no_grandchild_outlives_an_exit_or_a_stop(tmp_path, monkeypatch, ending, status):
    monkeypatch.setattr(processes, "_GRACE", 0.2)
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        script = f"cd '{tmp_path}'; exec >pipe; trap '' TERM; sleep 600 & echo started; touch ready; {ending}"
        assert run(script, until=lambda: status is None and (tmp_path / "ready").exists()).status == status
        assert read_until(pipe.fileno()) == b"started\n"


def test_a_time_limit():
    assert run("exec sleep 600", until=after(0.05)).status is None


def test_a_program_may_clean_up_when_it_is_stopped(tmp_path):
    script = f"trap 'echo tidied; exit' TERM; touch '{tmp_path}/ready'; while :; do sleep 0.05; done"
    assert "tidied" in run(script, until=(tmp_path / "ready").exists).output


def test_threads_keep_their_programs_apart():
    with Children() as children:
        ended = children.map(lambda n: children.run(["cat"], os.environ, stdin=str(n), capture=True), range(16), 8)
    assert ended == [(0, str(n)) for n in range(16)]
    with pytest.raises(CancelledError):
        children.run(["true"], os.environ)


def test_a_signal_that_lands_on_a_worker_thread_is_heeded():
    outlived = []

    def work(_):
        time.sleep(0.1)  # until the main thread waits
        signal.raise_signal(signal.SIGTERM)
        outlived.append(children.run(["sleep", "600"], os.environ, until=after(PATIENCE), capture=True))

    with pytest.raises(SystemExit), Children() as children:
        children.map(work, range(1), 1)
    assert outlived == []


@pytest.mark.parametrize("how", ["alone", "threads"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_nothing_outlives_the_harness(how, name):
    heeding = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", heeding + PARENT, how, "sh", "-c", STUBBORN]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        read_until(parent.stdout.fileno(), b"started\n")
        parent.send_signal(getattr(signal, name))
        rest = read_until(parent.stdout.fileno())
    assert (b"interrupted" in rest) == (name == "SIGINT")
    assert parent.returncode == {"SIGINT": 0, "SIGTERM": 143, "SIGKILL": -9}[name]


@pytest.mark.parametrize(("typed", "shown"), [(b"bye\n", b"status 4"), (b"\x03", b"interrupted")])
def test_a_child_reads_the_terminal_and_gives_it_back(typed, shown):
    keyboard, terminal = pty.openpty()
    login = "import os, signal; os.login_tty(os.dup(0)); signal.signal(signal.SIGINT, signal.default_int_handler)"
    script = "trap 'exit 0' INT; read line; echo child got $line; read line; exit 4"
    parent = subprocess.Popen([sys.executable, "-c", login + PARENT, "terminal", "sh", "-c", script], stdin=terminal)
    try:
        for line, answer in [(b"one\n", b"child got one"), (typed, shown), (b"two\n", b"parent got two")]:
            os.write(keyboard, line)
            read_until(keyboard, answer)
        assert parent.wait(PATIENCE) == 0
    finally:
        parent.kill()
        os.close(keyboard)
        os.close(terminal)
