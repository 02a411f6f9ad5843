"""A Scenario says what happens in one run of an agent. A score case, a gauntlet trial and `exec` are all one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.base.jsonvalues import JsonObject
from harness.checks.findings import Finding
from harness.checks.review import Review
from harness.checks.trace import Trace
from harness.model.script import ScriptStep, When
from harness.runner.ending import Ending
from harness.runner.limits import Limits


@dataclass(frozen=True)
class Expectations:
    """Of one turn, or of all turns together."""

    checks: Sequence[Callable[[Trace], object]] = ()
    """Each is given that part of the Trace, and raises CheckFailed."""
    unchanged: Callable[[], Any] | None = None
    """Reads a state that must be the same afterwards."""


@dataclass(frozen=True)
class Turn:
    user: str | None
    """What the user says. None for a program that reads the terminal, or nothing."""
    script: Sequence[ScriptStep | When] | None = None
    """Replies that join the model's script when this turn begins."""
    consent: Sequence[str] = ()
    expect: Expectations = Expectations()


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """The model's side is the turns' scripts if they have any, else the cassette, or the live model if it records."""

    turns: Sequence[Turn]
    cassette: Path | None = None
    record: str = "none"
    record_command: list[str] | None = None
    settings: Sequence[JsonObject] = ()
    """Tables of `[tool.harness]` keys, each on top of the one before."""
    watch: Sequence[Mapping[str, Any]] = ()
    """For each, a `tool` and the options of `Model.watch`."""
    faults: Sequence[Mapping[str, Any]] = ()
    """For each, the arguments of `Model.fault`."""
    expect: Expectations = Expectations()
    expect_findings: Sequence[str] = ()
    limits: Limits = field(default_factory=Limits)
    review: Callable[[Trace, Ending], Review] = lambda trace, ending: Review()
    """What the scenario's author knows that the rules do not, such as which odd calls were scripted on purpose."""
    saves_recording_on_crash: bool = False
    """Whether a run in which the agent raised is a whole run, whose recording replaces an older one."""


@dataclass(frozen=True)
class RunResult:
    trace: Trace
    findings: list[Finding]
    """Those that count, errors first."""
    ending: Ending
    seconds: float
    """How long the turns took."""
    met_every_fault: bool
