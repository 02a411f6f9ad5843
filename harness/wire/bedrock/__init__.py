"""Amazon Bedrock: Converse, and Anthropic Messages inside InvokeModel."""

from dataclasses import replace

from harness.wire.anthropic import ANTHROPIC
from harness.wire.bedrock import flaws, in_logs, invoke, read, stream, write
from harness.wire.bedrock.client import CLIENT, INVOKE_CLIENT
from harness.wire.bedrock.event_stream import EVENT_STREAM
from harness.wire.bedrock.provider import AWS, token_counter, write_error
from harness.wire.bedrock.replay_key import replay_key
from harness.wire.errors import read_error
from harness.wire.http import ParsedRequest
from harness.wire.protocol import LogDetection, WireFormat


def _matches(request: ParsedRequest) -> bool:
    return read.target_of(request.path).action in ("converse", "converse-stream")


BEDROCK = WireFormat(
    name="bedrock",
    title="Bedrock Converse",
    provider=AWS,
    framing=EVENT_STREAM,
    client=CLIENT,
    in_logs=in_logs.DETECTION,
    matches=_matches,
    read_request=read.request,
    replay_key=replay_key,
    find_flaws=flaws.request_flaws,
    definition_flaws=flaws.definition_flaws,
    tool_definitions=read.tool_definitions,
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
    carries_any_arguments=lambda request: request.stream,  # only a stream carries the arguments as text
    new_server_state=lambda: token_counter,
)

BEDROCK_ANTHROPIC = replace(
    ANTHROPIC,
    name=invoke.NAME,
    title="Anthropic Messages on Bedrock",
    provider=AWS,
    framing=invoke.CHUNKS,
    client=INVOKE_CLIENT,
    in_logs=LogDetection(history_key="messages", unread_part=ANTHROPIC.in_logs.unread_part),
    matches=invoke.matches,
    read_request=invoke.request,
    replay_key=invoke.replay_key,
    write_error=write_error,
    new_server_state=None,
)
