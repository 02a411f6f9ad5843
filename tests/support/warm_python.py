"""Start Python programs as forks of a process that has already imported the large libraries.

Importing those takes a new process two seconds, and the tests start many. A fork is still a process of its own, and has
loaded nothing of the harness. Its output goes to files, and it shares its hash seed with the other forks. A test of
pipes, of what gets imported, or of how a process starts uses `subprocess` instead.
"""

import gc
import json
import os
import re
import runpy
import signal
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from subprocess import PIPE, CompletedProcess, Popen, TimeoutExpired

ROOT = Path(__file__).parents[2]
LIBRARIES = (
    "hypothesis.strategies",
    "jinja2",
    "jsonschema",
    "msgspec",
    "openai.resources.chat",
    "pandas",
    "pytest",
    "regex",
    "vcr",
    "yaml",
)
TIME_LIMIT_SECONDS = 300
READ_AT_START = re.compile(r"PYTHON(?!PATH$).*|LC_.*|LANG|TZ")
"""The variables that a fork cannot follow, because Python reads them as it starts."""


class WarmPython:
    def __init__(self):
        self.environment = dict(os.environ)  # from before any test has changed it
        self.server = None

    def run(self, *words, cwd=".", merge_output=False):
        """Run `python SCRIPT ...`, `python -m MODULE ...` or `python -c CODE ...` with the test's environment."""
        changed = {name for name, _ in os.environ.items() ^ self.environment.items() if READ_AT_START.fullmatch(name)}
        assert not changed, f"only a new process would notice {changed}; use `subprocess`"
        if not self.server:
            command = [sys.executable, "-P", __file__]
            self.server = Popen(command, env=self.environment, cwd=ROOT, stdin=PIPE, stdout=PIPE, text=True)
        with tempfile.TemporaryDirectory() as folder:
            output, errors = Path(folder, "stdout"), Path(folder, "stderr")
            errors.touch()
            job = {
                "words": words,
                "cwd": Path(cwd).resolve(),
                "environment": dict(os.environ),
                "streams": [os.devnull, output, output if merge_output else errors],
            }
            print(json.dumps(job, default=str), file=self.server.stdin, flush=True)
            status = int(self.server.stdout.readline())
            if status == -signal.SIGALRM:  # as an exit code, it would satisfy a test that expects a failure
                raise TimeoutExpired(words, TIME_LIMIT_SECONDS)
            return CompletedProcess(words, status, output.read_text("utf-8"), errors.read_text("utf-8"))

    def close(self):
        if self.server:
            with self.server:
                self.server.kill()


def fork_for_each_job():
    """Each fork returns with its job. The server itself reports their exit codes until its input ends."""
    for line in sys.stdin:
        child = os.fork()
        if child == 0:
            return json.loads(line)
        _, status = os.waitpid(child, 0)
        print(os.waitstatus_to_exitcode(status), flush=True)
    os._exit(0)


def take_surroundings(cwd, environment, streams):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = [folder for folder in environment.get("PYTHONPATH", "").split(os.pathsep) if folder]
    for descriptor, mode in enumerate(["rb", "ab", "ab"]):
        with Path(streams[descriptor]).open(mode) as file:
            os.dup2(file.fileno(), descriptor)


def run_as_python_would(words):
    match words:
        case ["-c", code, *arguments]:
            sys.argv = ["-c", *arguments]
            sys.path.insert(0, "")
            exec(code, {"__name__": "__main__"})
        case ["-m", module, *arguments]:
            sys.argv = ["-m", *arguments]
            sys.path.insert(0, str(Path.cwd()))
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *_]:
            sys.argv = words
            sys.path.insert(0, str(Path(script).resolve().parent))
            runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    for library in LIBRARIES:
        import_module(library)
    gc.freeze()
    job = fork_for_each_job()
    signal.alarm(TIME_LIMIT_SECONDS)
    take_surroundings(job["cwd"], job["environment"], job["streams"])
    run_as_python_would(job["words"])
