"""Run one side once, in its own environment: `python sides MODULE:NAME SIZE MODE [ARGUMENT...]`. Writes reading.json.

A side is a function of a size and a meter. It sets up, does its work inside `with meter():`, and then asserts that the
answers are right. It may return parts of its reading, such as `units` where its units of work are not its size. Each
side imports its own library late, so that the sides of a pair can stand in one file.
"""

import gc
import json
import re
import resource
import signal
import sys
import time
import tracemalloc
from collections import Counter
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from traceback import walk_stack

WARM_UP_SIZE = 2
SMALLEST_SHARE = 0.01
_SHOWN = re.compile(r"site-packages/(harness|vcr|openai/resources)/")
reading = {}


def _cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@contextmanager
def timed():
    gc.collect()
    cpu, wall = _cpu_seconds(), time.perf_counter()
    yield
    reading.update(cpu_seconds=_cpu_seconds() - cpu, wall_seconds=time.perf_counter() - wall)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    reading["resident_bytes"] = peak if sys.platform == "darwin" else peak * 1024


@contextmanager
def traced():
    tracemalloc.start()
    yield
    reading["traced_bytes"] = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


@contextmanager
def profiled():
    """By sampling, since a tracing profiler makes small functions look dear. A share includes the callees."""
    shares = Counter()
    started = last = time.process_time()

    def sample(signal_number, top):
        nonlocal last
        spent, last = time.process_time() - last, time.process_time()
        shares.update(dict.fromkeys([frame.f_code for frame, _ in walk_stack(top)], spent))

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.002, 0.002)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    reading["profile"] = [
        f"{spent / (last - started):6.1%} {code.co_filename.rpartition('site-packages/')[2]}:{code.co_qualname}"
        for code, spent in shares.most_common()
        if spent >= SMALLEST_SHARE * (last - started) and _SHOWN.search(code.co_filename) and "<" not in code.co_name
    ]


def main(name, size, mode, *arguments):
    module, _, attribute = name.partition(":")
    function = getattr(import_module(module), attribute)
    if mode == "prepare":
        function(WARM_UP_SIZE)
        function(int(size))
        return
    function(WARM_UP_SIZE, nullcontext, *arguments)  # so that no side's figure holds its imports
    gc.collect()
    gc.freeze()  # nor a pass of the collector over them, which takes longer than some of the work
    own = function(int(size), {"time": timed, "memory": traced, "profile": profiled}[mode], *arguments)
    Path("reading.json").write_text(json.dumps({"units": int(size), **reading, **(own or {})}))


main(*sys.argv[1:])
