"""OpenAI Chat Completions, and the many servers that imitate it."""

from harness.wire.chat import flaws, read, stream, write
from harness.wire.chat.client import CLIENT
from harness.wire.chat.provider import OPENAI, write_error
from harness.wire.chat.replay_key import replay_key
from harness.wire.chat.stored import StoredCompletions
from harness.wire.http import ParsedRequest
from harness.wire.protocol import LogDetection, LoggedHistory, WireFormat
from harness.wire.sse import SSE
from harness.wire.unread.history import unread_part


def _matches(request: ParsedRequest) -> bool:
    return request.path.endswith("/chat/completions") and isinstance(request.body.get("messages"), list)


def _has_calls_or_results(log: LoggedHistory) -> bool:
    for entry in log.beyond_text.values():
        role = entry.get("role")
        if role in ("tool", "function"):
            return True
        if role == "assistant" and (entry.get("tool_calls") or entry.get("function_call")):
            return True
    return False


CHAT = WireFormat(
    name="chat",
    title="Chat Completions",
    provider=OPENAI,
    framing=SSE,
    client=CLIENT,
    in_logs=LogDetection(history_key="messages", is_certain=_has_calls_or_results, unread_part=unread_part),
    matches=_matches,
    read_request=read.request,
    reads_in_parts=lambda request: True,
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
    quirks=frozenset(
        {
            "stop-with-calls",
            "index-zero",
            "fresh-ids",
            "repeated-name",
            "split-name",
            "doubled-index",
            "thought-signature",
            "reasoning-content",
            "dropped-stream",
        }
    ),
    most_calls=read.most_calls,
    new_reply_store=StoredCompletions,
)
