"""Check what the user chose, and fill in the rest."""

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json
from harness.base.text import show
from harness.gauntlet.trial import Plan
from harness.settings import Settings


def plan_for(
    tool: str, settings: Settings, prompt: str | None, arguments: Json, side_answer: str | None, max_requests: int
) -> Plan:
    given = [] if arguments is None else arguments if isinstance(arguments, list) and arguments else [arguments]
    if not all(isinstance(each, dict) for each in given):
        raise UsageError(f"the arguments must be a JSON object, or a list of them, not {show(arguments)}")
    if not 5 <= max_requests <= 2000:
        raise UsageError("the most requests must be from 5 to 2,000")
    prompt = f"Please use {tool}, and tell me what it says." if prompt is None else prompt
    return Plan(tool, settings, prompt, given, "OK" if side_answer is None else side_answer, max_requests)
