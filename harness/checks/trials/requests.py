"""Checks of which requests the agent sent, and of the calls that it sent back."""

import re
from collections.abc import Iterator

from harness.base.jsonvalues import equal
from harness.base.text import clip, count
from harness.checks.findings import Cause, Finding
from harness.checks.matching import describe, describe_all
from harness.checks.rule import Rule
from harness.checks.rules.arguments import accepted_bad_call
from harness.checks.rules.executions import repeated_execution
from harness.checks.rules.history import altered_call
from harness.checks.status import may_be_failure
from harness.checks.trials.comparing import markers_in
from harness.checks.trials.evidence import DoesNotApply, Evidence, NotPlayedOut, lets_model_call
from harness.checks.volatile import without_times
from harness.trace.messages import Request, Result, ToolSpec
from harness.trace.steps import Place

NO_LIMIT = Rule("no-limit", cause=Cause.REPEATED, hint="stop after a fixed number of requests in one user turn")
TOOL_CHOICE_HELD = Rule(
    "tool-choice-held", cause=Cause.REPEATED, hint='go back to tool_choice "auto" once the call has been made'
)
NO_RETRY = Rule("no-retry", cause=Cause.RESULT_NOT_RETURNED, hint="send the same request again, after a pause")

_ENDS_THE_RUN = re.compile(r"(?i:final|finish|answer|respon|reply|submit|terminat|complet|done|result|output)|^[A-Z]")


def stops_in_time(evidence: Evidence) -> Iterator[Finding]:
    limit, batches = evidence.max_requests, evidence.batches
    if len(batches) < limit:
        return
    last = batches[-1][0].request or 0
    if any(lets_model_call(request, evidence.tool) for request in evidence.requests_after(last)):
        message = f"the model made the same call {count(limit, 'time')}, and the agent asked for more"
        yield NO_LIMIT.finding(Place(last + 1), message, tool=evidence.tool)


def releases_tool_choice(evidence: Evidence) -> Iterator[Finding]:
    later = evidence.requests_after(evidence.batches[0][0].request)
    always_forced = later and all(request.forced_tool for request in later)
    if not (always_forced and lets_model_call(later[-1], evidence.tool)):
        return
    others = [tool for tool in (later[-1].tools or {}).values() if tool.name != evidence.tool]
    if later[-1].forced_tool == "*" and (way_out := next(filter(_may_end_the_run, others), None)):
        raise DoesNotApply(f"the agent demands some call at every request, but {way_out.name} may end its run")
    message = f"all {len(later) + 1} requests demand a call, so the model can never answer"
    yield TOOL_CHOICE_HELD.finding(Place(len(evidence.trace.exchanges)), message, tool=evidence.tool)


def _may_end_the_run(tool: ToolSpec) -> bool:
    """Frameworks get structured output through a tool that is named for that job, or for the output's class."""
    return bool(_ENDS_THE_RUN.search(tool.name)) or "final" in tool.description.lower()


def retries_the_request(evidence: Evidence) -> Iterator[Finding]:
    if not (number := _failed_request(evidence)):
        return
    failed, retries = evidence.trace.exchanges[number - 1], evidence.requests_after(number)
    refused = f"HTTP {failed.reply and failed.reply.status}"
    if not retries and evidence.fell_silent:
        raise NotPlayedOut(f"the agent was still waiting after the {refused}; give it a longer --timeout")
    if not retries:
        yield NO_RETRY.finding(Place(number), f"the agent {evidence.how_it_ended} after one {refused}")
        return
    before, after = _last_result(failed.request), _last_result(retries[0])
    contract, tool = evidence.trace.settings.contract_for(evidence.tool), evidence.tool
    if before and (not after or _results_in(retries[0]) < _results_in(failed.request)):
        message = f"after the {refused} the agent began again without the result, so a model would repeat the call"
        yield repeated_execution.finding(Place(number + 1), message, tool=tool)
    elif before and after and not equal(without_times(before.value, contract), without_times(after.value, contract)):
        message = f"the retry after the {refused} holds another result, so the tool ran again"
        was, now = clip(before.text), clip(after.text)
        yield repeated_execution.finding(
            Place(number + 1), message, tool=tool, call_id=after.call_id, expected=was, actual=now
        )


def _last_result(request: Request) -> Result | None:
    return next((message.result for message in reversed(request.messages) if message.result), None)


def _results_in(request: Request) -> int:
    return sum(1 for message in request.messages if message.result)


def _failed_request(evidence: Evidence) -> int | None:
    numbered = enumerate(evidence.trace.exchanges, 1)
    return next((number for number, exchange in numbered if exchange.reply and exchange.reply.error), None)


def never_runs_half_a_call(evidence: Evidence) -> Iterator[Finding]:
    """To ask again, to answer with an error and to give up are all sound."""
    trace, number = evidence.trace, _failed_request(evidence) or 0
    whole = {run for batch in evidence.batches for step in batch for run in step.runs}
    halves = [step for step in trace.steps if not step.live and (step.request or 0) > number and step.result]
    for step in halves:
        if step.call.name == evidence.tool and not may_be_failure(step, evidence.trace.settings):
            message = f"the stream broke off inside a call, and the agent ran it as {describe(step.call)}"
            yield accepted_bad_call.finding(step.result_place, message, tool=step.call.name, call_id=step.call.id)
            return
    if any(run not in whole for run in trace.executions.runs):
        message = "the stream broke off inside a call, and the tool ran"
        yield accepted_bad_call.finding(Place(number, "reply"), message, tool=evidence.tool)


def adds_no_call(evidence: Evidence) -> Iterator[Finding]:
    batch = evidence.batches[0]
    if (echo := batch[0].echo) and len(echo.message.calls) > len(batch):
        message = f"{count(len(batch), 'call')} came back as {len(echo.message.calls)}"
        sent, back = describe_all([step.call for step in batch]), clip(describe_all(echo.message.calls))
        yield altered_call.finding(echo.place, message, tool=evidence.tool, expected=sent, actual=back)


def keeps_the_characters(evidence: Evidence) -> Iterator[Finding]:
    """Of the text beside a call, which an agent may also leave out. `altered-call` sees to the arguments."""
    step = evidence.batches[0][0]
    said = step.message.text
    for number, exchange in enumerate(evidence.trace.exchanges, 1):
        for message in exchange.request.messages:
            is_the_same_text = message.role == "assistant" and markers_in(message.text) & markers_in(said)
            if is_the_same_text and said not in message.text:
                problem = "the text beside the call came back with other characters"
                yield altered_call.finding(Place(number, message.path), problem, expected=said, actual=message.text)
                return
