"""`harness gauntlet` on a plain loop on the openai SDK, from start to exit. The size is the number of trials."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

_JOBS = min(8, 2 * (os.cpu_count() or 1))
_STARTS = Path("starts")
_AGENT = """
import sys

import openai
import orders

with open("starts", "a") as starts:
    starts.write(".")
client = openai.OpenAI()
client.chat.completions
if prompt := sys.stdin.read():
    print(orders.ask(client, prompt, turns=10))
"""
_COMMAND = [sys.executable, "-c", _AGENT]
_ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(__file__).parent), "OPENAI_API_KEY": "unused"}


def played(size, meter):
    from harness.gauntlet.trials import TRIALS

    if meter is nullcontext:  # no warm-up, since the imports are part of a run
        return
    trials = [f"--trial={name}" for name in TRIALS][:size]
    harness = [Path(sys.executable).with_name("harness"), "gauntlet", "--tool=query_order", f"--jobs={_JOBS}", "--json"]
    _STARTS.write_text("")
    with meter():
        done = subprocess.run([*harness, *trials, "--", *_COMMAND], env=_ENVIRONMENT, capture_output=True)
    passed = {trial["name"]: trial["passed"] for trial in json.loads(done.stdout)["trials"]}
    known = {"plain-call": True, "parallel-calls": True, "empty-id": False, "unknown-tool": False, "rate-limit": True}
    assert all(passed[name] is known[name] for name in known.keys() & passed.keys()), passed


def only_started(size, meter):
    """As many starts as `played` made before it, as many at a time. With no prompt, the agent makes no request."""
    if meter is nullcontext:
        return

    def start(_):
        subprocess.run(_COMMAND, env=_ENVIRONMENT, stdin=subprocess.DEVNULL, check=True)

    starts = len(_STARTS.read_text())
    with meter(), ThreadPoolExecutor(_JOBS) as pool:
        list(pool.map(start, range(starts)))
