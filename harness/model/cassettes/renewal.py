"""Recording `stale`: the part of a cassette that fits is replayed, and the same run goes on live from there.

No server has seen the replayed part in this run. All that follows from that is decided here.
"""

from collections.abc import Sequence
from urllib.parse import urlsplit

from harness.base.jsonvalues import parse_quickly
from harness.base.redaction import REDACTED
from harness.model.cassettes.store import Interaction
from harness.wire import HttpRequest, HttpResponse, Route, is_look_up, read_reply, read_request
from harness.wire.fields import as_object
from harness.wire.whole_history import is_about_conversations, with_whole_history

MCP_SERVERS = "mcp://servers/replies"
"""The one interaction for all that MCP servers answered besides calls."""

_READS = ("GET", "HEAD", "OPTIONS")
_NOT_ABOUT_THE_REQUEST = (401, 403, 407, 408, 429)


class CannotGoLive(Exception):
    """The message says what the request needs from the replayed part."""


class Renewal:
    def __init__(self, old: Sequence[Interaction]) -> None:
        self.is_live = False
        self._skipped_writes: set[str] = set()
        """The tools' servers to which a request was replayed that may have changed something."""
        self.resumed_servers: dict[str, None] = {}
        """Those of them that were asked live afterwards."""
        self._old_statuses = {response.status for _, response in old}
        self._replayed_ids: set[str] = set()
        """Of replies, conversations and files."""
        self._live_ids: set[str] = set()
        self._gave_hidden_value = False

    def may_replay(self, request: HttpRequest, route: Route) -> bool:
        """Once the run is live, only where the answer depends on nothing that may have changed on its server."""
        if not self.is_live:
            return True
        if route.kind == "other" or is_about_conversations(request):
            return False
        if route.kind == "model":
            asked = read_request(route.format, route.body, request.url)
            return not (asked.conversation or asked.previous_reply in self._live_ids)
        return "model" in as_object(route.body) or is_look_up(request, route) or self._names_replayed_id(request)

    def note_replayed(self, request: HttpRequest, route: Route, response: HttpResponse) -> None:
        self._replayed_ids |= _id_in(response, route)
        if route.kind == "other" and request.method not in _READS and request.url != MCP_SERVERS:
            self._skipped_writes.add(_server_of(request))
        decoded = read_reply(route.format, response).raw if route.kind == "model" else ""  # a stream may be base64
        self._gave_hidden_value |= _holds_mark(response) or REDACTED in str(decoded)

    def note_live(self, route: Route, response: HttpResponse) -> None:
        self._live_ids |= _id_in(response, route)

    def go_live(self, request: HttpRequest, route: Route, earlier: Sequence[Interaction]) -> bytes | None:
        """Gives the body to send, where that is not the request's own."""
        if self._gave_hidden_value and (REDACTED in request.url or _holds_mark(request)):
            raise CannotGoLive(f"it holds {REDACTED} in place of a value that the cassette hides")
        if route.kind == "provider" and self._names_replayed_id(request):
            raise CannotGoLive("it is about something that the provider stored for the old recording")
        body = self._with_history(request, route, earlier) if route.kind == "model" else None
        if route.kind == "other" and _server_of(request) in self._skipped_writes and request.url != MCP_SERVERS:
            self.resumed_servers[_server_of(request)] = None
        self.is_live = True
        return body

    def is_new_refusal(self, request: HttpRequest, route: Route, status: int) -> bool:
        """One that may be due to a missing key, or to the replayed part, and so must not replace good replies."""
        if status < 400 or status in self._old_statuses:
            return False
        if route.kind != "other" or _server_of(request) in self._skipped_writes:
            return True
        return status >= 500 or status in _NOT_ABOUT_THE_REQUEST

    def _with_history(self, request: HttpRequest, route: Route, earlier: Sequence[Interaction]) -> bytes | None:
        """An old reply may have expired, and an old conversation holds the rest of the old run."""
        asked = read_request(route.format, route.body, request.url)
        if (asked.previous_reply or asked.conversation) not in self._replayed_ids - self._live_ids:
            return None
        body = with_whole_history(route.body, earlier) if route.format == "responses" else None
        if body is None:
            raise CannotGoLive("it goes on from a history that the provider stored for the old recording")
        if REDACTED.encode() in body:
            raise CannotGoLive(f"its history holds {REDACTED} in place of a value that the cassette hides")
        return body

    def _names_replayed_id(self, request: HttpRequest) -> bool:
        return not self._replayed_ids.isdisjoint(urlsplit(request.url).path.split("/"))


def _id_in(response: HttpResponse, route: Route) -> set[str]:
    if route.kind == "other":
        return set()
    is_reply = route.kind == "model"
    name = read_reply(route.format, response).id if is_reply else as_object(parse_quickly(response.body)).get("id")
    return {name} if name and isinstance(name, str) else set()


def _holds_mark(message: HttpRequest | HttpResponse) -> bool:
    return REDACTED.encode() in message.body or any(REDACTED in value for value in message.headers.values())


def _server_of(request: HttpRequest) -> str:
    url = urlsplit(request.url)
    return "an MCP server" if url.scheme == "mcp" else url.netloc.rpartition("@")[2]
