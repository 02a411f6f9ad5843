"""What the agent sends back is what the model said."""

import re
from collections import Counter
from collections.abc import Iterator

from harness.base.jsonvalues import equal
from harness.base.text import clip, show
from harness.checks.findings import Cause, Finding
from harness.checks.rule import rule
from harness.checks.trace import Trace
from harness.trace.messages import Call

_PORTABLE_ID = re.compile(r"[\w-]{1,40}", re.ASCII)  # some provider refuses any other, so an agent may replace it


@rule("altered-call", cause=Cause.HISTORY_DAMAGED, hint="send the model's call back as it came")
def altered_call(trace: Trace) -> Iterator[Finding]:
    live = [step for reply in trace.assembly.replies for step in reply.steps]
    if not live:
        return
    uses = Counter(step.call.id for step in live)
    for step in live:
        if not step.echo:
            continue
        asked, echoed = step.call, step.echo.call
        if asked.name != echoed.name:
            part, before, after = "name", show(asked.name), show(echoed.name)
        elif not _same_arguments(asked, echoed):
            part, before, after = "arguments", clip(asked.raw_arguments), clip(echoed.raw_arguments)
        elif not _same_id(asked, echoed) and uses[asked.id] == 1 and _PORTABLE_ID.fullmatch(asked.id):
            part, before, after = "id", show(asked.id), show(echoed.id)
        else:
            continue
        message = f"the {part} of the call to {asked.name} changed since the reply to request {step.request}"
        yield altered_call.finding(
            step.echo.place, message, tool=asked.name, call_id=asked.id, expected=before, actual=after
        )


def _same_id(asked: Call, echoed: Call) -> bool:
    """Frameworks put a prefix on an id to keep it unique, or go by another id that the model gave the same call."""
    return not echoed.id or echoed.id.endswith(asked.id) or echoed.id in (asked.raw or {}).values()


def _same_arguments(asked: Call, echoed: Call) -> bool:
    """Servers refuse malformed arguments in a history, so an agent may blank them, or wrap the text in an object."""
    if asked.raw_arguments == echoed.raw_arguments:
        return True
    if asked.arguments is None:
        return echoed.arguments is not None and list(echoed.arguments.values()) in ([], [asked.raw_arguments])
    return equal(asked.arguments, echoed.arguments)


@rule(
    "dropped-field",
    cause=Cause.HISTORY_DAMAGED,
    hint="send the model's whole message back, rather than a copy of the fields you know",
)
def dropped_field(trace: Trace) -> Iterator[Finding]:
    for reply in trace.assembly.replies:
        echoes = [step.echo for step in reply.steps if step.echo]
        kept = {value for echo in echoes for _, value in echo.message.reasoning}
        lost = [name for name, value in reply.message.reasoning if value not in kept]
        if echoes and lost:
            message = f"the reply to request {reply.request} came back without its {', '.join(dict.fromkeys(lost))}"
            call = reply.steps[0].call
            yield dropped_field.finding(echoes[0].place, message, tool=call.name, call_id=call.id)
