"""Sequences of valid calls, from Hypothesis's stateful testing.

Hypothesis draws only which tool goes next and a number for its arguments. Nothing that it draws depends on an answer,
so random ids and clocks cannot upset its shrinking.
"""

import random
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import Flaky
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from harness.base.jsonvalues import JsonObject, leaves_of
from harness.checks.rules.fuzzing.rules import AnswerChecker, bug_finding
from harness.checks.rules.fuzzing.sequences import broken_invariant
from harness.fuzzing.calls.backend import ToolBackend
from harness.fuzzing.calls.call import SentCall, ToolCall
from harness.fuzzing.calls.known_values import ValuePool, values_in_arguments
from harness.fuzzing.findings.observed import ObservedFinding
from harness.fuzzing.findings.reproduction import Reproducer
from harness.fuzzing.findings.watching import Watch
from harness.fuzzing.inputs.examples import as_text, valid_example
from harness.fuzzing.inputs.sampling import seeded_settings, without_harvested_constants
from harness.fuzzing.lookups.attempts import values_in_call
from harness.fuzzing.sequences.planned import planned_sequences
from harness.fuzzing.sequences.steps import SequenceStep, StepMaker
from harness.fuzzing.targets.target import Target

STEPS = 20
"""In one sequence."""
_MAX_FINDINGS = 20
_MAX_SHRINKS = 60
_TRIES_FOR_A_SHORTER_ONE = 150
_MAX_READS = 8


class _Found(Exception):
    """Makes Hypothesis shrink."""


class _ShrunkEnough(BaseException):
    """It is no Exception, so that Hypothesis lets it through."""


