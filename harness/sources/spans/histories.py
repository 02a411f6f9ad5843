"""Make up for histories that were recorded only in part, or else leave them out."""

from harness.sources.protocol import Row, Transcript
from harness.sources.spans.content import unread
from harness.trace.messages import Call, Exchange, Request, whole_message


def with_whole_histories(transcript: Transcript) -> tuple[Transcript, list[tuple[Row, str]]]:
    """Also returns the row of each request that is left out, and why."""
    exchanges: list[Exchange] = []
    rows, left_out = [], []
    for row, exchange in zip(transcript.rows, transcript.exchanges, strict=True):
        if _holds_only_results(exchange) and not _link_to_its_calls(exchange.request, exchanges):
            left_out.append((row, unread.NO_EARLIER_CALL))
        else:
            exchanges.append(exchange)
            rows.append(row)
    _share_arguments(exchanges)
    return transcript._replace(exchanges=exchanges, rows=rows), left_out


def _holds_only_results(exchange: Exchange) -> bool:
    """Whether it was answered although it has nothing but results. Then the server or the span leaves out the rest."""
    request = exchange.request
    if request.previous_reply or request.conversation or (exchange.reply and exchange.reply.error):
        return False
    return {message.role for message in request.messages} - {"system"} == {"tool"}


def _link_to_its_calls(request: Request, earlier: list[Exchange]) -> bool:
    """Name the reply that it answers, as `previous_response_id` does."""
    ids = {message.result.call_id for message in request.messages if message.result}
    for number in reversed(range(len(earlier))):
        said, reply = whole_message(earlier[number]), earlier[number].reply
        if said and reply and any(call.id in ids or not call.id for call in said.calls):
            request.previous_reply = reply.id = reply.id or f"request {number + 1}"
            request._pairs_by_name |= earlier[number].request._pairs_by_name
            return True
    return False


def _share_arguments(exchanges: list[Exchange]) -> None:
    """A call may be whole in one span and cut off or redacted in the next. That is not the agent's doing."""
    messages = [message for exchange in exchanges for message in (*exchange.request.messages, whole_message(exchange))]
    calls = [call for message in messages if message for call in message.calls if call.id]
    copies: dict[tuple[str, str], list[Call]] = {(call.id, call.name): [] for call in calls if call._is_partial}
    for call in calls:
        if (call.id, call.name) in copies:
            copies[call.id, call.name].append(call)
    for same_call in copies.values():
        best = min(same_call, key=lambda call: call._is_partial)
        for call in same_call:
            if call._is_partial:
                call.raw_arguments, call._arguments = best.raw_arguments, best.arguments
                call.kind, call._is_partial = best.kind, best._is_partial
