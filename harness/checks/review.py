"""What a job tells `judge` about one run."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from harness.checks.findings import Finding


@dataclass(frozen=True, slots=True)
class Review:
    """What is known of a run beyond its Trace."""

    findings: Sequence[Finding] = ()
    """Such as an unmet expectation, a reply left in the script, or a program's exit status."""
    expected: Collection[str] = ()
    """The rules that must fire. Their findings become warnings."""
    excused: Callable[[Finding], bool] = lambda found: False
    """Findings that say nothing of the agent, since the scenario itself caused them. They are dropped."""
    tolerated: Callable[[Finding], bool] = lambda found: False
    """Findings that are only warnings here."""
