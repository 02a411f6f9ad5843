"""Check what the user chose, and fill in the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import show
from harness.settings import Settings

DEFAULT_TIMEOUT = 30


@dataclass(frozen=True)
class GauntletPlan:
    """It holds for every trial."""

    tool: str
    settings: Settings
    prompt: str
    arguments: Sequence[JsonObject]
    side_answer: str
    """The reply to any request that does not offer the tool, such as one for a title or a route."""
    max_requests: int
    timeout: float
    """Seconds of silence after which the agent has hung."""


def plan_for(
    tool: str,
    settings: Settings,
    prompt: str | None,
    arguments: Json,
    side_answer: str | None,
    max_requests: int,
    timeout: float | None = None,
) -> GauntletPlan:
    given = arguments if isinstance(arguments, list) and arguments else [arguments]
    if arguments is None:
        given = []
    if not all(isinstance(each, dict) for each in given):
        raise UsageError(f"the arguments must be a JSON object, or a list of them, not {show(arguments)}")
    if not 5 <= max_requests <= 2000:
        raise UsageError("the most requests must be from 5 to 2,000")
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout <= 86_400):
        raise UsageError("give --timeout a number of seconds above 0, and at most a day")
    return GauntletPlan(
        tool=tool,
        settings=settings,
        prompt=f"Please use {tool}, and tell me what it says." if prompt is None else prompt,
        arguments=given,
        side_answer="OK" if side_answer is None else side_answer,
        max_requests=max_requests,
        timeout=timeout or settings.timeout or DEFAULT_TIMEOUT,
    )
