"""Anthropic Messages."""

from harness.wire.anthropic import flaws, read, stream, write
from harness.wire.anthropic.client import CLIENT
from harness.wire.anthropic.provider import PROVIDER, write_error
from harness.wire.anthropic.replay_key import replay_key
from harness.wire.errors import read_error
from harness.wire.fields import first_object
from harness.wire.http import ParsedRequest
from harness.wire.protocol import LogDetection, LoggedHistory, WireFormat
from harness.wire.sse import SSE
from harness.wire.unread.history import unread_part


def _matches(request: ParsedRequest) -> bool:
    if not isinstance(request.body.get("messages"), list):
        return False
    if request.path.endswith((":rawPredict", ":streamRawPredict")):  # on Vertex
        return "anthropic_version" in request.body and not request.path.endswith(write.COUNTING_PATHS)
    return request.path.endswith("/messages") and "model" in request.body


def _is_likely(log: LoggedHistory) -> bool:
    return "system" in log.body or "input_schema" in first_object(log.body.get("tools"))


ANTHROPIC = WireFormat(
    name="anthropic",
    title="Anthropic Messages",
    provider=PROVIDER,
    framing=SSE,
    client=CLIENT,
    in_logs=LogDetection(
        history_key="messages",
        block_types=frozenset({"tool_use", "tool_result", "server_tool_use"}),
        unread_part=unread_part,
        is_likely=_is_likely,
    ),
    matches=_matches,
    read_request=read.request,
    reads_in_parts=lambda request: not request._tool_changes,
    replay_key=replay_key,
    find_flaws=flaws.request_flaws,
    read_reply=read.reply,
    assemble=stream.assemble,
    read_error=read_error,
    write_document=write.document,
    write_usage=write.usage,
    write_events=write.events,
    is_fragment=write.is_fragment,
    write_error=write_error,
    quirks=frozenset({"reasoning-item", "dropped-stream"}),
    always_has_ids=True,
    most_calls=read.most_calls,
    new_server_state=lambda: write.token_count,
    result_flaws=flaws.result_flaws,
    carries_any_arguments=lambda request: request.stream,  # only a stream carries the arguments as text
)
