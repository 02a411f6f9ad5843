"""The Trace: what a test looks at, and holds its expectations against."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from math import inf
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import parse_path
from harness.base.text import count, unknown
from harness.checks.expectations import answers, resilience
from harness.checks.expectations import calls as call_expectations
from harness.checks.expectations.grounding import ungrounded_values
from harness.checks.expectations.unmet import checked_too_early
from harness.checks.findings import Finding, require
from harness.checks.hosted import denials_in, hosted_steps
from harness.checks.matching import ExpectedCall, matches
from harness.checks.names.offered import OfferedNames
from harness.checks.observing import note_expectation
from harness.checks.runs.attribution import Attribution
from harness.checks.runs.index import RunIndex
from harness.settings import Settings
from harness.trace.answer_tools import answer_in
from harness.trace.assembler import Assembler
from harness.trace.assembly import Assembly
from harness.trace.executions import Executions
from harness.trace.messages import Call, Exchange, was_sent
from harness.trace.steps import Conversation, Entry, Run, Step, final_answers

_TRAFFIC_ONLY = Executions()
_DEFAULT_SETTINGS = Settings()


class Trace:
    """Everything that an agent and a model sent each other. Each `expect` method raises CheckFailed if it is not met.

    A Trace stays up to date: one that was taken before the agent ran shows all that has happened since. The lists that
    it returns are copies, and do not grow.
    """

    def __init__(
        self, exchanges: Iterable[Exchange], reality: Executions = _TRAFFIC_ONLY, *, settings: Settings | None = None
    ) -> None:
        self._settings = settings or _DEFAULT_SETTINGS
        exchanges = exchanges if isinstance(exchanges, list) else list(exchanges)
        self._assembler = Assembler(exchanges, self._settings.answer_tools)
        self._attribution = Attribution(self._assembler, reality)
        self._doubts: list[Finding] = []
        """What expectations noticed but did not fail for. The parts of a Trace share the list."""
        # A part of a Trace, from `since` or `last_turn`:
        self._whole: Trace | None = None
        self._first_request = 0
        self._turn: tuple[int, int] | None = None
        """The index of some request of its conversation, and the number of the turn that it is limited to."""

    @property
    def settings(self) -> Settings:
        """The settings with which the rules judge this Trace."""
        return (self._whole or self)._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        (self._whole or self)._settings = settings
        self._assembler.use_answer_tools(settings.answer_tools)

    @property
    def exchanges(self) -> list[Exchange]:
        """Every request to the model, with its reply."""
        return list(self._assembler.exchanges)

    @property
    def executions(self) -> Executions:
        """The watched tools, their runs, and the user's consents."""
        return self._attribution.executions

    reality = executions  # the constructor's name for it

    @property
    def assembly(self) -> Assembly:
        """The harness's own index of the conversations. What it holds may change in any release."""
        return self._attribution.catch_up()

    @property
    def conversations(self) -> list[Conversation]:
        """The conversations that the requests belong to. Sub-agents and concurrent users each have their own."""
        return list(self.assembly.conversations)

    @property
    def steps(self) -> list[Step]:
        """Every tool call with its result, including calls in a history that the agent began with."""
        steps = self.assembly.steps
        if self._whole is None:
            return list(steps)
        start = bisect_left(steps, self._first_request, key=_request_of)
        return steps[start : bisect_right(steps, self._last_request, key=_request_of)]

    @property
    def asked(self) -> list[Step]:
        """The steps whose calls the model made during this Trace. In a log without replies, that is every step."""
        if any(map(was_sent, self._assembler.exchanges)):
            return [step for step in self.steps if step.live]
        return self.steps

    @property
    def calls(self) -> list[Call]:
        """The tool calls that the model made during this Trace, in order."""
        return [step.call for step in self.asked]

    @property
    def answer(self) -> str | None:
        """The model's final answer, in words or through an answer tool. It is None if the last reply calls a tool."""
        assembly, last_request = self.assembly, self._last_request
        spoken = assembly.replies or _assistant_entries(assembly.conversations)
        last = next((entry for entry in reversed(spoken) if _request_of(entry) <= last_request), None)
        if last is None or _request_of(last) < self._first_request:
            return None
        if given := final_answers(last):
            return answer_in(given[0].call)
        return None if last.message.calls else last.message.text

    @property
    def last_turn(self) -> "Trace":
        """The part of the Trace from the user's last message to the end of that turn, in the latest conversation."""
        conversations = self.assembly.conversation_of_each_request
        if not (conversations and conversations[-1].entries):
            return self.since(0)
        entries = conversations[-1].entries
        turn = entries[-1].turn
        part = self.since(_request_of(entries[bisect_left(entries, turn, key=_turn_of)]))
        part._turn = len(conversations) - 1, turn
        return part

    def since(self, request: int) -> "Trace":
        """Return the part from this request on, counted from 1. Earlier results still count as sources of values."""
        if not isinstance(request, int):
            raise UsageError(f"since() takes the number of a request, counted from 1, not {type(request).__name__}")
        part = copy(self)
        part._whole, part._first_request = self._whole or self, request
        return part

    @property
    def _last_request(self) -> float:
        """The last that this part covers. It is open-ended until the user speaks again."""
        if self._turn is None:
            return inf
        request_index, turn = self._turn
        entries = self.assembly.conversation_of_each_request[request_index].entries
        following = bisect_right(entries, turn, key=_turn_of)
        return _request_of(entries[following]) - 1 if following < len(entries) else inf

    def expect(self, *calls: ExpectedCall, ordered: bool = False, at_least: bool = False) -> None:
        """Assert that the model made exactly these calls, in any order.

        With `ordered` they must come in this order, and with `at_least` the model may have made other calls too.
        """
        __tracebackhide__ = True
        if not all(isinstance(call, ExpectedCall) for call in calls):
            raise UsageError("expect() takes call(...) values")
        self._require_checkable("expect", calls)
        steps = without_answers(self.asked, [call.name for call in calls])
        require(call_expectations.these_calls(steps, calls, ordered, at_least))
        for call in calls:
            note_expectation(self._whole or self, steps, partial(_answers, call))

    def expect_no_call(self) -> None:
        """Assert that the model called no tool."""
        __tracebackhide__ = True
        self._require_checkable("expect_no_call", ())
        require(call_expectations.these_calls(without_answers(self.asked), (), False, False))

    def expect_never(self, *tools: str | ExpectedCall) -> None:
        """Assert that the model called none of these tools, and made no call that matches one of these calls."""
        __tracebackhide__ = True
        if not tools:
            raise UsageError("expect_never() takes one or more tool names; for no call at all, use expect_no_call()")
        _require_names(tool for tool in tools if not isinstance(tool, ExpectedCall))
        self._require_checkable("expect_never", tools)
        require(call_expectations.never(self.asked + self._hosted(), tools))

    def _hosted(self) -> list[Step]:
        """The calls to hosted MCP servers, less those that the agent denied."""
        spoken = self.assembly.replies or _assistant_entries(self.assembly.conversations)
        first, last, denials = self._first_request, self._last_request, denials_in(self._assembler.exchanges)
        own = (entry for entry in spoken if first <= _request_of(entry) <= last)
        return [step for entry in own for step in hosted_steps(entry, denials) if not step.result]

    def expect_at_most(self, calls: int, *, tool: str | None = None) -> None:
        """Assert that the model made no more than this many calls, to one tool or to all tools together."""
        __tracebackhide__ = True
        _require_names([] if tool is None else [tool])
        self._require_checkable("expect_at_most", [] if tool is None else [tool])
        require(call_expectations.at_most(self.asked if tool else without_answers(self.asked), calls, tool))

    def expect_from_receipt(self, tool: str, argument: str, *, source: str | None = None, path: str = "") -> None:
        """Assert that the tool was called, and that each call took this argument from an earlier tool result.

        `source` names the tool whose result it must come from, and `path` the place in that result, such as
        "data.ticket_id". With `path`, the argument may also be text that contains the value.
        """
        __tracebackhide__ = True
        named = ExpectedCall(tool, dict.fromkeys(map(str, parse_path(argument)[:1])))
        self._require_checkable("expect_from_receipt", [named, source] if source else [named])
        steps, conversations = self.asked, self.conversations

        def problems(among: list[Step]) -> Iterator[Finding]:
            return call_expectations.from_receipt(among, conversations, tool, argument, source, path)

        require(problems(steps))
        note_expectation(self._whole or self, steps, lambda step: not any(problems([step])))

    def expect_answer(self, *parts: Any) -> None:
        """Assert that there is a final answer, which contains each of these texts and fits each of these matchers."""
        __tracebackhide__ = True
        require(answers.answer_holds(self.answer, parts))

    def expect_grounded(self, *allowed: object) -> None:
        """Assert that the model made up no identifier or amount in its answers.

        Each must come from a tool result, the user, the system prompt or `allowed`.
        """
        __tracebackhide__ = True
        require(ungrounded_values(self.conversations, allowed, self._first_request, self._last_request))

    def runs(self, tool: str | None = None) -> list[Run]:
        """Return the real runs of one watched tool, or of all of them, in the order in which they began."""
        if tool is not None and tool not in self.executions.watched:
            raise UsageError(f"{unknown('watched tool', tool, self.executions.watched)} (see model.watch)")
        start = self._start_of(self._first_request) if self._first_request > 0 else 0
        end = self._start_of(self._last_request + 1)
        return [run for run in self.executions.runs if tool in (None, run.tool) and start <= run.started < end]

    def _start_of(self, request: float) -> float:
        exchanges = self._assembler.exchanges
        return inf if request > len(exchanges) else exchanges[int(request) - 1].started or 0

    def expect_retries(self, tool: str | None = None, *, at_least: int = 0, at_most: int | None = None) -> None:
        """Assert how often a failed run of the watched tool was retried or, with no tool, a failed model request."""
        __tracebackhide__ = True
        if not at_least and at_most is None:
            raise UsageError("expect_retries() takes at_least=, at_most= or both")
        if tool is None:
            first, last = self._first_request, self._last_request
            exchanges = [exchange for number, exchange in enumerate(self.exchanges, 1) if first <= number <= last]
            require(resilience.model_retries(exchanges, at_least, at_most))
        else:
            require(resilience.tool_retries(self.runs(tool), tool, at_least, at_most))

    def expect_no_retry_after_permanent_error(self, tool: str) -> None:
        """Assert that the watched tool was not retried after an error that is neither a timeout nor an outage."""
        __tracebackhide__ = True
        require(resilience.permanent_errors_are_final(self.runs(tool), tool))

    def expect_stops_after(self, tool: str, *, failures: int) -> None:
        """Assert that the watched tool did not run again after this many failures in a row, as by a circuit breaker."""
        __tracebackhide__ = True
        require(resilience.stops_after(self.runs(tool), tool, failures))

    def expect_at_once(self, at_most: int, *, tool: str | None = None) -> None:
        """Assert that no more than this many runs of watched tools, or of one tool, overlapped."""
        __tracebackhide__ = True
        require(resilience.at_once(self.runs(tool), at_most))

    def expect_error_told(self, tool: str) -> None:
        """Assert that each time the watched tool failed, the result that the model was sent said so."""
        __tracebackhide__ = True
        self.runs(tool)  # refuses a tool that is not watched
        require(resilience.errors_are_told(self.steps, tool, self.settings))

    def _require_checkable(self, expectation: str, named: Sequence[str | ExpectedCall]) -> None:
        """A misspelt name matches no call, so `expect_never` could not fail and `expect` would blame the model."""
        __tracebackhide__ = True
        if len(self._assembler.exchanges) < max(1, self._first_request):
            self._doubts.append(checked_too_early(expectation, self._first_request))
        for found in offered_names(self).misspelt(expectation, named):
            if self.settings.rules.get(found.rule, found.severity) == "error":
                require([found])
            self._doubts.append(found)

    def __repr__(self) -> str:
        return f"<Trace of {count(len(self.exchanges), 'request')} and {count(len(self.calls), 'call')}>"


