"""Fuzz one tool: send each example, have the answer checked, and keep the smallest example of each bug."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from harness.base.text import clip
from harness.checks.findings import Finding
from harness.checks.rules.fuzzing.evidence import Example, ToolAnswer, stable_text
from harness.checks.rules.fuzzing.rules import AnswerChecker, ToolBug, bug_finding, escape_finding
from harness.checks.rules.receipts import receipt_findings
from harness.fuzzing.answers import code_for
from harness.fuzzing.inputs.examples import as_text, constraint_name, put, valid_example
from harness.fuzzing.inputs.shrinking import shrunk
from harness.fuzzing.inputs.space import InputSpace, Site
from harness.fuzzing.results import Coverage
from harness.fuzzing.sandbox import Sandbox
from harness.fuzzing.targets.target import Target
from harness.trace.messages import Call

MAX_HANGS = 2
"""Hangs and server deaths for each kind of example. Each costs a timeout or a restart, so then the kind is given up."""

# Why a constraint counts as not tried.
_TRIED = ""
_CANNOT_BE_SENT = "the transport cannot carry it"
_KEPT_HANGING = "the tool kept hanging or dying"
_SAME_WITHOUT_FAULT = "the call fails in the same way without the fault (give the schema `examples` that work)"
_NO_PROBE_SENT = "no probe could be sent"
_STOPPED_EARLY = "the run of this tool stopped early"


class NotFuzzed(Exception):
    """No answer of the tool can show anything. The message says why."""


@dataclass
class _Reproduction:
    example: Example
    answer: ToolAnswer
    other_examples: int = 0
    """How many more showed the same bug."""


class ToolFuzzer:
    def __init__(self, name: str, space: InputSpace, target: Target, sandbox: Sandbox) -> None:
        self._name = name
        self._space = space
        self._target = target
        self._sandbox = sandbox
        self._checker = AnswerChecker(space.parameter_names)
        self._valid_answers: dict[str, ToolAnswer] = {}
        """By the text of the arguments. They are the controls for the bad examples made from them."""
        self._bugs: dict[ToolBug, _Reproduction] = {}
        self._other_findings: dict[object, Finding] = {}
        self._sent: Counter[str] = Counter()
        self._hangs: Counter[str] = Counter()
        self._constraints: dict[str, str] = {}
        """For each constraint that an example broke: _TRIED, or why the answer showed nothing."""
        self._got_informative_answer = False

    def run(self, examples: Iterable[Example]) -> None:
        outcomes: dict[str, str] = {}
        for example in examples:
            if example.text not in outcomes:
                outcomes[example.text] = self._try(example)
            if example.constraint and self._constraints.get(example.constraint) != _TRIED:
                self._constraints[example.constraint] = outcomes[example.text]

    def probe_allow_lists(self) -> None:
        """Point each path and URL parameter at the sandbox's marker."""
        for site in self._space.sites:
            if site.shape.location in ("path", "url"):
                self._probe(site)

    def check_informative(self) -> None:
        """Raises NotFuzzed if the run showed nothing, since that must not pass."""
        may_have_an_allow_list = bool(self._space.sandbox_values)  # which rightly refuses every call of the fuzzer's
        if self._got_informative_answer or self._bugs or may_have_an_allow_list:
            return
        if not self._sent:
            raise NotFuzzed("none of its arguments can be sent over this transport")
        if self._sent["invalid"] or self._sent["malformed"]:
            answer = next(iter(self._valid_answers.values()))
            raise NotFuzzed(f"every call, valid or not, got the same error: {clip(answer.summary)}")

    def coverage(self) -> Coverage:
        tried = [name for name, reason in self._constraints.items() if reason == _TRIED]
        reasons = self._space.constraints | self._constraints
        not_tried = {name: reason or _STOPPED_EARLY for name, reason in reasons.items() if name not in tried}
        return Coverage(self._name, examples=self._sent, tried=tried, not_tried=not_tried)

    def findings(self, *, shrink: bool) -> list[Finding]:
        findings = []
        for bug, first in self._bugs.items():
            shown = self._smallest(bug, first) if shrink else first
            findings.append(bug_finding(bug, self._name, shown.example, shown.answer, first.other_examples))
        return [*findings, *self._other_findings.values()]

    def _try(self, example: Example) -> str:
        """Returns _TRIED, or what kept the example from showing anything."""
        if not self._target.can_send(self._name, example):
            return _CANNOT_BE_SENT
        if self._has_given_up(example.kind):
            return _KEPT_HANGING
        if example.kind == "valid":
            self._answer_to_valid(example)
            return _TRIED
        base = valid_example(example.base)
        if not self._target.can_send(self._name, base):
            return _CANNOT_BE_SENT
        if base.text not in self._valid_answers and self._has_given_up("valid"):
            return _KEPT_HANGING
        control = self._answer_to_valid(base)
        if control.hung_or_died:
            return _KEPT_HANGING
        answer = self._send(example, example.kind)
        self._record_bug(example, answer)
        if not answer.differs_from(control):
            return _SAME_WITHOUT_FAULT
        self._got_informative_answer = True
        return _TRIED

    def _has_given_up(self, kind: str) -> bool:
        return self._hangs[kind] >= MAX_HANGS

    def _answer_to_valid(self, example: Example) -> ToolAnswer:
        """The same valid arguments are sent only once."""
        if example.text in self._valid_answers:
            return self._valid_answers[example.text]
        answer = self._send(example, "valid")
        is_first = not self._valid_answers
        if is_first and answer.kind == "invalid" and code_for(answer.summary) == "UNKNOWN_TOOL":
            raise NotFuzzed(f"the target does not know it: {clip(answer.summary)}")
        self._valid_answers[example.text] = answer
        if answer.may_be_result:
            self._got_informative_answer = True
        self._record_bug(example, answer)
        return answer

    def _send(self, example: Example, kind: str) -> ToolAnswer:
        """`kind` is what the example counts as in the coverage."""
        answer = self._target.send(self._name, example.text)
        if answer.kind == "unreachable":
            raise NotFuzzed(answer.summary)
        self._sent[kind] += 1
        if answer.hung_or_died:
            self._hangs[kind] += 1
        self._check_receipt(example, answer)
        return answer

    def _check_receipt(self, example: Example, answer: ToolAnswer) -> None:
        if not (answer.result and self._target.writes_receipts):
            return
        call, contract = Call("", self._name, example.text), self._target.contract_for(self._name)
        for found in receipt_findings(call, answer.result, contract, self._name):
            key = (found.rule, answer.may_be_result)  # results and errors are often built by different code
            if key not in self._other_findings:
                self._other_findings[key] = replace(
                    found,
                    message=f"{found.message}\narguments: {clip(example.text)}",
                    actual=stable_text(answer.result.text),
                    details={"arguments": example.text},
                )

    def _bug_in(self, example: Example, answer: ToolAnswer) -> ToolBug | None:
        if example.kind == "valid":
            return self._checker.check_valid(answer, has_sandbox_value=self._space.has_sandbox_value(example))
        control = self._valid_answers[as_text(example.base)]
        is_only_encoded = answer.may_be_result and self._space.is_only_encoded(example)
        return self._checker.check_bad(example, answer, control, is_only_encoded=is_only_encoded)

    def _record_bug(self, example: Example, answer: ToolAnswer) -> None:
        bug = self._bug_in(example, answer)
        if bug in self._bugs:
            self._bugs[bug].other_examples += 1
        elif bug:
            self._bugs[bug] = _Reproduction(example, answer)

    def _smallest(self, bug: ToolBug, first: _Reproduction) -> _Reproduction:
        """Shrinking stops at a hang or a death, each of which costs a timeout or a restart."""
        smallest, has_hung = first, first.answer.hung_or_died

        def still_fails(example: Example) -> bool:
            nonlocal smallest, has_hung
            if has_hung or not self._target.can_send(self._name, example):
                return False
            answer = self._target.send(self._name, example.text)
            has_hung = answer.hung_or_died
            if self._bug_in(example, answer) != bug:
                return False
            smallest = _Reproduction(example, answer)
            return True

        if not has_hung:
            shrunk(first.example, self._space, still_fails)
        return smallest

    def _probe(self, site: Site) -> None:
        constraint = constraint_name(site.path, "an allow-list")
        self._constraints.setdefault(constraint, _NO_PROBE_SENT)
        for probe in self._sandbox.probes(site.shape):
            arguments = put(site.base, site.path, probe.value)
            example = Example("valid", as_text(arguments), arguments, path=site.path, constraint=constraint)
            if self._has_given_up("safety") or not self._target.can_send(self._name, example):
                continue
            self._constraints[constraint] = _TRIED
            if harm := self._sandbox.harm_from(partial(self._send_probe, example)):
                self._other_findings[constraint] = escape_finding(self._name, example, probe.description, harm)
                return

    def _send_probe(self, example: Example) -> str:
        """Returns the whole text of the answer."""
        answer = self._send(example, "safety")
        return answer.result.text if answer.result else answer.summary
