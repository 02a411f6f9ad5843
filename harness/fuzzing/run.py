"""One fuzz run over the tools of a target."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from harness.base.errors import UsageError
from harness.base.patterns import PatternTimeout
from harness.base.schemas import BadSchema
from harness.base.text import printable, unknown
from harness.checks.registry import check_rule_names
from harness.checks.rules.fuzzing.rules import unusable_schema_finding, unusable_tool_finding, with_inherited_grades
from harness.checks.verdict import graded
from harness.fuzzing.calls.backend import Hooks, LiveBackend, RestartedServer, ToolBackend
from harness.fuzzing.calls.call import ToolCall
from harness.fuzzing.calls.fuzzed_tool import FuzzedTool
from harness.fuzzing.calls.process_copy import ProcessCopy
from harness.fuzzing.findings.observed import ObservedFinding
from harness.fuzzing.findings.regression import TargetCode
from harness.fuzzing.findings.replay import replay
from harness.fuzzing.findings.reporting import Reporter
from harness.fuzzing.findings.reproduction import Reproducer
from harness.fuzzing.inputs.sampling import check_hypothesis
from harness.fuzzing.inputs.space import InputSpace, NoSafeValue
from harness.fuzzing.lookups.known_calls import read_known_calls
from harness.fuzzing.lookups.renewal import RenewingSender, backend_for_sequences
from harness.fuzzing.lookups.search import Lookups
from harness.fuzzing.results import Coverage, FuzzRun
from harness.fuzzing.sandbox import Sandbox
from harness.fuzzing.sequences.steps import StepMaker
from harness.fuzzing.targets.roles import ends_something, is_idempotent, reads_only, side_effects_of
from harness.fuzzing.targets.target import DEFAULT_TIMEOUT, Target
from harness.fuzzing.tool_fuzzer import NotFuzzed, ToolFuzzer
from harness.settings import Settings

_NO_ARGUMENTS = {"type": "object", "properties": {}}
_CANNOT_BE_SENT = "the transport cannot carry these arguments"


@dataclass(frozen=True, kw_only=True)
class FuzzPlan:
    seed: int
    examples: int
    only: Sequence[str]
    allow_side_effects: bool
    timeout: float | None = None
    known_calls: Any = None
    sequences: bool = False
    hooks: Hooks = field(default_factory=Hooks)
    calls: Sequence[ToolCall] = ()
    """If given, the only calls to send."""
    reads: Sequence[ToolCall] | None = None
    """If given, the state is watched around the last of `calls`."""

    def __post_init__(self) -> None:
        if not isinstance(self.examples, int) or self.examples < 0:
            raise UsageError(f"examples must be a whole number from 0, not {self.examples!r}")
        if (self.hooks.invariants or self.hooks.state) and not (self.sequences or self.calls):
            raise UsageError("an invariant or a state is checked only in sequences: add --sequences, or sequences=True")


def run_fuzz(target: Target, plan: FuzzPlan, settings: Settings, code: TargetCode) -> FuzzRun:
    """`code` is how the regression tests of the findings get the target."""
    check_rule_names(settings)
    for name in (*plan.only, *(call.name for call in (*plan.calls, *(plan.reads or ())))):
        if name not in target.tools:
            raise UsageError(unknown("tool", name, target.tools))
    with Sandbox() as sandbox:
        run = _FuzzRunner(target, plan, with_inherited_grades(settings), sandbox, code)
        return run.replay() if plan.calls else run.fuzz()


class _FuzzRunner:
    def __init__(self, target: Target, plan: FuzzPlan, settings: Settings, sandbox: Sandbox, code: TargetCode) -> None:
        self._target = target
        self._plan = plan
        self._settings = settings
        self._sandbox = sandbox
        self._result = FuzzRun(plan.seed)
        self._reporter = Reporter(plan.seed, plan.hooks, sandbox, code)
        self._tools: dict[str, FuzzedTool] = {}
        self._seen: list[ObservedFinding] = []
        self._live = LiveBackend(target, plan.hooks)
        self._backends: list[ToolBackend] = [self._live]
        self._reproducer = Reproducer(self._tools, target, sandbox, self._live)

    def replay(self) -> FuzzRun:
        calls, reads = self._plan.calls, self._plan.reads
        for call in (*calls, *(reads or ())):
            if reason := self._reason_to_skip(call.name):
                self._result.skipped[call.name] = reason
            call.text = self._sandbox.unmasked(call.text)
        if not self._result.skipped:
            self._add_tool(calls[-1].name)
        for tool in self._tools.values():
            example = tool.space.labelled(calls[-1].text)
            if not self._target.can_send(tool.name, example):
                self._result.skipped[tool.name] = _CANNOT_BE_SENT
                break
            last, self._seen = replay(
                tool, self._target, self._live, self._sandbox, calls, reads=reads, checks_invariants=True
            )
            covered = self._result.coverage[tool.name] = Coverage(tool.name, past_lookup=int(tool.carries_out(last)))
            covered.examples[example.kind] = 1
            if last.answer.kind == "unreachable":
                self._seen = [ObservedFinding(unusable_tool_finding(tool.name, last.answer.summary))]
        for seen in self._graded():
            self._result.findings.append(self._reporter.replayed(seen))
        return self._result

    def fuzz(self) -> FuzzRun:
        check_hypothesis()  # before any tool has run
        plan = self._plan
        known = (
            [] if plan.known_calls is None else read_known_calls(plan.known_calls, self._target.tools, self._settings)
        )
        for name in dict.fromkeys(plan.only or self._target.tools):
            if reason := self._reason_to_skip(name):
                self._result.skipped[name] = reason
            else:
                self._add_tool(name)
        if self._tools:
            self._announce_undeclared_tools()
            self._keep_the_start()
            self._check_hooks()
            self._fuzz_tools(Lookups(list(self._tools.values()), known, self._target, self._backends))
        order = list(self._target.tools)
        self._result.coverage = dict(sorted(self._result.coverage.items(), key=lambda item: order.index(item[0])))
        self._seen.sort(key=lambda seen: order.index(seen.finding.tool or ""))
        for seen in self._graded():
            self._result.findings.append(self._reporter.reported(seen, self._reproducer.reproduce(seen)))
        return self._result

    def _graded(self) -> Iterator[ObservedFinding]:
        for seen in self._seen:
            for found in graded([seen.finding], self._settings):
                yield replace(seen, finding=found)

    def _reason_to_skip(self, name: str) -> str | None:
        effects = side_effects_of(name, self._target, self._settings)
        if effects and not self._plan.allow_side_effects:
            return f"{effects} (opt in with --allow-side-effects or allow_side_effects=True)"
        return self._target.unsupported.get(name)

    def _add_tool(self, name: str) -> None:
        schema = self._target.tools[name].parameters
        try:
            space = InputSpace(_NO_ARGUMENTS if schema is None else schema, self._sandbox)
        except NoSafeValue as reason:
            self._result.skipped[name] = str(reason)
        except (BadSchema, PatternTimeout) as reason:
            self._seen.append(ObservedFinding(unusable_schema_finding(name, str(reason))))
        else:
            self._tools[name] = FuzzedTool(
                name,
                space,
                self._target.contract_for(name),
                reads_only=reads_only(name, self._target, self._settings),
                is_idempotent=is_idempotent(name, self._target, self._settings),
            )

    def _announce_undeclared_tools(self) -> None:
        undeclared = [name for name in self._tools if name in self._target.undeclared]
        if names := [name for name in undeclared if not side_effects_of(name, self._target, self._settings)]:
            notice = f"about to run these tools, which do not say whether they have side effects: {', '.join(names)}"
            print(f"harness fuzz: {printable(notice)}", file=sys.stderr, flush=True)

    def _keep_the_start(self) -> None:
        """In a copy of the process for Python tools, and by starting a server again."""
        plan, target = self._plan, self._target
        if target.restart:
            self._reproducer.like_new = RestartedServer(target, plan.hooks, may_have_changed=plan.allow_side_effects)
        elif target.writes_receipts and hasattr(os, "fork"):
            copy = self._sandbox.enter_context(closing(ProcessCopy(self._live, plan.timeout or DEFAULT_TIMEOUT)))
            self._reproducer.like_new = copy
            if not self._live.can_restart:
                self._backends.append(copy)

    def _check_hooks(self) -> None:
        self._live.restart()
        self._live.state()
        if broken := self._live.broken_invariant():
            raise UsageError(f"the invariant {broken[0]} does not hold before any call: {broken[1]}")

    def _fuzz_tools(self, lookups: Lookups) -> None:
        """Tools that cancel or delete go last, since they may leave the others nothing to work on."""
        tools = sorted(self._tools.values(), key=lambda tool: (ends_something(tool.name), not tool.reads_only))
        lookups.search([tool for tool in tools if self._plan.sequences or not ends_something(tool.name)])
        backend = backend_for_sequences(tools, self._backends) if self._plan.sequences else None
        in_sequences = []
        if backend and not backend.can_restart:  # the single calls might break an invariant for good
            in_sequences = self._fuzz_sequences(backend, lookups)
        ready = [tool for tool in tools if tool.is_ready]
        fuzzers = {tool: self._fuzz_tool(tool) for tool in ready}
        others = [tool for tool in tools if tool not in ready]
        lookups.search(others)
        fuzzers |= {tool: self._fuzz_tool(tool) for tool in others}
        for tool, fuzzer in fuzzers.items():
            if len(tools) > 1 and not self._live.can_restart:
                with suppress(NotFuzzed):
                    fuzzer.try_again(self._live)
            self._seen += fuzzer.findings()
            if (coverage := fuzzer.coverage()).examples.total():
                self._result.coverage[tool.name] = coverage
        if backend and backend.can_restart:
            in_sequences = self._fuzz_sequences(backend, lookups)
        in_single_calls = {seen.key for seen in self._seen}
        self._seen += [seen for seen in in_sequences if seen.key not in in_single_calls]

    def _fuzz_tool(self, tool: FuzzedTool) -> ToolFuzzer:
        fuzzer = ToolFuzzer(tool, self._target, RenewingSender(tool, self._backends).send)
        try:
            fuzzer.run(self._plan.examples, f"{self._plan.seed} {tool.name}")
            fuzzer.probe_allow_lists(self._sandbox)
            fuzzer.check_informative()
            fuzzer.shrink()
        except NotFuzzed as reason:
            self._seen.append(ObservedFinding(unusable_tool_finding(tool.name, str(reason))))
        except PatternTimeout as reason:
            self._seen.append(ObservedFinding(unusable_schema_finding(tool.name, str(reason))))
        return fuzzer

    def _fuzz_sequences(self, backend: ToolBackend, lookups: Lookups) -> list[ObservedFinding]:
        from harness.fuzzing.sequences.playing import Sequences  # Hypothesis's stateful part is slow to import

        unusable = {seen.finding.tool for seen in self._seen if seen.finding.rule in ("not-fuzzed", "tool-hung")}
        makers = [StepMaker(tool, lookups.pool()) for tool in self._tools.values() if tool.name not in unusable]
        sequences = Sequences(makers, self._target, backend)
        found = {}
        for seen in sequences.find(self._plan.examples, self._plan.seed, known=self._seen):
            if seen.key not in found or seen.finding.severity == "error":
                found[seen.key] = sequences.shortened(seen, self._reproducer)
        if backend.is_lost:
            return self._fuzz_sequences(self._live, lookups)
        self._result.sequences = sequences.counts
        self._result._notes = sequences.notes(has_state=self._plan.hooks.state is not None)
        return list(found.values())