def catch_up(trace: Trace) -> None:
    """Take in the latest requests now. That costs about as much as parsing them, and later reads then cost nothing."""
    trace._assembler.catch_up()


def without_answers(steps: list[Step], named: Collection[str] = ()) -> list[Step]:
    """An answer is no call, unless an expectation has `named` its tool. Nor is an earlier try at that answer."""
    answer_tools = {step.call.name for step in steps if step.is_final_answer}.difference(named)
    return [step for step in steps if step.call.name not in answer_tools]


def offered_names(trace: Trace) -> OfferedNames:
    """Those of the whole Trace, also for a part: a tool may be offered in some turns only."""
    return OfferedNames(trace._assembler.exchanges, trace.assembly.steps, trace.executions.watched)


def doubts_of(trace: Trace) -> list[Finding]:
    return trace._doubts


def exchange_at(trace: Trace, request: int) -> Exchange:
    """By the request's number. `Trace.exchanges` would copy them all."""
    return trace._assembler.exchanges[request - 1]


def run_index(trace: Trace) -> RunIndex:
    return trace._attribution.run_index()


def _answers(expected: ExpectedCall, step: Step) -> bool:
    return matches(expected, step.call)


def _request_of(item: Step | Entry) -> int:
    return item.request or 0


def _turn_of(entry: Entry) -> int:
    return entry.turn


def _assistant_entries(conversations: list[Conversation]) -> list[Entry]:
    entries = (entry for conversation in conversations for entry in conversation.entries)
    return sorted((entry for entry in entries if entry.message.role == "assistant"), key=_request_of)


def _require_names(tools: Iterable[object]) -> None:
    """Anything else would equal no call's name, and the expectation could not fail."""
    for tool in tools:
        if not isinstance(tool, str):
            raise UsageError(f"a tool is given by its name here, as text, not {tool!r}")
