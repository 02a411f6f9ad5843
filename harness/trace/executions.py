"""What really ran."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from harness.trace.steps import Run


@dataclass(frozen=True, slots=True)
class Executions:
    """The watched tools, their runs and the user's consents. A log that has only messages does not show these."""

    runs: Sequence[Run] = ()
    """In the order in which they began."""
    watched: Set[str] = frozenset()
    """The names of the watched tools."""
    consents: Mapping[str, float] | None = None
    """When the user first agreed to each tool."""
    every_consent: Sequence[tuple[str, float]] = ()
    """Each time that the user agreed to a tool, with its name."""
    cached: Set[str] = frozenset()
    """The watched tools that sit behind a cache, which may answer a call without a run."""
