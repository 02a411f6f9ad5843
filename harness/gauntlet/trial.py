"""What a trial is, and what it knows of the agent."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.base.jsonvalues import JsonObject
from harness.checks.findings import Finding
from harness.checks.matching import ExpectedCall
from harness.checks.trials.evidence import Evidence
from harness.gauntlet.arguments import ValidArguments
from harness.trace.messages import Request, ToolSpec

Batch = list[ExpectedCall]


@dataclass(frozen=True)
class OfferedTool:
    """The tool, as the first request that lets the model call it offers it."""

    request: Request
    tool: ToolSpec
    valid: ValidArguments

    def call(self, number: int) -> ExpectedCall:
        """A valid call. Different numbers give different arguments, as far as there are any."""
        return self.call_with(self.valid.different[number % len(self.valid.different)])

    def call_with(self, arguments: JsonObject) -> ExpectedCall:
        return ExpectedCall(self.tool.name, arguments)


Replies = Callable[[OfferedTool], Iterable[Batch]]


def calls(*batches: Iterable[int]) -> Replies:
    """Replies of valid calls, by their numbers for `OfferedTool.call`."""
    return lambda offered: [[offered.call(number) for number in batch] for batch in batches]


def rules(*names: str) -> Callable[[Finding], bool]:
    return lambda found: found.rule in names


@dataclass(frozen=True)
class Trial:
    """The model gives `replies`, changed by `fault`, and then answers in words."""

    name: str
    summary: str
    cause: str
    """How it comes about in the real world."""
    fix: str
    replies: Replies = lambda offered: [[offered.call(0)]]
    text: Callable[[OfferedTool, int], str] = lambda offered, number: ""
    """What the model says beside the calls of each reply, by its number from 0."""
    fault: str | None = None
    """A named fault of the model or, where the trial is `watched`, of the tool."""
    times: int = 1
    """How often the fault is injected."""
    check: Callable[[Evidence], Iterable[Finding]] = lambda evidence: ()
    """What the rules cannot know. The rules always run, and so does the check that calls get their results."""
    must_answer: int = 1
    """The agent must answer this many replies. After them it may stop, since it may have reached its limit."""
    must_play: int | None = None
    """After this many replies the trial has shown what it can. By default it takes all, and the last one's results."""
    tolerates: Callable[[Finding], bool] = lambda found: False
    """Findings that are only warnings here."""
    may_merge: bool = False
    """Whether the agent may take a call out of the history because the batch holds an equal one."""
    goes_on: Callable[[Request], bool] = lambda request: True
    """Whether the model makes a call at this request, or answers early."""
    answer: str = "That is all I have."
    watched: bool = False
    """Whether the tool must be watched, which needs an agent in this process."""
    returns: Callable[[Any], Iterator[Any]] | None = None
    """What the watched tool returns in its runs, given what it returns in a plain call. Raises DoesNotApply."""
    has_second_user: bool = False
    """Whether the last reply is for another user, who comes when the first has an answer."""
