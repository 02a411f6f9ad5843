"""All that the harness knows about one model API. Each API's package builds a `WireFormat`, and formats.py lists it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from harness.base.jsonvalues import Json, JsonObject
from harness.base.redaction import PLACEHOLDER_KEY
from harness.trace.messages import Message, Reply, Request
from harness.trace.steps import Step
from harness.trace.usage import TokenUsage
from harness.wire.client import ApiClient
from harness.wire.flaws import Flaw
from harness.wire.http import HttpRequest, HttpResponse, ParsedRequest

ResultFilter = Callable[[Json], Json]
"""Removes from a tool's result what changes from run to run."""

StateHandler = Callable[[HttpRequest, Json], HttpResponse | None]
"""Answers a request, given with its parsed body, from state that a server would hold. None for any other request."""


class ReplyStore(Protocol):
    """Stands in for a provider that keeps its replies, in one scripted test."""

    def keep(self, request: Request, document: JsonObject) -> JsonObject:
        """Returns what the request itself gets, which is less than the reply if that is made in the background."""

    def reply_to(self, request: HttpRequest, body: Json) -> HttpResponse | None:
        """None for a request about anything but these replies."""


def _never(_: object) -> bool:
    return False


@dataclass(frozen=True, kw_only=True)
class Framing:
    """How the events of a stream are laid out in a response's bytes."""

    content_type: str
    is_stream: Callable[[HttpResponse], bool]
    """Whether the response is a stream, rather than one document."""
    read: Callable[[bytes], Iterator[JsonObject]]
    """Skips what is damaged or cut off, and never raises."""
    write: Callable[[Iterable[JsonObject]], bytes]
    rewrite: Callable[[bytes, Callable[[str], str]], bytes]
    """Applies a function to the text of each event, and keeps the frames valid. Cassettes are redacted with it."""


@dataclass(frozen=True, kw_only=True)
class CloudAccount:
    """Credentials for a whole cloud. With none in the environment, an SDK tries files, and then a metadata address."""

    variables: tuple[str, ...]
    """Those that hold them, or say where they are."""
    placeholders: Callable[[Mapping[str, str]], Mapping[str, str]]
    """From the environment, the variables that end that search before it begins."""
    is_signed_in: Callable[[Mapping[str, str]], bool]
    """Whether the variables or the files hold real ones."""
    sign_in: Callable[[HttpRequest], HttpResponse | None] = lambda request: None
    """Answers a request for a token that is made with the placeholders."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Provider:
    """The keys, headers and variables of one vendor's SDKs. Several formats may share one."""

    key_headers: tuple[str, ...]
    """The request headers that hold a credential. Their values are redacted wherever they occur."""
    stored_request_headers: tuple[str, ...] = ()
    """The only headers that a cassette keeps, besides the standard ones that it keeps for every provider."""
    stored_response_headers: tuple[str, ...] = ()
    retry_at_once_headers: Mapping[str, str]
    """Added to a replayed error, so that the SDK retries without sleeping."""

    placeholders: Mapping[str, str]
    """The variables that let the SDK start, and stay offline, without a real key."""
    cloud_account: CloudAccount | None = None
    other_key_variables: tuple[str, ...] = ()
    """Variables that may hold a credential and get no placeholder. A subprocess does not inherit them."""
    base_url_variables: Mapping[str, str]
    """The variables that name the base URL, the usual one first, each with the path that it has after the host."""

    recognises: Callable[[ParsedRequest], bool]
    """Whether a request that is no call to a model, such as one for embeddings, is for this provider all the same."""
    resources: tuple[str, ...] = ()
    """The path segments that can follow the base URL in such requests."""
    look_ups: tuple[str, ...] = ()
    """The paths that describe a model. A client may ask once in a process, so a replay may ask more or less often."""

    claims: Callable[[HttpRequest], bool] = _never
    """Whether a request to the loopback server is recorded from this provider. The last that claims it gets it."""
    serves: Callable[[str, HttpRequest], bool] = lambda variable, request: True
    """Whether such a request is for the server that a base URL variable names, where a vendor has several."""
    upstream_url: Callable[[str, str], str]
    """Joins the real base URL and the path that the loopback server was asked for. Neither has a query."""
    upstream_headers: Callable[[HttpRequest, Mapping[str, str]], dict[str, str]]
    """The request's headers, with the real key from these environment variables in place of the placeholder."""

    @property
    def key_variables(self) -> tuple[str, ...]:
        """All that may hold a key, the usual one first."""
        with_placeholder = [name for name, value in self.placeholders.items() if value == PLACEHOLDER_KEY]
        return (*with_placeholder, *self.other_key_variables)


class LoggedHistory(NamedTuple):
    """A logged request whose format is not yet known."""

    body: JsonObject
    key: str
    """The key of the body that holds the history."""
    entries: list[JsonObject]
    items: dict[int, JsonObject]
    """The entries that have none of the usual roles, by index."""
    block_types: list[str]
    """The types of all content blocks. A message that is made of `parts` counts as one block, of its `parts_type`."""
    beyond_text: dict[int, JsonObject]
    """The entries that are more than a usual role and its text, by index."""


