"""OpenAI Responses."""

from harness.wire.chat.provider import OPENAI, write_error
from harness.wire.chat.read import most_calls
from harness.wire.fields import as_object
from harness.wire.http import ParsedRequest
from harness.wire.protocol import WireFormat
from harness.wire.responses import flaws, read, stream, write
from harness.wire.responses.client import CLIENT
from harness.wire.responses.conversations import Conversations
from harness.wire.responses.in_logs import IN_LOGS
from harness.wire.responses.replay_key import replay_key
from harness.wire.responses.stored import StoredResponses, polled_id
from harness.wire.sse import SSE

_INPUT_KEYS = ("input", "instructions", "previous_response_id", "conversation")


def _matches(request: ParsedRequest) -> bool:
    if not request.path.endswith("/responses"):
        return False
    body = request.body
    has_model_and_input = "model" in body and any(key in body for key in _INPUT_KEYS)
    names_stored_prompt = "id" in as_object(body.get("prompt"))
    return has_model_and_input or names_stored_prompt


RESPONSES = WireFormat(
    name="responses",
    title="Responses",
    provider=OPENAI,
    framing=SSE,
    client=CLIENT,
    in_logs=IN_LOGS,
    matches=_matches,
    read_request=read.request,
    reads_in_parts=read.has_only_plain_items,
    replay_key=replay_key,
    find_flaws=flaws.request_flaws,
    read_reply=read.reply,
    assemble=stream.assemble,
    read_error=read.error,
    write_document=write.document,
    write_usage=write.usage,
    write_events=write.events,
    is_fragment=write.is_fragment,
    write_error=write_error,
    quirks=frozenset({"reasoning-item", "dropped-stream"}),
    most_calls=most_calls,
    new_server_state=lambda: Conversations().reply_to,
    new_reply_store=StoredResponses,
    polled_id=polled_id,
    result_flaws=flaws.result_flaws,
)
