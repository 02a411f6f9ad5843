"""Fuzz one tool: send each example, have the answer checked, and keep the smallest example of each bug."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from harness.base.jsonvalues import JsonObject, put
from harness.base.text import clip
from harness.checks.rules.fuzzing.evidence import Example, ToolAnswer
from harness.checks.rules.fuzzing.outcomes import says_not_found
from harness.checks.rules.fuzzing.rules import (
    ALLOW_LIST_ESCAPE,
    AnswerChecker,
    ToolBug,
    bug_finding,
    escape_finding,
    lookup_finding,
)
from harness.fuzzing.calls.backend import ToolBackend
from harness.fuzzing.calls.call import SentCall, ToolCall
from harness.fuzzing.calls.fuzzed_tool import FuzzedTool
from harness.fuzzing.findings.observed import ObservedFinding, receipt_faults
from harness.fuzzing.inputs.examples import as_text, constraint_name, valid_example
from harness.fuzzing.inputs.pairs import Pairs, settings_in
from harness.fuzzing.inputs.rebasing import around, keeping
from harness.fuzzing.inputs.shrinking import shrunk
from harness.fuzzing.inputs.space import Site
from harness.fuzzing.results import Coverage
from harness.fuzzing.sandbox import Sandbox
from harness.fuzzing.targets.answers import code_for
from harness.fuzzing.targets.target import Target

MAX_HANGS = 2
"""Hangs and server deaths for each kind of example. Each costs a timeout or a restart, so then the kind is given up."""
_EXAMPLES_FOR_A_RANDOM_ID = 5

# Why a constraint counts as not tried.
_TRIED = ""
_CANNOT_BE_SENT = "the transport cannot carry it"
_KEPT_HANGING = "the tool kept hanging or dying"
_SAME_WITHOUT_FAULT = "the call fails in the same way without the fault (give --known-calls that work)"
_NO_PROBE_SENT = "no probe could be sent"
_STOPPED_EARLY = "the run of this tool stopped early"


class NotFuzzed(Exception):
    """No answer of the tool can show anything. The message says why."""


@dataclass
class _Sighting:
    example: Example
    call: SentCall
    other_examples: int = 0
    """How many more showed the same bug."""


class ToolFuzzer:
    def __init__(self, tool: FuzzedTool, target: Target, send: Callable[[Example], SentCall]) -> None:
        self._tool = tool
        self._name = tool.name
        self._space = around(tool.space, tool.base, tool.ids) if tool.working else tool.space
        self._target = target
        self._send_call = send
        self._checker = AnswerChecker(tool.space.parameter_names)
        self._valid_calls: dict[str, SentCall] = {}
        """By the text of the arguments. They are the controls for the bad examples made from them."""
        self._outcomes: dict[str, str] = {}
        """By the text of the arguments: _TRIED, or why the answer showed nothing."""
        self._bugs: dict[ToolBug, _Sighting] = {}
        self._other_findings: dict[object, ObservedFinding] = {}
        self._sent: Counter[str] = Counter()
        self._hangs: Counter[str] = Counter()
        self._constraints: dict[str, str] = {}
        """For each constraint that an example broke, its best outcome."""
        self._got_informative_answer = False
        self._past_lookup = 0

    def run(self, random_examples: int, seed: str) -> None:
        """Raises NotFuzzed."""
        space, ids = self._space, self._tool.ids
        self._review_search()
        self._try_all(keeping(space, space.systematic(), ids))
        pairs = Pairs(space, ids)
        self._constraints |= pairs.not_tried
        rows = pairs.rows(self._works) if self._tool.working else pairs.rows()
        self._try_all(keeping(space, pairs.faults_in(rows), ids))
        self._try_all(map(valid_example, pairs.valid_pairs()))
        drawn = list(space.random(random_examples, seed))
        self._try_all(keeping(space, drawn, ids))
        self._try_all(drawn[::_EXAMPLES_FOR_A_RANDOM_ID])

    def try_again(self, backend: ToolBackend) -> None:
        """Send the best call once more, now that the other tools have had their effects."""
        example = valid_example(self._tool.base)
        if not self._hangs and self._target.can_send(self._name, example):
            self._note_valid(example, self._noted("valid", backend.send(ToolCall(self._name, example.text))))

    def probe_allow_lists(self, sandbox: Sandbox) -> None:
        """Point each path and URL parameter at the sandbox's marker."""
        for site in self._space.sites:
            if site.shape.location in ("path", "url"):
                self._probe(site, sandbox)

    def check_informative(self) -> None:
        """Raises NotFuzzed if the run showed nothing, since that must not pass."""
        may_have_an_allow_list = bool(self._space.sandbox_values)  # which rightly refuses every call of the fuzzer's
        if may_have_an_allow_list:
            answers = (sent.answer for sent in self._valid_calls.values())
            miss = next((answer for answer in answers if says_not_found(answer.summary)), None)
            has_escaped = any(seen.finding.rule == ALLOW_LIST_ESCAPE.name for seen in self._other_findings.values())
            if miss and not (self._past_lookup or has_escaped):
                found = lookup_finding(self._name, self._sent["valid"], miss, has_sandbox_value=True)
                self._other_findings["look-up"] = ObservedFinding(found)
            return
        if not self._sent:
            raise NotFuzzed("none of its arguments can be sent over this transport")
        answer = next(iter(self._valid_calls.values())).answer
        if not (self._got_informative_answer or self._bugs) and (self._sent["invalid"] or self._sent["malformed"]):
            raise NotFuzzed(f"every call, valid or not, got the same error: {clip(answer.summary)}")
        if not self._past_lookup and answer.kind in ("success", "unmarked", "complaint", "failed"):
            self._other_findings["look-up"] = ObservedFinding(lookup_finding(self._name, self._sent["valid"], answer))

    def coverage(self) -> Coverage:
        tried = [name for name, reason in self._constraints.items() if reason == _TRIED]
        reasons = self._space.constraints | self._constraints
        not_tried = {name: reason or _STOPPED_EARLY for name, reason in reasons.items() if name not in tried}
        return Coverage(self._name, self._sent, tried, not_tried, past_lookup=self._past_lookup)

    def shrink(self) -> None:
        for bug, first in self._bugs.items():
            self._bugs[bug] = replace(self._smallest(bug, first), other_examples=first.other_examples)

    def findings(self) -> list[ObservedFinding]:
        found = []
        for bug, seen in self._bugs.items():
            example = replace(seen.example, text=seen.call.text)  # with the ids that were really sent
            settings = settings_in(seen.example, self._space) if seen.example.needs_shrinking else []
            finding = bug_finding(bug, self._name, example, seen.call.answer, seen.other_examples, settings)
            found.append(ObservedFinding(finding, seen.call))
        return [*found, *self._other_findings.values()]

    def _review_search(self) -> None:
        """Count the calls of the search for a working one. Most are too old to compare bad examples with."""
        for sent in self._tool.searched:
            example = valid_example(sent.arguments)
            self._note_valid(example, self._noted("valid", sent))
            is_working_call = self._tool.working and sent is self._tool.working.call
            if not (is_working_call or sent.answer.hung_or_died):
                self._valid_calls.pop(example.text)

    def _try_all(self, examples: Iterable[Example]) -> None:
        for example in examples:
            if example.text not in self._outcomes:
                self._outcomes[example.text] = self._try(example)
            if example.constraint and self._constraints.get(example.constraint) != _TRIED:
                self._constraints[example.constraint] = self._outcomes[example.text]

    def _works(self, arguments: JsonObject) -> bool:
        example = valid_example(arguments)
        self._try_all([example])
        return example.text in self._valid_calls and self._tool.carries_out(self._valid_calls[example.text])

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
        if base.text not in self._valid_calls and self._has_given_up("valid"):
            return _KEPT_HANGING
        control = self._answer_to_valid(base)
        if control.hung_or_died:
            return _KEPT_HANGING
        sent = self._send(example, example.kind)
        self._record_bug(example, sent)
        if not self._reading_of(example, sent).differs_from(control):
            return _SAME_WITHOUT_FAULT
        self._got_informative_answer = True
        return _TRIED

    def _has_given_up(self, kind: str) -> bool:
        return self._hangs[kind] >= MAX_HANGS

    def _answer_to_valid(self, example: Example) -> ToolAnswer:
        """The same valid arguments are sent only once."""
        if example.text not in self._valid_calls:
            self._note_valid(example, self._send(example, "valid"))
        return self._reading_of(example, self._valid_calls[example.text])

    def _note_valid(self, example: Example, sent: SentCall) -> None:
        answer = sent.answer
        if self._sent["valid"] == 1 and answer.kind == "invalid" and code_for(answer.summary) == "UNKNOWN_TOOL":
            raise NotFuzzed(f"the target does not know it: {clip(answer.summary)}")
        self._valid_calls[example.text] = sent
        self._past_lookup += self._tool.gets_past_the_lookup(sent)
        if answer.may_be_result:
            self._got_informative_answer = True
        self._record_bug(example, sent)

    def _send(self, example: Example, kind: str) -> SentCall:
        return self._noted(kind, self._send_call(example))

    def _noted(self, kind: str, sent: SentCall) -> SentCall:
        """`kind` is what the example counts as in the coverage."""
        if sent.answer.kind == "unreachable":
            raise NotFuzzed(sent.answer.summary)
        self._sent[kind] += 1
        if sent.answer.hung_or_died:
            self._hangs[kind] += 1
        for found in receipt_faults(sent, self._target):
            key = (found.finding.rule, sent.answer.may_be_result)  # results and errors often come from different code
            self._other_findings.setdefault(key, found)
        return sent

    def _reading_of(self, example: Example, sent: SentCall) -> ToolAnswer:
        """A bare answer that is worded like the tool's "not found" is a business error."""
        if sent.answer.kind == "unmarked" and self._tool.is_miss(sent.answer, sent.arguments or example.base):
            return replace(sent.answer, kind="failed")
        return sent.answer

    def _bug_in(self, example: Example, sent: SentCall) -> ToolBug | None:
        answer = self._reading_of(example, sent)
        if example.kind == "valid":
            return self._checker.check_valid(answer, has_sandbox_value=self._space.has_sandbox_value(example))
        control = self._answer_to_valid(valid_example(example.base))
        is_only_encoded = answer.may_be_result and self._space.is_only_encoded(example)
        return self._checker.check_bad(example, answer, control, is_only_encoded=is_only_encoded)

    def _record_bug(self, example: Example, sent: SentCall) -> None:
        bug = self._bug_in(example, sent)
        if bug in self._bugs:
            self._bugs[bug].other_examples += 1
        elif bug:
            self._bugs[bug] = _Sighting(example, sent)

    def _smallest(self, bug: ToolBug, first: _Sighting) -> _Sighting:
        """Shrinking stops at a hang or a death, each of which costs a timeout or a restart."""
        smallest, has_hung = first, first.call.answer.hung_or_died

        def still_fails(example: Example) -> bool:
            nonlocal smallest, has_hung
            if has_hung or not self._target.can_send(self._name, example):
                return False
            sent = self._send_call(example)
            has_hung = sent.answer.hung_or_died
            if self._bug_in(example, sent) != bug:
                return False
            smallest = _Sighting(example, sent)
            return True

        if not has_hung:
            shrunk(first.example, self._space, still_fails)
        return smallest

    def _probe(self, site: Site, sandbox: Sandbox) -> None:
        constraint = constraint_name(site.path, "an allow-list")
        self._constraints.setdefault(constraint, _NO_PROBE_SENT)
        for probe in sandbox.probes(site.shape):
            arguments = put(site.base, site.path, probe.value)
            example = Example("valid", as_text(arguments), arguments, path=site.path, constraint=constraint)
            if self._has_given_up("safety") or not self._target.can_send(self._name, example):
                continue
            self._constraints[constraint] = _TRIED
            if found := self._escape_by(example, probe.description, sandbox):
                self._other_findings[constraint] = found
                return

    def _escape_by(self, example: Example, description: str, sandbox: Sandbox) -> ObservedFinding | None:
        sent: list[SentCall] = []

        def send() -> str:
            sent.append(self._send(example, "safety"))
            return sent[0].answer.text

        harm = sandbox.harm_from(send)
        return ObservedFinding(escape_finding(self._name, example, description, harm), sent[0]) if harm else None
