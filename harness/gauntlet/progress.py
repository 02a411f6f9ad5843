"""Show on standard error how far the trials have come: as a bar on a terminal, and as a line for each in a log."""

import sys
import threading
from contextlib import suppress

from harness.base.text import count
from harness.gauntlet.results import TrialResult
from harness.gauntlet.text import mark_of
from harness.gauntlet.trial import Trial

_BAR = "{n}/{total} |{bar:20}| {elapsed} {desc}"


class Progress:
    """Trials report to it from any thread. It counts only those for which the agent is started."""

    def __init__(self, *, is_shown: bool) -> None:
        is_shown = is_shown and sys.stderr is not None  # it is None when the program was started with it closed
        self._is_logged = is_shown and not sys.stderr.isatty()
        self._bar = None
        self._total = self._done = self._failed = 0
        self._running: list[str] = []
        self._lock = threading.Lock()
        if is_shown and not self._is_logged:
            from tqdm import tqdm

            self._bar = tqdm(desc="starting the agent", bar_format="{desc}", leave=False, dynamic_ncols=True)
        self._log("starting the agent")

    def expect(self, trials: int, jobs: int) -> None:
        self._total = trials
        self._log(f"{count(trials, 'trial')} to play, {jobs} at a time")
        if self._bar is not None and trials:
            self._bar.total, self._bar.bar_format = trials, _BAR

    def begin(self, trial: Trial) -> None:
        with self._lock:
            self._running.append(trial.name)
            self._draw()

    def end(self, trial: Trial, result: TrialResult | None) -> None:
        """With no result, the trial is to be played again."""
        with self._lock:
            self._running.remove(trial.name)
            if result is None:
                self._log(f"{trial.name} will be played again, since the agent fell silent or did not start")
            else:
                self._done += 1
                self._failed += result.passed is False
                self._log(f"{self._done}/{self._total} {trial.name}: {mark_of(result)}")
            self._draw()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _draw(self) -> None:
        if self._bar is not None:
            self._bar.n = self._done
            failures = [f"{self._failed} failed"] if self._failed else []
            self._bar.set_description_str("; ".join(filter(None, [*failures, ", ".join(self._running)])))

    def _log(self, line: str) -> None:
        if self._is_logged:
            with suppress(OSError):  # such as a full disk, or a reader like `head` that has seen enough
                print(f"harness gauntlet: {line}", file=sys.stderr, flush=True)