class Sequences:
    def __init__(self, makers: Sequence[StepMaker], target: Target, backend: ToolBackend) -> None:
        self.makers = list(makers)
        self.target = target
        self.backend = backend
        self.known: set[Hashable] = set()
        """The keys of the bugs that need not be found again."""
        self.counts = {"played": 0, "calls": 0, "past_lookup": 0}
        self.unchecked = 0
        """How many sequences began with a broken invariant."""

    def find(self, count: int, seed: int, known: Iterable[ObservedFinding]) -> Iterator[ObservedFinding]:
        self.known.update(map(_key, known))
        for found in islice(chain(self._planned(), self._at_random(count, seed)), _MAX_FINDINGS):
            self.known.add(_key(found))
            if found.call and found.call.answer.hung_or_died:  # each costs a timeout or a restart
                self.makers = [maker for maker in self.makers if maker.tool.name != found.call.name]
            yield found

    def shortened(self, found: ObservedFinding, reproducer: Reproducer) -> ObservedFinding:
        """Goes on where Hypothesis has stopped, which may leave a call that sets up another."""
        while self._can_shrink(found) and not self.unchecked and (repeated := reproducer.reproduce(found)):
            found = replace(found, steps=repeated.calls[:-1])
            if not (shorter := self._shorter(found, [call.name for call in repeated.calls])):
                break
            found = shorter
        return found

    def notes(self, *, has_state: bool) -> list[str]:
        """What could not be checked."""
        notes = []
        if not self.backend.can_restart:
            notes.append("each began where the last had ended; give --reset for a fresh start")
        if self.unchecked:
            notes.append(f"{self.unchecked:,} began with a broken invariant, so none was checked in them")
        if not has_state and not any(maker.tool.reads_only and maker.tool.working for maker in self.makers):
            notes.append("the state was not read, since no tool is known to only read it; give --state")
        return notes

    def _planned(self) -> Iterator[ObservedFinding]:
        for steps in planned_sequences(self.makers):
            if all(step.maker in self.makers for step in steps):
                sequence = _Sequence(self, wanted=None)
                for step in steps:
                    sequence.play(step)
                if sequence.found:
                    yield sequence.found

    def _at_random(self, count: int, seed: int) -> Iterator[ObservedFinding]:
        """Each bug starts a new round, since Hypothesis stops at the first."""
        while count and self.makers and not self.backend.is_lost:
            found = self._round(count, f"{seed} {len(self.known)}")
            if found is None:
                return
            yield found

    def _shorter(self, found: ObservedFinding, names: list[str]) -> ObservedFinding | None:
        """The same bug with one call fewer than `names`, which may take other values: one big refund for two small."""
        makers = {maker.tool.name: maker for maker in self.makers}
        chance = random.Random(0)
        if len(names) < 2 or not set(names) <= set(makers) or not any(makers[name].can_vary for name in names):
            return None
        for _ in range(_TRIES_FOR_A_SHORTER_ONE):
            left_out = chance.randrange(len(names) - 1)
            sequence = _Sequence(self, wanted=_key(found), sets_up=False)
            for name in names[:left_out] + names[left_out + 1 :]:
                again = sequence.sent and sequence.sent[-1].name == name and chance.random() < 0.3
                sequence.play(SequenceStep(None if again else makers[name], chance.getrandbits(32)))
            if sequence.found and len(sequence.found.steps) + 1 < len(names):
                return sequence.found
        return None

    def _round(self, count: int, seed: str) -> ObservedFinding | None:
        best: ObservedFinding | None = None
        shrinks = 0
        tools_random = random.getstate()
        sequences = self

        class Machine(RuleBasedStateMachine):
            def __init__(self) -> None:
                nonlocal shrinks
                super().__init__()
                if best:
                    shrinks += 1
                if shrinks > _MAX_SHRINKS or (best and not sequences._can_shrink(best)):
                    raise _ShrunkEnough
                random.setstate(tools_random)  # Hypothesis seeds it, which would repeat the tools' random ids
                self.sequence = _Sequence(sequences, wanted=best and _key(best))

            def teardown(self) -> None:
                nonlocal tools_random
                tools_random = random.getstate()

            def step(self, maker: StepMaker | None, choice: int) -> None:
                nonlocal best
                self.sequence.play(SequenceStep(maker, choice))
                if found := self.sequence.found:
                    if best is None or len(found.steps) <= len(best.steps):
                        best = found
                    raise _Found

        rules = {f"step_{index:04}": _rule(index, maker) for index, maker in enumerate([*self.makers, None])}
        machine = hypothesis.seed(seed)(type("Machine", (Machine,), rules))
        phases = [hypothesis.Phase.generate, hypothesis.Phase.shrink]
        settings = seeded_settings(count, phases=phases, stateful_step_count=STEPS, report_multiple_bugs=False)
        with without_harvested_constants(), suppress(_Found, _ShrunkEnough, Flaky):
            run_state_machine_as_test(machine, settings=settings)
        random.setstate(tools_random)
        return best

    def _can_shrink(self, found: ObservedFinding) -> bool:
        return self.backend.can_restart and not (found.call and found.call.answer.hung_or_died)


def _rule(index: int, maker: StepMaker | None) -> Any:
    def step(machine: Any, choice: int) -> None:
        machine.step(maker, choice)

    step.__name__ = f"step_{index:04}"
    return rule(choice=st.integers(0, 2**24 - 1))(step)


def _key(found: ObservedFinding) -> Hashable:
    """With the severity, so that a warning does not hide an error about the same bug."""
    return found.key, found.finding.severity


