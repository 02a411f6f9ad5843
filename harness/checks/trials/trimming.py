"""However a history is trimmed, the model still needs its instructions and its task."""

from collections.abc import Iterator

from harness.base.text import clip
from harness.checks.findings import Cause, Finding, Severity
from harness.checks.rule import Rule
from harness.checks.trials.evidence import Evidence, lets_model_call
from harness.trace.messages import Request
from harness.trace.steps import Place

LOST_CONTEXT = Rule(
    "lost-context", cause=Cause.HISTORY_DAMAGED, hint="keep the system prompt and the user's message out of trimming"
)


def keeps_its_context(evidence: Evidence) -> Iterator[Finding]:
    """Each loss is reported at the first request that shows it."""
    numbered = [(number, exchange.request) for number, exchange in enumerate(evidence.trace.exchanges, 1)]
    (start, first), *later = [pair for pair in numbered if lets_model_call(pair[1], evidence.tool)]
    for number, request in later:
        if lost := _lost_system_prompt(first, request):
            yield LOST_CONTEXT.finding(Place(number), "the system prompt is gone", expected=clip(lost))
            break
    for number, request in later:
        if lost := _lost_user_message(first, request, evidence.prompt):
            may_be_summarised = any(not lets_model_call(side, evidence.tool) for _, side in numbered[start:number])
            has_another = bool(_texts(request, "user"))
            if may_be_summarised and has_another:
                continue
            severity: Severity = "warning" if may_be_summarised or has_another else "error"
            message = "the user's message is gone" + ("" if has_another else ", and no other stands in its place")
            yield LOST_CONTEXT.finding(Place(number), message, severity=severity, expected=clip(lost))
            break


def _lost_system_prompt(first: Request, request: Request) -> str | None:
    """A prompt may change as the conversation goes on. A server that holds the history keeps no `instructions`."""
    prompts = [message for message in first.messages if message.role == "system" and message.text]
    if _is_held_by_the_server(request):
        prompts = [message for message in prompts if message.path == "instructions"]
    if not prompts or any(_texts(request, "system")) or _holds(request, prompts[0].text):
        return None
    return prompts[0].text


def _lost_user_message(first: Request, request: Request, prompt: str) -> str | None:
    if _is_held_by_the_server(request) or not (said := _texts(first, "user")):
        return None
    task = prompt if prompt.strip() and _holds(first, prompt) else said[-1]
    return None if _holds(request, task) else task


def _is_held_by_the_server(request: Request) -> bool:
    return bool(request.previous_reply or request.conversation)


def _texts(request: Request, role: str) -> list[str]:
    return [message.text for message in request.messages if message.role == role]


def _holds(request: Request, text: str) -> bool:
    return any(text.strip() in message.text for message in request.messages)
