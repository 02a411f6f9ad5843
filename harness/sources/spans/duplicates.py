"""Of several spans that saw the same request or the same run, keep the one that saw it best."""

from collections.abc import Callable, Hashable

from harness.base.jsonvalues import MISSING
from harness.sources.spans.content.requests import SeenRequest
from harness.sources.spans.content.tool_spans import SeenRun, SpanRun
from harness.sources.spans.kinds import instrumentation_of
from harness.sources.spans.span import Span
from harness.trace.messages import Exchange, name_and_arguments, whole_message

IsInside = Callable[[Span, Span], bool]
"""Whether the first span descends from the second, with no tool's span between them."""


def distinct_requests(seen: list[SeenRequest], is_inside: IsInside) -> list[SeenRequest]:
    """From spans of one trace. The inner span is nearer to what was sent, so it wins unless it holds less."""
    kept: list[SeenRequest] = []

    def rank(each: SeenRequest) -> tuple[bool, bool, bool]:
        is_outer = any(is_inside(other.span, each.span) for other in seen)
        if each.exchange is None:  # the framework's span tells best which setting is off
            return True, True, not is_outer
        return False, bool(each.gap), is_outer

    for each in sorted(seen, key=rank) if len(seen) > 1 else seen:
        duplicate = next((other for other in kept if _are_one_request(each, other, is_inside)), None)
        if duplicate is None:
            kept.append(each)
        elif duplicate.exchange and each.exchange:
            duplicate.exchange.request.tools = duplicate.exchange.request.tools or each.exchange.request.tools
    return kept


def distinct_runs(seen: list[SeenRun], is_inside: IsInside) -> list[SeenRun]:
    """From spans of one trace. An outer span may hold several attempts, or hide the failure of one."""
    kept: list[SeenRun] = []
    for each in sorted(seen, key=lambda each: each.run.failure is None):
        same_tool = [other for other in seen if other is not each and other.run.tool == each.run.tool]
        duplicates = [other for other in same_tool if is_inside(other.span, each.span)]
        duplicates = duplicates or [other for other in same_tool if other in kept and _are_one_run(each, other)]
        if not duplicates:
            kept.append(each)
        for duplicate in duplicates:
            _complete(duplicate.run, each.run)
    return kept


def content_key(exchange: Exchange) -> Hashable:
    """The same for two instrumentations' accounts of one exchange."""
    return _history_key(exchange), _reply_key(exchange)


def last_call_id(exchange: Exchange) -> str:
    """Of the reply, or else of the history. Empty if there is none."""
    messages = filter(None, (whole_message(exchange), *reversed(exchange.request.messages)))
    return next((message.calls[-1].id for message in messages if message.calls), "")


def _are_one_request(one: SeenRequest, other: SeenRequest, is_inside: IsInside) -> bool:
    if not _overlap(one.span, other.span):
        return False
    are_nested = is_inside(one.span, other.span) or is_inside(other.span, one.span)
    has_another_instrumentation = instrumentation_of(one.span) != instrumentation_of(other.span)
    if not (one.exchange and other.exchange):
        are_timed_siblings = one.span.parent == other.span.parent and bool(one.span.start)
        return are_nested or (has_another_instrumentation and are_timed_siblings)
    if _has_failed(one.exchange) != _has_failed(other.exchange):
        return False
    same_history = _history_key(one.exchange) == _history_key(other.exchange)
    same_reply = _reply_key(one.exchange) == _reply_key(other.exchange)
    if are_nested:
        return same_history or same_reply
    reply_ids = {each.reply.id for each in (one.exchange, other.exchange) if each.reply}
    call_ids = {last_call_id(one.exchange), last_call_id(other.exchange)}
    if len(call_ids - {""}) > 1 and same_reply:  # as when two models are asked the same
        return False
    is_a_copy = "" not in call_ids and one.exchange.request.messages == other.exchange.request.messages
    has_one_id = len(reply_ids) == 1 and ("" not in reply_ids or is_a_copy)
    return same_history and (same_reply or bool(one.gap or other.gap)) and (has_another_instrumentation or has_one_id)


def _are_one_run(one: SeenRun, other: SeenRun) -> bool:
    """Two spans of one name are two runs, unless one holds the other."""
    if one.span.name == other.span.name or not _overlap(one.span, other.span):
        return False
    if one.run.call_id and other.run.call_id:
        return one.run.call_id == other.run.call_id
    return one.run.arguments == other.run.arguments or not (one.run.has_arguments and other.run.has_arguments)


def _complete(run: SpanRun, other: SpanRun) -> None:
    run.call_id = run.call_id or other.call_id
    if not run.has_arguments:
        run.arguments, run.has_arguments = other.arguments, other.has_arguments
    if run.value is MISSING and not run.failure:
        run.value, run.failure = other.value, other.failure


def _overlap(one: Span, other: Span) -> bool:
    if not (one.start and other.start):
        return True
    return one.start <= (other.end or other.start) and other.start <= (one.end or one.start)


def _has_failed(exchange: Exchange) -> bool:
    return bool(exchange.reply and exchange.reply.error)


def _history_key(exchange: Exchange) -> Hashable:
    """Instrumentations differ in how they write results and system prompts, but not in the user's words."""
    messages = exchange.request.messages
    asked = next((message.text.strip() for message in reversed(messages) if message.role == "user"), "")
    return asked, sum(message.role in ("user", "tool") for message in messages)


def _reply_key(exchange: Exchange) -> Hashable:
    if not (exchange.reply and (said := exchange.reply.message)):
        return None
    return tuple(map(name_and_arguments, said.calls)) or said.text.strip()
