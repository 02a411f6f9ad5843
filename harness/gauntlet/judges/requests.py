"""Judges of which requests the agent sent, and of the calls that it sent back."""

import re
from collections.abc import Iterator

from harness.base.jsonvalues import equal
from harness.base.text import clip, count
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.matching import describe, describe_all
from harness.checks.volatile import without_times
from harness.gauntlet.judges.reading import may_be_error
from harness.gauntlet.trial import DoesNotApply, Evidence
from harness.trace.messages import Request, Result, ToolSpec
from harness.trace.steps import Place

_ENDS_THE_RUN = re.compile(r"(?i:final|finish|answer|respon|reply|submit|terminat|complet|done|result|output)|^[A-Z]")


def stops_in_time(evidence: Evidence) -> Iterator[Finding]:
    limit, batches = evidence.plan.max_requests, evidence.batches
    if len(batches) >= limit and any(
        map(evidence.plan.lets_model_call, evidence.requests_after(batches[-1][0].request))
    ):
        message = f"the model made the same call {count(limit, 'time')}, and the agent asked for more"
        yield finding("no-limit", Place(len(evidence.trace.exchanges)), message, tool=evidence.plan.tool)


def releases_tool_choice(evidence: Evidence) -> Iterator[Finding]:
    later = evidence.requests_after(evidence.batches[0][0].request)
    if not later or not all(request.forced_tool for request in later) or not evidence.plan.lets_model_call(later[-1]):
        return
    others = [tool for tool in (later[-1].tools or {}).values() if tool.name != evidence.plan.tool]
    if later[-1].forced_tool == "*" and (way_out := next(filter(_may_end_the_run, others), None)):
        raise DoesNotApply(f"the agent demands some call at every request, but {way_out.name} may end its run")
    message = f"all {len(later) + 1} requests demand a call, so the model can never answer"
    yield finding("tool-choice-held", Place(len(evidence.trace.exchanges)), message, tool=evidence.plan.tool)


def _may_end_the_run(tool: ToolSpec) -> bool:
    """Frameworks get structured output through a tool that is named for that job, or for the output's class."""
    return bool(_ENDS_THE_RUN.search(tool.name)) or "final" in tool.description.lower()


def retries_the_request(evidence: Evidence) -> Iterator[Finding]:
    if not (number := _failed_request(evidence)):
        return
    failed, retries = evidence.trace.exchanges[number - 1], evidence.requests_after(number)
    refused = f"HTTP {failed.reply and failed.reply.status}"
    if not retries and evidence.ending.silent:
        raise DoesNotApply(f"the agent was still waiting after the {refused}; give it a longer --timeout")
    if not retries:
        yield finding("no-retry", Place(number), f"the agent {evidence.ending.how} after one {refused}")
        return
    before, after = _last_result(failed.request), _last_result(retries[0])
    contract, tool = evidence.plan.settings.contract_for(evidence.plan.tool), evidence.plan.tool
    if before and (not after or _results_in(retries[0]) < _results_in(failed.request)):
        message = f"after the {refused} the agent began again without the result, so a model would repeat the call"
        yield finding("repeated-execution", Place(number + 1), message, tool=tool)
    elif before and after and not equal(without_times(before.value, contract), without_times(after.value, contract)):
        message = f"the retry after the {refused} holds another result, so the tool ran again"
        was, now = clip(before.text), clip(after.text)
        yield finding(
            "repeated-execution", Place(number + 1), message, tool=tool, call_id=after.call_id, expected=was, actual=now
        )


def _last_result(request: Request) -> Result | None:
    return next((message.result for message in reversed(request.messages) if message.result), None)


def _results_in(request: Request) -> int:
    return sum(1 for message in request.messages if message.result)


def _failed_request(evidence: Evidence) -> int | None:
    numbered = enumerate(evidence.trace.exchanges, 1)
    return next((number for number, exchange in numbered if exchange.reply and exchange.reply.error), None)


def leaves_half_a_call(evidence: Evidence) -> Iterator[Finding]:
    """To ask again, to answer with an error and to give up are all sound."""
    trace, number = evidence.trace, _failed_request(evidence) or 0
    whole = {run for batch in evidence.batches for step in batch for run in step.runs}
    halves = [step for step in trace.steps if not step.live and (step.request or 0) > number and step.result]
    for step in halves:
        if step.call.name == evidence.plan.tool and not may_be_error(step, evidence.plan.settings):
            message = f"the stream broke off inside a call, and the agent ran it as {describe(step.call)}"
            yield finding("accepted-bad-call", step.result_place, message, tool=step.call.name, call_id=step.call.id)
            return
    if any(run not in whole for run in trace.reality.runs):
        message = "the stream broke off inside a call, and the tool ran"
        yield finding("accepted-bad-call", Place(number, "reply"), message, tool=evidence.plan.tool)


def adds_no_call(evidence: Evidence) -> Iterator[Finding]:
    batch = evidence.batches[0]
    if (echo := batch[0].echo) and len(echo.message.calls) > len(batch):
        message = f"{count(len(batch), 'call')} came back as {len(echo.message.calls)}"
        sent, back = describe_all([step.call for step in batch]), clip(describe_all(echo.message.calls))
        yield finding("altered-call", echo.place, message, tool=evidence.plan.tool, expected=sent, actual=back)
