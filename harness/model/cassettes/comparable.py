"""What counts in a request: all that the model or the tool's server would act on, and nothing else."""

from functools import partial
from urllib.parse import parse_qs, unquote, urlsplit

from harness.base.jsonvalues import Json, JsonObject, identical
from harness.base.redaction import REDACTED, map_text
from harness.base.urls import address_of
from harness.checks.volatile import without_times
from harness.model.cassettes.redaction.interactions import redacted_request
from harness.settings import Settings
from harness.wire import HttpRequest, Route, api_path, replay_key, route_of

_VOLATILE = "<volatile>"


class Comparables:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._contracts = [settings.contract, *filter(None, settings.tool_contracts.values())]
        self._volatile_paths = [tuple(name.split(".")) for name in settings.volatile_fields]
        self._volatile_names = {path[-1] for path in self._volatile_paths}

    def is_plain_repeat(self, request: HttpRequest, route: Route, recorded: HttpRequest) -> bool:
        """Whether it asks a model what the recording did, as far as that shows without redacting both.

        Redaction is most of the cost of a comparison. False means only that the full one must decide.
        """
        if route.kind != "model":
            return False
        if request.body == recorded.body and urlsplit(request.url).path == urlsplit(recorded.url).path:
            return request.method == recorded.method
        other = route_of(recorded)
        if other.kind != "model":
            return False
        if identical(route.body, other.body):  # only the URL is left, which may name the model
            return identical(self._for_model(route, {}, request.url), self._for_model(other, {}, recorded.url))
        body = self._redacted(request, route)[1] if REDACTED.encode() in recorded.body else route.body
        return identical(self._for_model(route, body, request.url), self._for_model(other, other.body, recorded.url))

    def for_provider(self, request: HttpRequest, route: Route) -> JsonObject:
        request, body = self._redacted(request, route)
        if route.kind == "model":
            return self._for_model(route, body, request.url)
        api = f"{request.method} {api_path(request.url)}"
        return self._steady({"(API)": api, "body": _other_body(request) if body is None else body})

    def for_tool(self, request: HttpRequest, route: Route) -> JsonObject:
        """The port of a server on this machine does not count, since it is often chosen anew for each run."""
        request, body = self._redacted(request, route._replace(kind="other"))
        url = urlsplit(request.url)
        server = address_of(request.url)
        host = "localhost" if server and server.host == "localhost" else str(server or url.netloc)
        if body is None:
            body = _other_body(request)
            if "x-www-form-urlencoded" in request.headers.get("content-type", ""):
                body = _fields(body)
        target = f"{request.method} {host}{unquote(url.path) or '/'}"
        return self._steady({"(URL)": target, "query": _fields(url.query), "body": body})

    def _for_model(self, route: Route, body: Json, url: str) -> JsonObject:
        return self._steady({"(API)": route.format, **replay_key(route.format, body, self._without_times, url)})

    def _redacted(self, request: HttpRequest, route: Route) -> tuple[HttpRequest, Json]:
        """As a cassette would store it, with its parsed body."""
        hidden = redacted_request(request, self._settings, route)
        return hidden, route.body if hidden.body == request.body else route_of(hidden).body

    def _steady(self, compared: JsonObject) -> JsonObject:
        if self._volatile_paths:
            compared = self._without_volatile_fields(compared, ())
        for pattern in self._settings.volatile_patterns:
            compared = map_text(compared, partial(pattern.sub, _VOLATILE))
        return compared

    def _without_times(self, receipt: Json) -> Json:
        for contract in self._contracts:
            receipt = without_times(receipt, contract)
        return receipt

    def _without_volatile_fields(self, value: Json, path: tuple[str, ...]) -> Json:
        if isinstance(value, list):
            return [self._without_volatile_fields(item, path) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: item if isinstance(item, str) else self._without_volatile_fields(item, (*path, key))
            for key, item in value.items()
            if not (key in self._volatile_names and self._is_volatile((*path, key)))
        }

    def _is_volatile(self, path: tuple[str, ...]) -> bool:
        """A volatile field is the end of a path. One that starts with a dot starts with "", which is the root."""
        from_root = ("", *path)
        return any(from_root[-len(ending) :] == ending for ending in self._volatile_paths)


def _other_body(request: HttpRequest) -> str:
    boundary = request.headers.get("content-type", "").partition("boundary=")[2].encode()
    return (request.body.replace(boundary, b"") if boundary else request.body).decode("latin-1")


def _fields(encoded: str) -> JsonObject:
    fields = parse_qs(encoded, keep_blank_values=True, errors="backslashreplace")
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
