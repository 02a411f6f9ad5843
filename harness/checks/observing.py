"""What a test does with its tools, noted only while coverage is measured."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from harness.base.jsonvalues import Json
from harness.trace.messages import Call
from harness.trace.steps import Step


class MetExpectation(NamedTuple):
    trace: Any
    steps: list[Step]
    holds_for: Callable[[Step], bool]
    """Whether it is about this step and accepts it. It is asked again about the step with other arguments."""


class MetState(NamedTuple):
    expected: Json
    actual: Json
    steps: list[Step]
    """The calls that came before it."""


class ExecutorCall(NamedTuple):
    tool: Any
    call: Call
    status: str
    retries: int


@dataclass
class Observed:
    traces: dict[int, Any] = field(default_factory=dict)
    """By identity. Each is a whole Trace, which cannot be named here since it imports this module."""
    tools: dict[int, Mapping[str, Any]] = field(default_factory=dict)
    """By identity: the tables of an Executor or of `model.watch`, from a name to the user's tool."""
    executed: list[ExecutorCall] = field(default_factory=list)
    expectations: list[MetExpectation] = field(default_factory=list)
    states: list[MetState] = field(default_factory=list)

    def take(self) -> "Observed":
        """All that is noted so far. This one starts again."""
        taken = Observed(**vars(self))
        vars(self).update(vars(Observed()))
        return taken


_current: Observed | None = None


@contextmanager
def noting_in(observed: Observed | None) -> Iterator[None]:
    """For every thread. With None, nothing is noted."""
    global _current
    outer, _current = _current, observed
    try:
        yield
    finally:
        _current = outer


def is_noting() -> bool:
    return _current is not None


def note_trace(trace: Any) -> None:
    if _current:
        _current.traces[id(trace)] = trace


def note_tools(named: Mapping[str, Any]) -> None:
    if _current:
        _current.tools[id(named)] = named


def note_execution(named: Mapping[str, Any], name: str, arguments: str, status: str, retries: int) -> None:
    note_tools(named)
    if _current and name in named:
        _current.executed.append(ExecutorCall(named[name], Call("", name, arguments), status, retries))


def note_expectation(trace: Any, steps: list[Step], holds_for: Callable[[Step], bool]) -> None:
    note_trace(trace)
    if _current:
        _current.expectations.append(MetExpectation(trace, steps, holds_for))


def note_state(expected: Json, actual: Json) -> None:
    if _current:
        steps = [step for trace in list(_current.traces.values()) for step in trace.asked]
        _current.states.append(MetState(expected, actual, steps))
