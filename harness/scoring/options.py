"""What a score run can be told. The flags of `harness score` and the keywords of `harness.score` are these names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.base.text import unknown
from harness.model.cassettes import RECORD_MODES

DEFAULT_CONCURRENCY = 4
"""For an endpoint. An agent is called once at a time unless the user says otherwise: it may not be thread-safe."""

_ONLY_FOR_ASKING = (
    "agent",
    "model",
    "system",
    "descriptions",
    "parameters",
    "repeats",
    "base_url",
    "cassettes",
    "record",
)
_LOWEST = {"repeats": 1, "concurrency": 1, "retries": 0}


@dataclass(frozen=True, kw_only=True)
class Options:
    outputs: Any = None
    agent: Callable[..., Any] | str | None = None
    tools: Any = None
    model: str | Sequence[str] | None = None
    system: str | Mapping[str, str | None] | None = None
    descriptions: Mapping[str, Mapping[str, str] | None] | None = None
    parameters: Mapping[str, Any] | None = None
    repeats: int | None = None
    base_url: str | None = None
    concurrency: int | None = None
    timeout: float = 120.0
    retries: int = 5
    cassettes: Path | str | None = None
    record: str | None = None
    variant: str | Sequence[str] | None = None
    tag: str | Sequence[str] | None = None
    shard: str | None = None
    out: Path | str | None = None
    min_accuracy: float | None = None
    baseline: Any = None

    def __post_init__(self) -> None:
        for name in _ONLY_FOR_ASKING:
            if self.outputs is not None and getattr(self, name) is not None:
                raise UsageError(f"{name} has no effect on saved outputs; give one or the other")
        for name, lowest in _LOWEST.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and value >= lowest):
                raise UsageError(f"{name} must be a whole number of at least {lowest}, not {value!r}")
        if not self.timeout > 0:
            raise UsageError(f"timeout must be more than 0 seconds, not {self.timeout}")
        if self.min_accuracy is not None and not 0 <= self.min_accuracy <= 1:
            raise UsageError(f"the minimum accuracy is a fraction such as 0.9, not {self.min_accuracy}")
        if self.record not in (None, *RECORD_MODES):
            raise UsageError(unknown("record mode", self.record, RECORD_MODES))
        if self.agent is not None and self.base_url:
            raise UsageError("base_url has no effect on an agent, which has its own client")
        if self.record and self.cassettes is None:
            raise UsageError("record needs a folder for the recordings: give cassettes too")


OPTION_NAMES = tuple(field.name for field in fields(Options))
