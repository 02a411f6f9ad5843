"""Watch the state around one call: a refusal must leave it alone, and so must the repeat of an idempotent call."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.base.jsonvalues import Difference, Json, KeyPath
from harness.checks.findings import Finding
from harness.checks.rules.fuzzing.changes import differences, is_bookkeeping, piles_up, ticks
from harness.checks.rules.fuzzing.outcomes import is_plain_refusal, payload_of
from harness.checks.rules.fuzzing.sequences import changed_by_refusal, changed_by_repeat
from harness.fuzzing.calls.backend import ToolBackend
from harness.fuzzing.calls.call import SentCall, ToolCall
from harness.fuzzing.calls.fuzzed_tool import FuzzedTool
from harness.fuzzing.calls.known_values import name_at
from harness.fuzzing.findings.observed import ObservedFinding
from harness.fuzzing.inputs.examples import as_text
from harness.fuzzing.inputs.rebasing import first_items

_FURTHER_READINGS = 6
"""Enough to see that a value is random."""


class _Reading(NamedTuple):
    value: Json
    call: SentCall | None
    """None for what the user's `state` function gave."""


class _StateChange(NamedTuple):
    difference: Difference
    """Its path starts with the name of the tool that read it, or with "state"."""
    read: SentCall | None
    is_sure: bool = True


class Watch:
    """Made just before the call. `reads` are calls of tools that only read."""

    def __init__(self, tool: FuzzedTool, backend: ToolBackend, reads: Sequence[ToolCall]) -> None:
        self._tool = tool
        self._backend = backend
        self._reads = reads
        self._before = self._read()

    def fault_in(self, sent: SentCall, previous: SentCall | None) -> ObservedFinding | None:
        tool, answer = self._tool, sent.answer
        if tool.reads_only:
            return None
        is_plain = is_plain_refusal(tool.name, answer, tool.contract) or tool.is_miss(answer, sent.arguments)
        if is_plain or (answer.kind == "complaint" and isinstance(payload_of(answer), str)):
            if change := self._real_change(sent):
                finding = changed_by_refusal(tool.name, answer, change.difference, is_plain and change.is_sure)
                return _observed(finding, sent, change.read)
        elif self._is_repeat(sent, previous):
            if change := self._real_change(sent):
                finding = changed_by_repeat(tool.name, change.difference, is_sure=change.is_sure)
                return _observed(finding, sent, change.read)
            return self._fault_in_results(sent)
        return None

    def _is_repeat(self, sent: SentCall, previous: SentCall | None) -> bool:
        if not (self._tool.is_idempotent and previous and (previous.name, previous.text) == (sent.name, sent.text)):
            return False
        return self._tool.carries_out(previous) and sent.answer.kind in ("success", "unmarked", "complaint")

    def _real_change(self, sent: SentCall) -> _StateChange | None:
        """Not what also changes when nothing is called, nor what counts the calls that find nothing."""
        after = self._read()
        changes = [each for each in _changes(self._before, after) if not is_bookkeeping(each.difference, sent.name)]
        if not changes:
            return None
        later = [self._read() for _ in range(_FURTHER_READINGS)]
        noise = [each.difference.path for reading in later for each in _changes(after, reading)]
        unknown = self._tool.with_unknown_ids(sent.arguments)
        may_be_logs: list[KeyPath] = []
        grows = any(ticks(each.difference) or piles_up(each.difference, sent.arguments) for each in changes)
        if unknown != sent.arguments and grows:
            control = self._backend.send(ToolCall(sent.name, as_text(unknown)))
            if not self._tool.carries_out(control):
                by_control = [each.difference for each in _changes(later[-1], self._read())]
                noise += [each.path for each in by_control if ticks(each)]
                may_be_logs = [each.path for each in by_control if piles_up(each, unknown)]
        real = [each for each in changes if not _is_among(each.difference.path, noise)]
        sure = (each for each in real if not _is_among(each.difference.path, may_be_logs))
        return next(sure, real[0]._replace(is_sure=False) if real else None)

    def _fault_in_results(self, second: SentCall) -> ObservedFinding | None:
        """Compares two repeats, since a first call may rightly answer "created" and the next "exists"."""
        third = self._backend.send(ToolCall(second.name, second.text))
        if not third.answer.may_be_result:
            return None
        found = differences(payload_of(second.answer), payload_of(third.answer))
        changes = [change for change in found if not is_bookkeeping(change, second.name)]
        sure = [change for change in changes if self._is_sure(change)]
        if not changes:
            return None
        return ObservedFinding(changed_by_repeat(second.name, (sure or changes)[0], is_sure=bool(sure)), second)

    def _is_sure(self, change: Difference) -> bool:
        """Other text may be a mere turn of phrase, and a number that goes up by one a count of calls."""
        name = name_at(self._tool.name, change.path)
        if name.is_id:
            return name.words[-1] == "id"
        return not isinstance(change.actual, str) and not ticks(change)

    def _read(self) -> list[_Reading]:
        readings = [_Reading(self._backend.state(), None)]
        for sent in self._backend.play(self._reads):
            readings.append(_Reading(payload_of(sent.answer), sent))
        return readings


def _changes(before: list[_Reading], after: list[_Reading]) -> Iterator[_StateChange]:
    for old, new in zip(before, after, strict=True):
        for difference in differences(old.value, new.value, (old.call.name if old.call else "state",)):
            yield _StateChange(difference, old.call)


def _is_among(path: KeyPath, others: list[KeyPath]) -> bool:
    return any(first_items(path[: len(other)]) == first_items(other) for other in others)


def _observed(finding: Finding, sent: SentCall, read: SentCall | None) -> ObservedFinding:
    return ObservedFinding(finding, sent, reads=[read] if read else [])
