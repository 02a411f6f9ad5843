"""What a trial is, what it knows of the agent, and what its judge gets to see."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from harness.base.jsonvalues import JsonObject
from harness.checks.findings import Finding
from harness.checks.matching import ExpectedCall
from harness.checks.trace import Trace
from harness.gauntlet.arguments import Samples
from harness.settings import Settings
from harness.trace.messages import Request, ToolSpec
from harness.trace.steps import Step
from harness.wire import most_calls

Batch = list[ExpectedCall]


class DoesNotApply(Exception):
    """The trial can show nothing about this agent. The message says why."""


@dataclass(frozen=True)
class Plan:
    """What the user chose. It holds for every trial."""

    tool: str
    settings: Settings
    prompt: str
    arguments: Sequence[JsonObject]
    side_answer: str
    """The reply to any request that does not offer the tool, such as one for a title or a route."""
    max_requests: int

    def lets_model_call(self, request: Request) -> bool:
        offered = self.tool in (request.tools or {})
        return offered and request.forced_tool in (None, "*", self.tool) and most_calls(request) != 0

    def carries_on(self, request: Request) -> bool:
        """Whether the request is of the agent's own loop, which may leave the tools out once it has a result."""
        return self.lets_model_call(request) or any(message.result for message in request.messages)


@dataclass(frozen=True)
class Subject:
    """What the agent shows of itself in the first request that offers the tool."""

    request: Request
    tool: ToolSpec
    samples: Samples

    def call(self, number: int) -> ExpectedCall:
        """A valid call. Different numbers give different arguments, as far as there are any."""
        return self.call_with(self.samples.different[number % len(self.samples.different)])

    def call_with(self, arguments: JsonObject) -> ExpectedCall:
        return ExpectedCall(self.tool.name, arguments)


@dataclass(frozen=True)
class Ending:
    how: str
    """Such as "exited with status 1"."""
    output: str = ""
    silent: bool = False
    """Whether it was stopped because it sent nothing more, and did not end."""


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    subject: Subject
    trace: Trace
    ending: Ending

    @cached_property
    def batches(self) -> list[list[Step]]:
        """The calls of each whole reply."""
        live = (step for step in self.trace.steps if step.live)
        return [list(steps) for _, steps in groupby(live, lambda step: step.request)]

    def requests_after(self, number: int | None) -> list[Request]:
        """Those of the agent's own loop."""
        later = (exchange.request for exchange in self.trace.exchanges[number:])
        return list(filter(self.plan.carries_on, later))


Judge = Callable[[Evidence], Iterable[Finding]]
Replies = Callable[[Subject], Iterable[Batch]]


def calls(*batches: Iterable[int]) -> Replies:
    """Replies of valid calls, by their numbers for `Subject.call`."""
    return lambda subject: [[subject.call(number) for number in batch] for batch in batches]


def rules(*names: str) -> Callable[[Finding], bool]:
    return lambda found: found.rule in names


@dataclass(frozen=True)
class Trial:
    """The model gives `replies`, bent by `fault`, and then answers in words."""

    name: str
    summary: str
    cause: str
    """How it comes about in the real world."""
    fix: str
    replies: Replies = lambda subject: [[subject.call(0)]]
    fault: str | None = None
    """A named fault of the model or, where the trial is `watched`, of the tool."""
    strikes: int = 1
    judge: Judge = lambda evidence: ()
    """What the rules cannot know. They always run, and so does the check that calls get their results."""
    must_answer: int = 1
    """The agent must answer this many replies. After them it may stop, since it may have reached its limit."""
    tolerates: Callable[[Finding], bool] = lambda found: False
    """Findings that are only warnings here."""
    may_merge: bool = False
    """Whether the agent may take a call out of the history because the batch holds an equal one."""
    goes_on: Callable[[Request], bool] = lambda request: True
    """Whether the model makes a call at this request, or answers early."""
    answer: str = "That is all I have."
    watched: bool = False
    """Whether the tool must be watched, which needs an agent in this process."""
