"""Keep an Assembly in step with exchanges and runs that are still coming in."""

import threading
from collections.abc import Sequence

from harness.trace.assembly import Assembly
from harness.trace.executions import Executions, RunMatcher
from harness.trace.linking import LinkedExchange
from harness.trace.messages import Exchange, was_sent


class Assembler:
    """Takes each exchange and run once. The result never depends on when it was read.

    Where later events show an earlier step to be wrong, as when replies arrive out of order, it starts again.
    """

    def __init__(self, exchanges: Sequence[Exchange], executions: Executions) -> None:
        self.exchanges, self.executions = exchanges, executions
        self._lock = threading.Lock()
        self._runs: RunMatcher | None
        self._unfinished: bool
        self._complete_at: int | None = None
        """How many exchanges there were when last all of them had been taken whole."""
        self._start_again()

    def __reduce__(self) -> tuple[type["Assembler"], tuple[Sequence[Exchange], Executions]]:
        """A copy or a pickle holds the input alone, and assembles it afresh."""
        return Assembler, (self.exchanges, self.executions)

    def catch_up(self) -> Assembly:
        if self._complete_at == len(self.exchanges) and not (self.executions.runs or self._runs):
            return self._assembly
        with self._lock:
            self._update()
            return self._assembly

    def _update(self) -> None:
        self._complete_at = None
        if self._unfinished or any(exchange.reply for exchange in self._overtaken):
            self._start_again()
        self._unfinished = True  # stays so if a time limit interrupts this thread
        runs = len(self.executions.runs)  # counted first, so that the call behind each of them is known
        self._take_exchanges()
        if self._runs and self._runs.is_outdated():
            self._runs.undo()
            self._runs = None
        if runs:
            self._runs = self._runs or RunMatcher(self.exchanges, self.executions.runs)
            self._runs.take(self._assembly.steps, runs)
        self._unfinished = False
        if not (self._waiting or self._overtaken):
            self._complete_at = self._taken

    def _start_again(self) -> None:
        self._assembly = Assembly()
        self._taken = 0
        self._waiting: LinkedExchange | None = None
        """The last request, while it has no reply."""
        self._overtaken: list[Exchange] = []
        """Those that still had no reply when the next request came."""
        self._runs = None
        self._unfinished = False

    def _take_exchanges(self) -> None:
        while True:
            has_next = self._taken < len(self.exchanges)
            if waiting := self._waiting:
                if waiting.exchange.reply is None:
                    if not has_next:
                        return
                    self._overtaken.append(waiting.exchange)
                self._assembly.take_reply(waiting)
                self._waiting = None
            if not has_next:
                return
            exchange = self.exchanges[self._taken]
            self._taken += 1
            if len(self.exchanges) == 1 and not was_sent(exchange):
                self._assembly.take_transcript(exchange.request)
            else:
                self._waiting = self._assembly.take_request(self._taken, exchange)