@dataclass(frozen=True, kw_only=True)
class LogDetection:
    """How to tell the format in a log, which has no URL."""

    history_key: str
    """The key under which a request holds its history."""
    tool_keys: tuple[str, ...] = ("tools", "functions")
    """The keys under which it holds its tools. Logs often leave them out, and the tools are then unknown."""
    block_types: frozenset[str] = frozenset()
    """The content blocks that only this format has."""
    is_item: Callable[[JsonObject], bool] = _never
    """Whether an entry that has none of the usual roles is one that only this format has."""
    is_certain: Callable[[LoggedHistory], bool] = _never
    """Whether the log holds anything else that only this format has."""
    refines: str = ""
    """The format that is certain of this one's logs too, and gives way."""
    is_likely: Callable[[LoggedHistory], bool] = _never
    """Decides for a log of which no format is certain. If none is likely either, the first format reads it."""
    unknown_items: Callable[[LoggedHistory], Iterable[int]] = lambda log: log.items
    """The indexes of the items that this format cannot read. A log that has any is refused."""
    unread_part: Callable[[LoggedHistory], str | None] = lambda log: None
    """The place and the cause of a text, call or result that the reader would skip. Such a log is refused too."""


@dataclass(frozen=True, kw_only=True, eq=False)
class WireFormat:
    name: str
    """What `Request.format` holds."""
    title: str
    """The API's name for people."""
    provider: Provider
    framing: Framing
    other_framings: tuple[Framing, ...] = ()
    """Those that a request may ask for instead."""
    in_logs: LogDetection
    client: ApiClient | None = None
    """How `score` and `doctor` ask a model in this format. Without it, they do not offer the format."""

    matches: Callable[[ParsedRequest], bool]
    """Whether a POST is a call to a model in this format. It should check the body too, since tools have paths too."""
    read_request: Callable[[JsonObject, str], Request]
    """From the body and the URL, which is empty for a log. Like every reader, it accepts any JSON without raising."""
    reads_in_parts: Callable[[Request], bool] = lambda request: False
    """Whether no turn of this history changes how another is read. Then only what a later request adds is read."""
    replay_key: Callable[[JsonObject, str, ResultFilter], JsonObject]
    """From the body and the URL, all that must be the same for a recorded reply to be given. It changes no input."""
    with_whole_texts: Callable[[JsonObject], JsonObject] = lambda body: body
    """The body with each reply in its history in one piece, where an agent sends a stream back as it came."""

    read_reply: Callable[[JsonObject], Reply]
    assemble: Callable[[Iterable[JsonObject]], JsonObject]
    """Joins a stream's events into the document that `read_reply` takes."""
    read_error: Callable[[int, JsonObject], str]
    """From the status and the document, the provider's reason for a failure. Empty if it gives none."""

    write_document: Callable[[Request, Message, str, Collection[str]], JsonObject]
    """From the request, the model's message, the reply's id and the quirks to play."""
    write_events: Callable[[Request, JsonObject, Collection[str]], Iterable[JsonObject]]
    """Splits that document into the events of a stream."""
    is_fragment: Callable[[JsonObject], bool]
    """Whether a written event carries a piece of text or of arguments. `dropped-stream` cuts before the last one."""
    write_error: Callable[[int, str], HttpResponse]
    """From a status and a message. The SDK should retry a transient error without sleeping, and no other at all."""

    find_flaws: Callable[[Request, bool, int], Iterable[Flaw]] = lambda request, was_sent, start: ()
    """What a provider would refuse in the request's `raw` body, which may be any JSON object. The flag is false for a
    log, which may hold more or less than was sent. The entries of the history before `start` were checked already."""
    definition_flaws: Callable[[JsonObject], Iterable[Flaw]] = lambda definition: ()
    """For `lint`, the same of one tool's `raw` definition, if that is in this format's own layout."""
    tool_definitions: Callable[[JsonObject], Json] = lambda body: body.get("tools") or body.get("functions")
    """From the body, the list of tools as it was written, for lint's rules."""

    write_usage: Callable[[TokenUsage], JsonObject] = lambda usage: {}
    """The keys that state these token counts in a reply's document."""
    quirks: frozenset[str] = frozenset({"dropped-stream"})
    """The names in `QUIRKS` that it can play."""
    always_has_ids: bool = False
    """Whether none of its servers is known to leave a call's id out."""
    most_calls: Callable[[Request], int | None] = lambda request: None
    """How many calls the request allows in one reply: 0, 1, or None for any number."""
    carries_any_arguments: Callable[[Request], bool] = lambda request: True
    """Whether the reply to this request can hold arguments that are not a JSON object."""
    new_server_state: Callable[[], StateHandler] | None = None
    """Makes a stand-in for what the provider stores between requests, for one scripted test."""
    new_reply_store: Callable[[], ReplyStore] | None = None
    polled_id: Callable[[HttpRequest], str | None] = lambda request: None
    """The id of the reply that a request asks after, where replies can be made in the background."""
    result_flaws: Callable[[Step], Iterable[Flaw]] = lambda step: ()
    """What a provider would refuse in a result, given its call, which may stand in an earlier request."""
