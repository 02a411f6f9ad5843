"""The wire formats "chat", "responses" and "anthropic". No other folder knows how they are spelt."""

from harness.wire.chat.write import write_chat_request
from harness.wire.comparison import comparable
from harness.wire.formats import UNREADABLE, read_reply, read_request, write_error, write_reply
from harness.wire.http import HttpRequest, HttpResponse
from harness.wire.quirks import QUIRKS, carries_any_arguments, most_calls, quirk_applies
from harness.wire.responses.conversations import Conversations
from harness.wire.routes import Route, api_path, route_of
from harness.wire.tools import load_tools, read_tools
from harness.wire.transcripts import is_message, read_transcript

__all__ = [
    "QUIRKS",
    "UNREADABLE",
    "Conversations",
    "HttpRequest",
    "HttpResponse",
    "Route",
    "api_path",
    "carries_any_arguments",
    "comparable",
    "is_message",
    "load_tools",
    "most_calls",
    "quirk_applies",
    "read_reply",
    "read_request",
    "read_tools",
    "read_transcript",
    "route_of",
    "write_chat_request",
    "write_error",
    "write_reply",
]
