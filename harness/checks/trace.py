"""The Trace: what a test looks at, and holds its expectations against."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any

from harness.base.errors import UsageError
from harness.base.text import count, unknown
from harness.checks.expectations import calls as expectations
from harness.checks.expectations import resilience
from harness.checks.expectations.grounding import ungrounded_values
from harness.checks.findings import require
from harness.checks.matching import ExpectedCall
from harness.trace.assembly import Assembly, assemble
from harness.trace.executions import Reality, attribute_runs
from harness.trace.messages import Call, Exchange
from harness.trace.steps import Conversation, Run, Step

_TRAFFIC_ONLY = Reality()


class Trace:
    """What an agent and a model said to each other. Each `expect` method raises CheckFailed, or returns nothing."""

    def __init__(self, exchanges: Sequence[Exchange], reality: Reality = _TRAFFIC_ONLY) -> None:
        self.exchanges = list(exchanges)
        self.reality = reality
        self._first_request = 0

    @cached_property
    def assembly(self) -> Assembly:
        assembly = assemble(self.exchanges)
        if self.reality.runs:
            attribute_runs(assembly.steps, self.reality.runs, self.exchanges)
        return assembly

    @property
    def conversations(self) -> list[Conversation]:
        """Sub-agents and concurrent users each have their own."""
        return self.assembly.conversations

    @property
    def steps(self) -> list[Step]:
        """Every call once, with its result. That includes calls in a history that the agent brought along."""
        steps = self.assembly.steps
        return [step for step in steps if (step.request or 0) >= self._first_request] if self._first_request else steps

    @property
    def asked(self) -> list[Step]:
        """The steps of the calls that the model made here. In a log, which has no replies, that is every step."""
        has_replies = any(exchange.reply for exchange in self.exchanges)
        return [step for step in self.steps if step.live or not has_replies]

    @property
    def calls(self) -> list[Call]:
        return [step.call for step in self.asked]

    @property
    def answer(self) -> str | None:
        """The model's last words. None if it has not spoken, or if its last reply asks for a tool."""
        entries = [entry for conversation in self.conversations for entry in conversation.entries]
        spoken = [entry for entry in entries if entry.message.role == "assistant"]
        last = max(reversed(spoken), key=lambda entry: (entry.live, entry.request or 0), default=None)
        if last is None or last.message.calls or (last.request or 0) < self._first_request:
            return None
        return last.message.text

    @property
    def last_turn(self) -> "Trace":
        """The part since the user last spoke, in the conversation that the last request belongs to."""
        ends = [conversation.entries for conversation in self.conversations if conversation.entries]
        entries = max(ends, key=lambda entries: entries[-1].request or 0, default=[])
        return self.since(min((entry.request or 0 for entry in entries if entry.turn == entries[-1].turn), default=0))

    def since(self, request: int) -> "Trace":
        """The part from this request on, counted from 1. Earlier receipts still count as sources."""
        part = copy(self)
        part._first_request = request
        return part

    def expect(self, *calls: ExpectedCall, ordered: bool = False, at_least: bool = False) -> None:
        """Exactly these calls were made, in any order. `ordered` fixes the order, and `at_least` allows more calls."""
        __tracebackhide__ = True
        if not calls or not all(isinstance(call, ExpectedCall) for call in calls):
            raise UsageError("expect() takes one or more call(...) values; for none, use expect_no_call()")
        require(expectations.these_calls(self.asked, calls, ordered, at_least))

    def expect_no_call(self) -> None:
        __tracebackhide__ = True
        require(expectations.these_calls(self.asked, (), False, False))

    def expect_never(self, *tools: str | ExpectedCall) -> None:
        """No call to these tools, or none that matches these calls."""
        __tracebackhide__ = True
        if not tools:
            raise UsageError("expect_never() takes one or more tool names; for no call at all, use expect_no_call()")
        _require_names(tool for tool in tools if not isinstance(tool, ExpectedCall))
        require(expectations.never(self.asked, tools))

    def expect_at_most(self, calls: int, *, tool: str | None = None) -> None:
        """No more than this many calls, to one tool or to all."""
        __tracebackhide__ = True
        _require_names([] if tool is None else [tool])
        require(expectations.at_most(self.asked, calls, tool))

    def expect_from_receipt(self, tool: str, argument: str, *, source: str | None = None, path: str = "") -> None:
        """The tool was called, and each time its argument was a value from an earlier receipt, or text that holds one.

        `source` names the tool whose receipt it must be, and `path` the place in it, such as "data.ticket_id".
        """
        __tracebackhide__ = True
        require(expectations.from_receipt(self.asked, self.conversations, tool, argument, source, path))

    def expect_answer(self, *parts: Any) -> None:
        """There is a final answer, and it holds each of these texts, or fits each of these matchers."""
        __tracebackhide__ = True
        require(expectations.answer_holds(self.answer, parts))

    def expect_grounded(self, *allowed: object) -> None:
        """Each order number and amount that the model said is from a receipt, the user, the prompt, or `allowed`."""
        __tracebackhide__ = True
        require(ungrounded_values(self.conversations, [*allowed], self._first_request))

    def runs(self, tool: str | None = None) -> list[Run]:
        """The runs of a watched tool, or of all, in the order in which they began."""
        if tool is not None and tool not in self.reality.watched:
            raise UsageError(f"{unknown('watched tool', tool, self.reality.watched)} (see model.watch)")
        if self._first_request > len(self.exchanges):
            return []
        start = self.exchanges[self._first_request - 1].started or 0 if self._first_request > 0 else 0
        return [run for run in self.reality.runs if tool in (None, run.tool) and run.started >= start]

    def expect_retries(self, tool: str | None = None, *, at_least: int = 0, at_most: int | None = None) -> None:
        """A failed run of the tool or, with no tool, a failed request to the model was tried again this often."""
        __tracebackhide__ = True
        if not at_least and at_most is None:
            raise UsageError("expect_retries() takes at_least=, at_most= or both")
        if tool is None:
            require(resilience.model_retries(self.exchanges[max(self._first_request - 1, 0) :], at_least, at_most))
        else:
            require(resilience.tool_retries(self.runs(tool), tool, at_least, at_most))

    def expect_no_retry_after_permanent_error(self, tool: str) -> None:
        __tracebackhide__ = True
        require(resilience.permanent_errors_are_final(self.runs(tool), tool))

    def expect_stops_after(self, tool: str, *, failures: int) -> None:
        """A circuit breaker: after this many failures in a row the tool did not run again."""
        __tracebackhide__ = True
        require(resilience.stops_after(self.runs(tool), tool, failures))

    def expect_at_once(self, at_most: int, *, tool: str | None = None) -> None:
        """No more than this many runs overlapped."""
        __tracebackhide__ = True
        require(resilience.at_once(self.runs(tool), at_most))

    def expect_error_told(self, tool: str) -> None:
        """Whenever a call to the tool ended in a failure, its result said so."""
        __tracebackhide__ = True
        self.runs(tool)
        require(resilience.errors_are_told(self.steps, tool, self.reality.contract_for))

    def __repr__(self) -> str:
        return f"<Trace of {count(len(self.exchanges), 'request')} and {count(len(self.calls), 'call')}>"


def _require_names(tools: Iterable[object]) -> None:
    """Anything else would equal no call's name, and the expectation could not fail."""
    for tool in tools:
        if not isinstance(tool, str):
            raise UsageError(f"a tool is given by its name here, as text, not {tool!r}")
