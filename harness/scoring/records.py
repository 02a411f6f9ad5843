"""The data of scoring: a variant answers a case, which gives a sample, which is then graded."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from harness.base.errors import JUDGE, SIMULATED_USER, AssistingModelFailed
from harness.base.jsonvalues import Json, JsonObject
from harness.base.redaction import Credential
from harness.checks.findings import Finding
from harness.checks.matching import CallsMatch, match_calls
from harness.checks.scores import CheckScore
from harness.trace.messages import Call, Message, ToolSpec

if TYPE_CHECKING:  # the runner takes long to import, and plain cases do without it
    from harness.runner.tasks import Task

DEFAULT_VARIANT = "default"
NOT_ASKED = "not asked"
"""How a sample's `error` begins where the run gave up before it."""


class Grade(NamedTuple):
    """A sample's calls against a case's answer key."""

    match: CallsMatch
    right_tools: bool
    """Whether the tools' names are right, whatever the arguments."""
    expected_tools: tuple[str, ...]
    called_tools: tuple[str, ...]


class AnswerKey(Protocol):
    """The right calls for a case. `str` gives them as short text."""

    def grade(self, calls: Sequence[Call]) -> Grade: ...


class AnyCalls:
    """For a case that says nothing of its calls."""

    def grade(self, calls: Sequence[Call]) -> Grade:
        return Grade(match_calls([], []), True, (), tuple(call.name for call in calls))

    def __str__(self) -> str:
        return ""


@dataclass(slots=True)
class Case:
    id: str
    prompt: str
    """Empty where the history ends on what the model must answer."""
    key: AnswerKey
    tools: Mapping[str, ToolSpec] | None = None
    history: Sequence[Message] = ()
    tags: Sequence[str] = ()
    history_format: str = ""
    """The wire format in which the history was written."""
    written_history: Json = None
    task: "Task | None" = None
    """How an agent plays it, and what it expects beyond the `key`. None for one turn that expects only calls."""
    is_scenario: bool = False

    @property
    def expects_calls(self) -> bool:
        """Whether it says which calls are right. Otherwise the figures on tools leave it out."""
        return not isinstance(self.key, AnyCalls)

    @property
    def messages(self) -> list[Message]:
        """The history, and then the prompt."""
        if not self.prompt:
            return list(self.history)
        return [*self.history, Message("user", self.prompt)]


class SampleFailure(NamedTuple):
    """The one reason why a sample failed."""

    reason: str
    """That the agent crashed, the matcher's reason, or the name of a rule."""
    message: str
    path: str
    """Which argument is wrong, if one is."""
    expected: str
    actual: str


class KeptGrade(NamedTuple):
    """How a sample's calls were graded before a secret in it was hidden."""

    answer_key: str
    """What the case expected then, redacted too."""
    failure: SampleFailure | None
    right_tools: bool


class Usage(NamedTuple):
    """The tokens of one request. A count is None where the provider did not give it."""

    model: str
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    """These two are parts of `input_tokens`."""


@dataclass(slots=True)
class Sample:
    """One answer of one variant to one case."""

    case: str
    variant: str
    trial: int
    calls: Sequence[Call] = ()
    text: str | None = None
    error: str | None = None
    """The provider failed, so the sample says nothing about the model."""
    out_of_quota: bool = False
    """Whether that is because the account has no credit left. It is not saved."""
    cut_off: str | None = None
    """Why the reply ended early, if it did: "length" or "content_filter"."""
    rejected_call: str | None = None
    """What the provider said when it rejected the model's call, which is a wrong answer."""
    crash: str | None = None
    """The user's agent raised, which is a wrong answer."""
    inference_error: str | None = None
    """A provider failure in a BFCL result file, which BFCL judges as it would any text."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency: float | None = None
    usage: Sequence[Usage] = ()
    cost: float | None = None
    """In dollars."""
    findings: Sequence[Finding] | None = None
    """What the rules found in the conversation behind the sample. None where they have not run."""
    checked: str | None = None
    """The digest of the expectations, beyond its calls, that those findings take in."""
    scores: Mapping[str, CheckScore] | None = None
    conversation: list[JsonObject] | None = field(default=None, repr=False)
    kept: KeptGrade | None = None
    tool_descriptions: Mapping[str, str] | None = None
    """Those of the tools that it confused, as they were offered."""
    earlier_reason: str | None = None
    """Why it failed in the score run that it was read from."""
    keys: Collection[Credential] = field(default=(), repr=False)
    """The credentials that the conversation behind the sample named. They are hidden in it, and never saved."""


@dataclass(slots=True)
class GradedSample:
    case: Case
    sample: Sample
    failure: SampleFailure | None
    right_tools: bool
    expected_tools: tuple[str, ...]
    called_tools: tuple[str, ...]
    answer_key: str = ""
    """What the case expects, as text. It is set, without its secrets, on a sample that is to be saved."""

    @property
    def passed(self) -> bool:
        return self.failure is None


def failed_role(sample: Sample) -> str | None:
    """The simulated user or the judge, if its failure is the sample's `error`."""
    for role in (SIMULATED_USER, JUDGE):
        if (sample.error or "").startswith(str(AssistingModelFailed(role, ""))):
            return role
    return None
