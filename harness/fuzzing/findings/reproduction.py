"""Try a finding again from the start, and find the fewest earlier calls that it needs."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.base.jsonvalues import leaves_of
from harness.checks.findings import Finding
from harness.checks.rules.fuzzing.outcomes import is_carried_out
from harness.fuzzing.calls.backend import RestartedServer, ToolBackend
from harness.fuzzing.calls.call import SentCall
from harness.fuzzing.calls.fuzzed_tool import FuzzedTool
from harness.fuzzing.calls.shortest import MAX_TRIES, shortest
from harness.fuzzing.findings.observed import ObservedFinding
from harness.fuzzing.findings.replay import replay
from harness.fuzzing.sandbox import Sandbox
from harness.fuzzing.targets.target import Target

ABOUT_THE_STATE = ("refusal-changed-state", "not-idempotent")
_SLOW_TRIES = 12
"""Where each costs a timeout, or the start of a server."""
_MAX_RELATED = 8


@dataclass(frozen=True)
class Reproduction:
    calls: list[SentCall]
    """The last is the one at fault."""
    finding: Finding
    """What repeating them gave."""


class Reproducer:
    def __init__(self, tools: dict[str, FuzzedTool], target: Target, sandbox: Sandbox, live: ToolBackend) -> None:
        self._tools = tools
        self._target = target
        self._sandbox = sandbox
        self._live = live
        self.like_new: ToolBackend | None = None
        """The tools as a pasted test would find them, in a process of its own."""

    def reproduce(self, seen: ObservedFinding) -> Reproduction | None:
        """The user's reset is the quicker way back, so with one the new process only has to confirm the result."""
        call, like_new = seen.call, self.like_new
        if call is None:
            return None
        if like_new is None:
            return self._on(self._live, seen, call)
        like_new.expects_a_hang = call.answer.kind == "hung"
        if not self._live.can_restart:
            return self._on(like_new, seen, call) or self._on(self._live, seen, call)
        found = self._on(self._live, seen, call)
        if found and self._repeat(seen, call, like_new, found.calls[:-1]):
            return found
        return self._on(like_new, seen, call) or found

    def _on(self, backend: ToolBackend, seen: ObservedFinding, call: SentCall) -> Reproduction | None:
        if seen.finding.rule == "invariant-broken":
            backend.restart()
            if backend.broken_invariant():  # it stays broken, so that any calls would seem to be enough
                return Reproduction([*seen.steps, call], seen.finding)
        for earlier in self._beginnings(seen, call, backend):
            if not backend.is_lost and (finding := self._repeat(seen, call, backend, earlier)):
                return self._shortened(seen, backend, Reproduction([*earlier, call], finding))
        return None

    def _beginnings(self, seen: ObservedFinding, call: SentCall, backend: ToolBackend) -> Iterator[list[SentCall]]:
        """What may have to come before the call, the least first.

        Where the tools cannot go back to their start, the call may fail alone only because of what the run has left
        behind. So there the calls that dealt with the same things are kept.
        """
        history = call.earlier()
        related = list(seen.steps) or self._related(call, history)
        beginnings = [[], related] if backend.can_restart else [related, []]
        if backend.can_restart:
            harmless = [sent for sent in history if not sent.answer.hung_or_died]
            beginnings += [[sent for sent in harmless if sent.answer.kind not in ("invalid", "failed")], harmless]
        for index, beginning in enumerate(beginnings):
            if beginning not in beginnings[:index]:
                yield beginning

    def _related(self, call: SentCall, history: list[SentCall]) -> list[SentCall]:
        """The calls that gave its ids, and the first of each tool that may have changed what those name."""
        needed: set[object] = set()
        waiting = [call]
        while waiting:
            sources = {link.source for link in waiting.pop().links} - needed
            needed |= sources
            waiting += [source for source in sources if isinstance(source, SentCall)]
        ids = set(map(str, self._tools[call.name].ids.values())) | {str(link.value) for link in call.links}
        ids &= {str(value) for _, value in leaves_of(call.arguments)}
        first_of_each: dict[str, SentCall] = {}
        for sent in history:
            is_change = not self._tools[sent.name].reads_only and is_carried_out(sent.answer)
            if is_change and ids & {str(value) for _, value in leaves_of(sent.arguments)}:
                first_of_each.setdefault(sent.name, sent)
        needed |= set(list(first_of_each.values())[-_MAX_RELATED:])
        return [sent for sent in history if sent in needed]

    def _shortened(self, seen: ObservedFinding, backend: ToolBackend, whole: Reproduction) -> Reproduction:
        *earlier, call = whole.calls
        makers = {link.source for link in call.links if not self._tools[link.source.name].reads_only}
        if not (earlier and (backend.can_restart or makers & set(earlier))):
            return whole
        best = whole

        def is_enough(fewer: list[SentCall]) -> bool:
            nonlocal best
            sources = {link.source for each in (*fewer, call) for link in each.links} & set(earlier)
            if not (backend.can_restart or sources <= set(fewer)):  # it would work on what is left from the run
                return False
            if finding := self._repeat(seen, call, backend, fewer):
                best = Reproduction([*fewer, call], finding)
            return finding is not None

        is_slow = isinstance(backend, RestartedServer) or call.answer.hung_or_died
        shortest(earlier, is_enough, _SLOW_TRIES if is_slow else MAX_TRIES)
        return best

    def _repeat(
        self, seen: ObservedFinding, call: SentCall, backend: ToolBackend, earlier: list[SentCall]
    ) -> Finding | None:
        rule = seen.finding.rule
        _, faults = replay(
            self._tools[call.name],
            self._target,
            backend,
            self._sandbox,
            [*earlier, call],
            reads=seen.reads if rule in ABOUT_THE_STATE else None,
            checks_invariants=rule == "invariant-broken",
        )
        for fault in faults:
            # Without the run's many results to compare with, a bare one is only unclear, which the test makes an error.
            is_bare_result = rule == "accepted-bad-call" and fault.finding.rule == "unclear-refusal"
            if fault.key == seen.key or is_bare_result:
                return fault.finding
        return None
