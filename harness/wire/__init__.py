"""The model APIs, each in a package of its own behind `WireFormat`. The rest of the harness uses these functions."""

from harness.wire.chat.write import write_chat_request
from harness.wire.exchanges import (
    UNREADABLE,
    ServerState,
    always_has_ids,
    carries_any_arguments,
    definition_flaws,
    find_flaws,
    most_calls,
    pairs_by_name,
    read_reply,
    read_request,
    replay_key,
    result_flaws,
    stream_framing,
    title_of,
    tool_definitions,
    with_whole_texts,
    without_retry_delay,
    write_error,
    write_reply,
)
from harness.wire.flaws import Flaw
from harness.wire.hosts import configured_addresses, is_provider_host
from harness.wire.http import HttpRequest, HttpResponse
from harness.wire.polling import PendingReplies
from harness.wire.providers import (
    ASIDE_HEADER,
    environment_for,
    is_kept_for_tools,
    keys_in,
    keys_in_headers,
    placeholder_keys_for,
    placeholder_sign_in,
    placeholders_for,
    stored_request_headers,
    stored_response_headers,
    to_upstream,
    upstream_variables,
)
from harness.wire.quirks import QUIRKS, format_has_quirk, quirk_applies
from harness.wire.responses.compactions import Compactions
from harness.wire.routes import Route, api_path, is_look_up, route_of
from harness.wire.tools import function_tools, load_tools, read_tools
from harness.wire.transcripts import history_keys, is_message, is_request, read_transcript, unread_part_of
from harness.wire.unread.keys import names_calls_or_results
from harness.wire.unsupported import ONCE_UNREAD

__all__ = [
    "ASIDE_HEADER",
    "ONCE_UNREAD",
    "QUIRKS",
    "UNREADABLE",
    "Compactions",
    "Flaw",
    "HttpRequest",
    "HttpResponse",
    "PendingReplies",
    "Route",
    "ServerState",
    "always_has_ids",
    "api_path",
    "carries_any_arguments",
    "configured_addresses",
    "definition_flaws",
    "environment_for",
    "find_flaws",
    "format_has_quirk",
    "function_tools",
    "history_keys",
    "is_kept_for_tools",
    "is_look_up",
    "is_message",
    "is_provider_host",
    "is_request",
    "keys_in",
    "keys_in_headers",
    "load_tools",
    "most_calls",
    "names_calls_or_results",
    "pairs_by_name",
    "placeholder_keys_for",
    "placeholder_sign_in",
    "placeholders_for",
    "quirk_applies",
    "read_reply",
    "read_request",
    "read_tools",
    "read_transcript",
    "replay_key",
    "result_flaws",
    "route_of",
    "stored_request_headers",
    "stored_response_headers",
    "stream_framing",
    "title_of",
    "to_upstream",
    "tool_definitions",
    "unread_part_of",
    "upstream_variables",
    "with_whole_texts",
    "without_retry_delay",
    "write_chat_request",
    "write_error",
    "write_reply",
]
