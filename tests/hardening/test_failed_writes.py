"""A disk that fills up, or a kill, in the middle of a write leaves every earlier file as it was."""

import signal
from pathlib import Path

import pytest

from tests.hardening.files import SCORE, Reader, lay_out

# Past the size limit a write fails, as on a full disk. With the signal's default action, the process dies there.
LIMITED = """
import resource, signal, sys
from harness.cli.main import main

sys.dont_write_bytecode = True
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[1]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
sys.exit(main(sys.argv[2:]))
"""
WRITERS = {
    "recording": "exec --cassette kept/tape.yaml --record all --upstream URL -- AGENT",
    "scoring": f"{SCORE} --out kept",
    "report": "check log.jsonl --html kept/report.html --report-json kept/report.json",
}


def kept():
    return {path.name: path.read_bytes() for path in Path("kept").iterdir()}


@pytest.mark.parametrize("command", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("action", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "kill"])
def test_earlier_files_stay_whole(cli, provider, tmp_path, warm_python, command, action):
    lay_out(tmp_path)
    words = Reader("", "", command).words(provider.url)
    assert cli(*words).returncode == 0
    before = kept()

    done = warm_python("-c", LIMITED, action, *words)

    if action == "SIG_DFL":
        assert done.returncode == -signal.SIGXFSZ and before.items() < kept().items()
    else:
        assert (done.returncode, kept()) == (3, before)
        assert "kept/" in done.stderr and "could not be written" in done.stderr and "Traceback" not in done.stderr
