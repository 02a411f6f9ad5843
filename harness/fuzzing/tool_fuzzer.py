"""Fuzz one tool: send each example, judge the answer, and keep the smallest example of each cause."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from harness.base.jsonvalues import format_path
from harness.base.text import clip, count
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.rules.receipts import receipt_findings
from harness.fuzzing.answers import ToolAnswer, code_for, steady
from harness.fuzzing.inputs.examples import Example, as_text, constraint_name, put
from harness.fuzzing.inputs.shrinking import shrunk
from harness.fuzzing.inputs.space import InputSpace, Site
from harness.fuzzing.results import Coverage
from harness.fuzzing.sandbox import Sandbox
from harness.fuzzing.targets.target import Target
from harness.fuzzing.verdicts import Judge, Verdict, tells_apart
from harness.trace.messages import Call

MAX_STALLS = 2
"""Hangs and deaths for each kind of example. Each costs a timeout or a restart, so then that kind is given up."""

_STALLS = ("hung", "died")
_MESSAGES = {
    "accepted-bad-call": "accepted {}",
    "accepted-encoded-value": "accepted the right value encoded as text, in {}",
    "refused-valid-call": "refused {} as invalid",
    "tool-crashed": "crashed on {}",
    "tool-hung": "hung on {}",
    "refused-by-crash": "ran into an exception on {}",
    "unclear-refusal": "neither a result nor a plain refusal came back for {}",
}


class NotFuzzed(Exception):
    """No answer of the tool can tell us anything. The message says why."""


@dataclass
class _Case:
    example: Example
    answer: ToolAnswer
    count: int = 1


class ToolFuzzer:
    def __init__(self, name: str, space: InputSpace, target: Target, sandbox: Sandbox) -> None:
        self._name, self._space, self._target, self._sandbox = name, space, target, sandbox
        self._judge = Judge(space)
        self._controls: dict[str, ToolAnswer] = {}
        self._cases: dict[Verdict, _Case] = {}
        self._other_findings: dict[str, Finding] = {}
        self._stalls: Counter[str] = Counter()
        self._sent: Counter[str] = Counter()
        self._obstacles: dict[str, str] = {}
        """For each constraint that an example broke: why that showed nothing, or "" if it did."""
        self._learnt_something = False

    def run(self, examples: Iterable[Example]) -> None:
        outcomes: dict[str, str] = {}
        for example in examples:
            if example.text not in outcomes:
                outcomes[example.text] = self._try(example)
            if example.constraint and self._obstacles.get(example.constraint) != "":
                self._obstacles[example.constraint] = outcomes[example.text]

    def probe(self) -> None:
        """Aim each path and URL parameter at the marker."""
        for site in self._space.sites:
            if site.shape.aim in ("path", "url"):
                self._probe(site)

    def check_informative(self) -> None:
        if not (self._learnt_something or self._cases or self._space.aimed_values):
            if not self._sent:
                raise NotFuzzed("none of its arguments can be sent over this transport")
            if self._sent["invalid"] or self._sent["malformed"]:
                answer = next(iter(self._controls.values()))
                raise NotFuzzed(f"every call, valid or not, got the same error: {clip(answer.summary)}")

    def coverage(self) -> Coverage:
        reasons = self._space.constraints | self._obstacles
        tried = [name for name, reason in self._obstacles.items() if not reason]
        stopped = "the run of this tool stopped early"
        return Coverage(
            self._name, self._sent, tried, {n: why or stopped for n, why in reasons.items() if n not in tried}
        )

    def findings(self, *, shrink: bool) -> list[Finding]:
        cases = {verdict: self._smallest(verdict, case) if shrink else case for verdict, case in self._cases.items()}
        return [*(self._finding(verdict, case) for verdict, case in cases.items()), *self._other_findings.values()]

    def _try(self, example: Example) -> str:
        """Returns what kept the example from showing anything, or ""."""
        if not self._target.carries(self._name, example):
            return "the transport cannot carry it"
        if self._stalls[example.kind] >= MAX_STALLS:
            return "the tool kept hanging or dying"
        if example.kind == "valid":
            self._control(example)
            return ""
        base = Example("valid", as_text(example.base), example.base)
        if not self._target.carries(self._name, base):
            return "the transport cannot carry it"
        if base.text not in self._controls and self._stalls["valid"] >= MAX_STALLS:
            return "the tool kept hanging or dying"
        if (control := self._control(base)).kind in _STALLS:
            return "the tool kept hanging or dying"
        answer = self._send(example, example.kind)
        self._note(self._judge.of_bad(example, answer, control), example, answer)
        if not tells_apart(answer, control):
            return "the call fails in the same way without the fault (give the schema `examples` that work)"
        self._learnt_something = True
        return ""

    def _control(self, example: Example) -> ToolAnswer:
        """The answer to valid arguments, which are sent only once."""
        if example.text not in self._controls:
            answer = self._send(example, "valid")
            if not self._controls and answer.kind == "invalid" and code_for(answer.summary) == "UNKNOWN_TOOL":
                raise NotFuzzed(f"the target does not know it: {clip(answer.summary)}")
            self._controls[example.text] = answer
            self._learnt_something |= answer.kind in ("success", "unmarked")
            self._note(self._judge.of_valid(example, answer), example, answer)
        return self._controls[example.text]

    def _send(self, example: Example, kind: str) -> ToolAnswer:
        answer = self._target.send(self._name, example.text)
        if answer.kind == "unreachable":
            raise NotFuzzed(answer.summary)
        self._sent[kind] += 1
        self._stalls[kind] += answer.kind in _STALLS
        if answer.result and self._target.writes_receipts:
            call, contract = Call("", self._name, example.text), self._target.contract_for(self._name)
            for found in receipt_findings(call, answer.result, contract, self._name):
                message = f"{found.message}\narguments: {clip(example.text)}"
                self._other_findings.setdefault(
                    f"{found.rule} {answer.kind in ('success', 'unmarked')}",
                    replace(
                        found, message=message, actual=steady(answer.result.text), details={"arguments": example.text}
                    ),
                )
        return answer

    def _note(self, verdict: Verdict | None, example: Example, answer: ToolAnswer) -> None:
        if verdict in self._cases:
            self._cases[verdict].count += 1
        elif verdict:
            self._cases[verdict] = _Case(example, answer)

    def _smallest(self, verdict: Verdict, case: _Case) -> _Case:
        if case.answer.kind in _STALLS:
            return case
        smallest, stalled = case, False

        def still_fails(example: Example) -> bool:
            nonlocal smallest, stalled
            if stalled or not self._target.carries(self._name, example):
                return False
            answer = self._target.send(self._name, example.text)
            stalled = answer.kind in _STALLS
            if example.kind == "valid":
                again = self._judge.of_valid(example, answer)
            else:
                again = self._judge.of_bad(example, answer, self._controls[as_text(example.base)])
            smallest = _Case(example, answer, case.count) if again == verdict else smallest
            return again == verdict

        shrunk(case.example, self._space, still_fails)
        return smallest

    def _finding(self, verdict: Verdict, case: _Case) -> Finding:
        example, answer = case.example, case.answer
        subject = f"{example.kind} arguments" + (f" ({example.constraint})" if example.constraint else "")
        more = f", and {count(case.count - 1, 'more example')}" if case.count > 1 else ""
        return finding(
            verdict.rule,
            ", ".join(filter(None, [self._name, format_path(example.path) if example.constraint else ""])),
            f"{_MESSAGES[verdict.rule].format(subject)}{more}\narguments: {clip(example.text)}",
            tool=self._name,
            expected="a result or a business error" if example.kind == "valid" else "an error receipt",
            actual=steady(answer.summary) + (f" ({answer.origin})" if answer.origin else ""),
            arguments=example.text,
            constraint=example.constraint or None,
        )

    def _probe(self, site: Site) -> None:
        constraint = constraint_name(site.path, "an allow-list")
        self._obstacles.setdefault(constraint, "no probe could be sent")
        for probe in self._sandbox.probes(site.shape):
            arguments = put(site.base, site.path, probe.value)
            example = Example("valid", as_text(arguments), arguments, site.path)
            if self._stalls["safety"] >= MAX_STALLS or not self._target.carries(self._name, example):
                continue
            self._obstacles[constraint] = ""
            if harm := self._sandbox.harm_from(partial(self._whole_answer, example)):
                self._other_findings[constraint] = finding(
                    "allow-list-escape",
                    f"{self._name}, {format_path(site.path)}",
                    f"{harm}, given {probe.wording}\narguments: {clip(example.text, 300)}",
                    tool=self._name,
                    arguments=example.text,
                    constraint=constraint,
                )
                return

    def _whole_answer(self, example: Example) -> str:
        answer = self._send(example, "safety")
        return answer.result.text if answer.result else answer.summary
