"""Send given calls and judge the last one, as a regression test does."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from harness.checks.rules.fuzzing.evidence import Example, ToolAnswer
from harness.checks.rules.fuzzing.outcomes import is_carried_out, is_record
from harness.checks.rules.fuzzing.rules import AnswerChecker, ToolBug, bug_finding, escape_finding
from harness.checks.rules.fuzzing.sequences import broken_invariant
from harness.fuzzing.calls.backend import ToolBackend
from harness.fuzzing.calls.call import SentCall, ToolCall
from harness.fuzzing.calls.fuzzed_tool import FuzzedTool
from harness.fuzzing.findings.observed import ObservedFinding, receipt_faults
from harness.fuzzing.findings.watching import Watch
from harness.fuzzing.inputs.examples import as_text
from harness.fuzzing.lookups.attempts import made_safe
from harness.fuzzing.sandbox import Sandbox
from harness.fuzzing.targets.target import Target


def replay(
    tool: FuzzedTool,
    target: Target,
    backend: ToolBackend,
    sandbox: Sandbox,
    calls: Sequence[ToolCall],
    *,
    reads: Sequence[ToolCall] | None,
    checks_invariants: bool,
) -> tuple[SentCall, list[ObservedFinding]]:
    """The last call that was sent, and its faults. `tool` is that of the last call.

    With `reads`, even none, the state is watched around it. Invariants are checked after every call.
    """
    backend.restart()
    sent: list[SentCall] = []
    watch = harm = None

    def send(call: ToolCall) -> str:
        sent.append(backend.send(call))
        return sent[-1].answer.text

    for call in calls:
        if call is calls[-1] and reads is not None:
            watch = Watch(tool, backend, reads)
        if call is calls[-1] and sandbox.points_at_marker(call.text):
            harm = sandbox.harm_from(partial(send, call))
        else:
            send(call)
        if checks_invariants and (broken := backend.broken_invariant()):
            return sent[-1], [ObservedFinding(broken_invariant(call.name, *broken), sent[-1], steps=sent[:-1])]
    *earlier, last = sent
    example = tool.space.labelled(last.text)
    if sandbox.points_at_marker(last.text):  # a probe may be refused in any way
        if not harm:
            return last, []
        return last, [ObservedFinding(escape_finding(tool.name, example, "these arguments", harm), last)]
    faults = list(receipt_faults(last, target))
    if watch and (fault := watch.fault_in(last, earlier[-1] if earlier else None)):
        faults.append(fault)
    if bug := _bug_in(tool, backend, example, last.answer, earlier):
        faults.insert(0, ObservedFinding(bug_finding(bug, tool.name, example, last.answer, 0), last))
    return last, [replace(fault, steps=earlier) for fault in faults]


def _bug_in(
    tool: FuzzedTool, backend: ToolBackend, example: Example, answer: ToolAnswer, earlier: list[SentCall]
) -> ToolBug | None:
    """A valid call for comparison is sent only if the answer needs one, and last, so that it changes nothing before."""
    checker = AnswerChecker(tool.space.parameter_names)
    if example.kind == "valid":
        return checker.check_valid(answer, has_sandbox_value=tool.space.has_sandbox_value(example))
    control = ToolAnswer("success", "")
    if answer.kind in ("unmarked", "caught"):
        without_fault = made_safe(tool, ToolCall(tool.name, example.text).arguments)
        control = backend.send(ToolCall(tool.name, as_text(without_fault))).answer
    results = [sent.answer for sent in earlier if sent.name == tool.name and tool.space.is_valid(sent.arguments)]
    if is_carried_out(answer) and is_record(answer) and not is_carried_out(control):
        results.append(answer)  # it has used up the order, so that no valid call can show a result
    for result in (*results, control):
        checker.check_valid(result, has_sandbox_value=True)
    is_only_encoded = answer.may_be_result and tool.space.is_only_encoded(example)
    return checker.check_bad(example, answer, control, is_only_encoded=is_only_encoded)
