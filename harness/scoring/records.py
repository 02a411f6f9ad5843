"""The nouns of scoring: a case is put to a variant, which gives a sample, which gets a grade."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from harness.checks.findings import Finding
from harness.checks.matching import CallsMatch
from harness.trace.messages import Call, Message, ToolSpec

DEFAULT_VARIANT = "default"


class Grade(NamedTuple):
    verdict: CallsMatch
    right_tools: bool
    """Whether the tools' names are right, whatever the arguments."""
    expected_tools: tuple[str, ...]
    called_tools: tuple[str, ...]


class AnswerKey(Protocol):
    """What is right for a case. `str` gives it as short text."""

    def grade(self, calls: Sequence[Call]) -> Grade: ...


@dataclass(slots=True)
class Case:
    id: str
    prompt: str
    """Empty where the history ends on what the model must answer."""
    key: AnswerKey
    tools: Mapping[str, ToolSpec] | None = None
    history: Sequence[Message] = ()
    tags: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Variant:
    name: str
    model: str | None = None
    system: str | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)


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
    crash: str | None = None
    """The user's agent raised, which is a wrong answer."""
    inference_error: str | None = None
    """A provider failure in a BFCL result file, which BFCL judges as it would any text."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency: float | None = None
    findings: Sequence[Finding] | None = None
    """What the rules found in the conversation behind the sample. None where they have not run."""


class GradedSample(NamedTuple):
    case: Case
    sample: Sample
    grade: Grade
