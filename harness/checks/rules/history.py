"""What the agent sends back is what the model said."""

import re
from collections import Counter
from collections.abc import Iterator

from harness.base.jsonvalues import equal
from harness.base.text import clip, show
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.trace.messages import Call

_PORTABLE_ID = re.compile(r"[\w-]{1,40}", re.ASCII)  # some provider refuses any other, so an agent may replace it


def altered_calls(trace: Trace, settings: Settings) -> Iterator[Finding]:
    live = [step for step in trace.steps if step.live]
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
        yield finding(
            "altered-call", step.echo.place, message, tool=asked.name, call_id=asked.id, expected=before, actual=after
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


def dropped_fields(trace: Trace, settings: Settings) -> Iterator[Finding]:
    if not any(step.echo for step in trace.assembly.steps):  # as in every log
        return
    for conversation in trace.conversations:
        for batch in conversation.batches:
            echoes = [step.echo for step in batch if step.echo]
            if not (echoes and batch[0].message.reasoning):
                continue
            kept = {value for echo in echoes for _, value in echo.message.reasoning}
            lost = [name for name, value in batch[0].message.reasoning if value not in kept]
            if lost:
                names = ", ".join(dict.fromkeys(lost))
                message = f"the reply to request {batch[0].request} came back without its {names}"
                yield finding(
                    "dropped-field", echoes[0].place, message, tool=batch[0].call.name, call_id=batch[0].call.id
                )
