import gc
import json
import os
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from harness.base.redaction.keys import Keys
from tests.support.warm_python import WarmPython

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # at the default of 700, a fifth of the time of imports goes to looking for garbage


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests of time limits and back-offs spend their time waiting."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores + 1


def pytest_collection_finish():
    """What the tests have imported lives to the end, so the garbage collector need not walk it again and again."""
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def small_heap():
    """The same goes for what a file's tests import and leave behind."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def quick_starts(tmp_path_factory, pytestconfig):
    """Leave out of the clients, processes and pytest runs that tests start what is slow and what none of them needs."""
    with pytest.MonkeyPatch.context() as patch:
        # Each new client loads the public certificates.
        patch.delenv("SSL_CERT_FILE", raising=False)
        patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("no_certificates")))
        # Each pytest run loads every installed plugin. A test names one with `-p`, or uses `installed_plugins`.
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("PYTEST_ADDOPTS", "-p harness")
        # Hypothesis builds its tables of characters anew in each folder.
        patch.setenv("HYPOTHESIS_STORAGE_DIRECTORY", str(pytestconfig.rootpath / ".hypothesis"))
        # Each process collects garbage more often than it needs to.
        patch.setenv("PYTHONPATH", str(Path(__file__).parent / "support" / "startup"), prepend=os.pathsep)
        yield


@pytest.fixture
def installed_plugins(monkeypatch):
    """The test's pytest runs find the harness and the other plugins by themselves, as a user's would."""
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:langsmith_plugin")


@pytest.fixture(scope="session", autouse=True)
def libraries_stay_imported(tmp_path_factory):
    """pytester forgets every module that was imported during a test. Here it forgets only the test's own.

    Importing a library twice is slow, and leaves two of each of its classes.
    """
    temporary = str(tmp_path_factory.getbasetemp())

    class Snapshot:
        def __init__(self, preserve):
            self.modules = dict(sys.modules)

        def restore(self):
            for name in sys.modules.keys() - self.modules.keys():
                if temporary in repr(getattr(sys.modules[name], "__spec__", None)):
                    del sys.modules[name]
            sys.modules.update(self.modules)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("_pytest.pytester.SysModulesSnapshot", Snapshot)
        yield


@pytest.fixture(scope="session")
def warm_python(quick_starts):
    """`warm_python("-m", "pytest")` runs a Python program in a process of its own, which starts quickly."""
    with closing(WarmPython()) as python:
        yield python.run


@pytest.fixture(autouse=True)
def no_provider_settings(monkeypatch):
    """No test may depend on, or spend, the developer's own key and endpoint."""
    for name in list(os.environ):
        if name.startswith(
            (
                "OPENAI_",
                "ANTHROPIC_",
                "AZURE_OPENAI_",
                "AWS_",
                "BEDROCK_",
                "GEMINI_",
                "GOOGLE_",
                "OLLAMA_",
                "GITHUB_STEP_SUMMARY",
            )
        ):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def forget_keys(monkeypatch):
    """A process hides every key that it has met. Each test starts as a new process would, and can do so again."""
    forget = partial(monkeypatch.setattr, "harness.base.redaction.keys._remembered", Keys())
    forget()
    return forget


@pytest.fixture(autouse=True)
def no_stale_bytecode(monkeypatch):
    """Python takes a file that is rewritten within a second, at the same size, to be unchanged."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.fixture(scope="session")
def corpus():
    """The folder of public data with known answers."""
    if not os.environ.get("HARNESS_CORPUS"):
        pytest.skip("HARNESS_CORPUS does not name the folder of public data")
    return Path(os.environ["HARNESS_CORPUS"]).resolve()


class Finished(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd, warm_python):
    """Run `harness WORD...` in a temporary folder.

    It runs in this process, which is fastest. With `warm` it gets a process of its own from `warm_python`, and with
    `fresh` or `stdin` an entirely new one.
    """
    from harness.cli.main import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*words, warm=False, fresh=False, stdin=None):
        words = [str(word) for word in words]
        if warm:
            done = warm_python("-m", "harness", *words)
            return Finished(words, done.returncode, done.stdout, done.stderr)
        if fresh or stdin is not None:
            command = [sys.executable, "-m", "harness", *words]
            done = subprocess.run(command, input=stdin or "", capture_output=True, encoding="utf-8", timeout=300)
            return Finished(words, done.returncode, done.stdout, done.stderr)
        capfd.readouterr()
        try:
            code = main(words)
        except SystemExit as stop:
            code = stop.code
        return Finished(words, code, *capfd.readouterr())

    return run


@pytest.fixture
def provider(monkeypatch):
    """A provider on loopback to record from, which OPENAI_BASE_URL points at."""
    from tests.support.provider import Provider

    server = Provider()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    yield server
    server.close()


@pytest.fixture
def pytester(request, monkeypatch, pytester):
    """pytester clears PYTEST_ADDOPTS, which is what loads the harness here."""
    if "installed_plugins" in request.fixturenames:
        monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:langsmith_plugin")
    else:
        monkeypatch.setenv("PYTEST_ADDOPTS", "-p harness")
    return pytester


@pytest.fixture
def warm_pytest(pytester, warm_python, pytestconfig, monkeypatch):
    """Like `pytester.runpytest_subprocess`, but started by `warm_python`. Its tests can import from `tests`."""
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath), prepend=os.pathsep)

    def run(*flags):
        done = warm_python("-m", "pytest", f"--basetemp={pytester.path / 'temporary'}", *flags, cwd=pytester.path)
        print(done.stdout, done.stderr)
        return pytest.RunResult(done.returncode, done.stdout.splitlines(), done.stderr.splitlines(), duration=0)

    return run


@pytest.fixture
def project(pytester):
    """A user's project with `[tool.harness]`. Its pytest runs in this process."""
    pytester.makepyprojecttoml("[tool.harness]\n[tool.pytest.ini_options]\n")
    return pytester
