"""A pytest suite of recorded tests, as a whole process from its start to its exit. The size is the number of tests.

The sides differ only in their conftest.py. Each records its own cassettes first, from a server on 127.0.0.1. The client
is made once for the suite: a new one for each test would add the same SSL context to both replays, and none to the
canned transport.
"""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, nullcontext
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from orders import BASE_URL
from suite_conversations import conversation, replies

_USUAL, _SHORT = range(2, 31), range(2, 5)
"""How many requests a test makes. The tests take these lengths in turn, so each is as common as any other."""
_TESTS_IN_A_FILE = 20

_SHARED = """\
import os

import openai
import pytest

from agent import Agent

OPTIONS = {"api_key": "unused", "base_url": os.environ["SUITE_URL"], "max_retries": 0}
"""
_WITH_HARNESS = """
CLIENT = openai.OpenAI(**OPTIONS)

@pytest.fixture
def agent(model):
    return Agent(CLIENT)
"""
_WITH_PYTEST_RECORDING = """
import yaml

assert yaml.__with_libyaml__
CLIENT = openai.OpenAI(**OPTIONS)

def pytest_itemcollected(item):
    item.add_marker("vcr")

@pytest.fixture(scope="session")
def vcr_config():
    return {"match_on": ["method", "path", "body"], "filter_headers": ["authorization"]}

@pytest.fixture
def agent():
    return Agent(CLIENT)
"""
_WITH_CANNED_TRANSPORT = """
import httpx2

BODIES = open("replies.jsonl", "rb")

def reply(request):
    return httpx2.Response(200, headers={"content-type": "application/json"}, content=next(BODIES))

CLIENT = openai.OpenAI(**OPTIONS, http_client=openai.DefaultHttpxClient(transport=httpx2.MockTransport(reply)))

@pytest.fixture
def agent():
    return Agent(CLIENT)
"""


class _Way(NamedTuple):
    name: str
    conftest: str
    first_run: str
    """The flag of the run that is not measured, which records and leaves pytest's compiled tests behind."""
    settings: str = ""


_HARNESS = _Way("harness", _WITH_HARNESS, "--harness-record=all", "[tool.harness]\n")
_PYTEST_RECORDING = _Way("pytest-recording", _WITH_PYTEST_RECORDING, "--record-mode=all")
_CANNED = _Way("canned", _WITH_CANNED_TRANSPORT, "--collect-only")


def _replay(way, lengths, size, meter):
    project = _project(way, lengths, size)
    with meter():
        output = _pytest(project, BASE_URL)
    assert f"{size} passed in" in output, output


with_harness = partial(_replay, _HARNESS, _USUAL)
with_pytest_recording = partial(_replay, _PYTEST_RECORDING, _USUAL)
with_canned_transport = partial(_replay, _CANNED, _USUAL)
short_with_harness = partial(_replay, _HARNESS, _SHORT)
short_with_pytest_recording = partial(_replay, _PYTEST_RECORDING, _SHORT)
short_with_canned_transport = partial(_replay, _CANNED, _SHORT)


def _in_this_process(lengths, size, meter):
    if meter is nullcontext:  # no warm-up, since the imports are part of a run
        return
    project = _project(_HARNESS, lengths, size)
    os.environ["SUITE_URL"] = BASE_URL
    with meter():
        import pytest

        assert pytest.main(["-q", str(project)]) == 0


in_this_process = partial(_in_this_process, _USUAL)
short_in_this_process = partial(_in_this_process, _SHORT)


def _project(way, lengths, size):
    project = Path(f"{way.name}-{size}-tests-of-up-to-{lengths[-1]}")
    if project.exists():
        return project
    (project / "tests").mkdir(parents=True)
    (project / "pyproject.toml").write_text(f"[tool.pytest.ini_options]\n{way.settings}")
    (project / "conftest.py").write_text(_SHARED + way.conftest)
    shutil.copy(Path(__file__).with_name("suite_agent.py"), project / "agent.py")
    bodies = []
    for test in range(size):
        turns = conversation(test, lengths[test % len(lengths)])
        bodies += replies(test, turns)
        with (project / "tests" / f"test_{test // _TESTS_IN_A_FILE:03}.py").open("a") as file:
            file.write(f"def test_{test}(agent):\n")
            file.writelines(f"    assert agent.ask({turn.prompt!r}) == {turn.answer!r}\n" for turn in turns)
    (project / "replies.jsonl").write_text("\n".join(bodies))
    with _provider(iter(bodies)) as url:
        _pytest(project, url, way.first_run)
    return project


def _pytest(project, url, *flags):
    command = [sys.executable, "-m", "pytest", "-q", *flags]
    done = subprocess.run(command, cwd=project, env={**os.environ, "SUITE_URL": url}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
    return done.stdout


@contextmanager
def _provider(bodies):
    """It sends few headers. A real provider sends twenty more, which pytest-recording would store and read."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response_only(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(next(bodies).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