class _Sequence:
    """One sequence as it is played. It ends at the bug that is `wanted`, or else at any new one."""

    def __init__(self, run: Sequences, wanted: Hashable, *, sets_up: bool = True) -> None:
        self._run = run
        self._backend = run.backend
        self._wanted = wanted
        self._sets_up = sets_up
        self._learnt = ValuePool()
        self._numbers: list[float] = []
        self._whole_amount: float = 0
        self._makers = {maker.tool.name: maker for maker in run.makers}
        self._is_over = False
        self.sent: list[SentCall] = []
        self.found: ObservedFinding | None = None
        self._backend.restart()
        self._checks_invariants = self._backend.broken_invariant() is None
        if not wanted:  # a sequence that only shrinks a bug is not counted
            run.counts["played"] += 1
            if not self._checks_invariants:
                run.unchecked += 1

    def play(self, step: SequenceStep) -> None:
        chance = random.Random(f"{step.choice} {step.maker and step.maker.tool.name}")
        if step.maker is None:
            if self.sent:
                self._send(ToolCall(self.sent[-1].name, self.sent[-1].text), is_watched=True)
            return
        maker, tool = step.maker, step.maker.tool
        starts_anew = step.choice and chance.random() < 0.1
        if self._sets_up and tool.working and (maker.lacks_an_id(self._learnt) or starts_anew):
            for earlier in tool.working.setup:
                self._send(earlier, is_watched=False)
        if step.choice:
            arguments = maker.varied(self._learnt, self._numbers, chance)
        else:
            arguments = maker.planned(step, self._learnt, self._whole_amount)
        if not self._run.target.can_send(tool.name, valid_example(arguments)):
            return
        call = ToolCall(tool.name, as_text(arguments))
        self._send(call, is_watched=not step.choice or chance.random() < 0.6)
        if tool.is_idempotent and not tool.reads_only and (not step.choice or chance.random() < 0.5):
            self._send(call, is_watched=True)

    def _send(self, call: ToolCall, *, is_watched: bool) -> None:
        if self._is_over or call.name not in self._makers:
            return
        tool = self._makers[call.name].tool
        watch = Watch(tool, self._backend, self._reads_for(call)) if is_watched and not tool.reads_only else None
        sent = self._backend.send(call)
        broken = self._broken_invariant(sent)
        found = self._crash_in(sent) or broken
        if watch and not found:
            found = watch.fault_in(sent, self.sent[-1] if self.sent else None)
        if found:
            is_wanted = _key(found) == self._wanted if self._wanted else _key(found) not in self._run.known
            if is_wanted and not self._backend.is_lost:
                self.found = replace(found, steps=list(self.sent))
            self._is_over = is_wanted or broken is not None or sent.answer.hung_or_died
        self._note(sent, is_carried_out=tool.carries_out(sent))

    def _note(self, sent: SentCall, *, is_carried_out: bool) -> None:
        self.sent.append(sent)
        if not self._wanted:
            self._run.counts["calls"] += 1
            self._run.counts["past_lookup"] += is_carried_out
        if is_carried_out:
            values = values_in_call(sent)
            self._learnt.add(values)
            numbers = [each for each in values if type(each.value) in (int, float) and 0 < each.value < 10**7]
            self._numbers = [*(_plain_number(each.value) for each in numbers), *self._numbers][:20]
            amounts = [_plain_number(each.value) for each in numbers if not each.name.is_id]
            self._whole_amount = max([self._whole_amount, *amounts])

    def _crash_in(self, sent: SentCall) -> ObservedFinding | None:
        tool = self._makers[sent.name].tool
        bug = AnswerChecker(tool.space.parameter_names).check_valid(sent.answer, has_sandbox_value=True)
        return bug and ObservedFinding(bug_finding(bug, sent.name, valid_example(sent.arguments), sent.answer, 0), sent)

    def _broken_invariant(self, sent: SentCall) -> ObservedFinding | None:
        broken = self._backend.broken_invariant() if self._checks_invariants else None
        return broken and ObservedFinding(broken_invariant(sent.name, *broken), sent)

    def _reads_for(self, call: ToolCall) -> list[ToolCall]:
        """The things that the call names come first."""
        learnt = self._learnt.with_also(values_in_arguments(call.name, call.arguments))
        readers = [maker for maker in self._run.makers if maker.tool.reads_only and maker.tool.working]
        reads = [(maker.tool, arguments) for maker in readers for arguments in maker.reads(learnt)]
        reads.sort(key=lambda read: _remoteness(read[1], call.arguments))
        sendable = (read for read in reads if self._run.target.can_send(read[0].name, valid_example(read[1])))
        return [ToolCall(tool.name, as_text(arguments)) for tool, arguments in sendable][:_MAX_READS]


def _plain_number(number: float) -> float:
    return int(number) if number == int(number) else number


def _remoteness(read: JsonObject, call: JsonObject) -> int:
    """0 for a read of something that the call names, 1 for a read without arguments, and 2 for any other."""
    shared = {str(value) for _, value in leaves_of(read)} & {str(value) for _, value in leaves_of(call)}
    if shared:
        return 0
    return 2 if read else 1
