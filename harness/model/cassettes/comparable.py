"""What counts in a request: all that the model or the tool's server would act on, and nothing else."""

from functools import partial
from urllib.parse import parse_qs, unquote, urlsplit

from harness.base.jsonvalues import Json, JsonObject
from harness.base.redaction import map_text, redacted_value
from harness.base.secrets import url_without_keys
from harness.base.urls import address_of
from harness.checks.volatile import without_times
from harness.settings import Settings
from harness.wire import HttpRequest, Route, api_path, replay_key

_VOLATILE = "<volatile>"


class Comparables:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._redact = settings.redactor()
        self._contracts = [settings.contract, *filter(None, settings.tool_contracts.values())]
        self._volatile_paths = [tuple(name.split(".")) for name in settings.volatile_fields]

    def for_provider(self, request: HttpRequest, route: Route) -> JsonObject:
        body = self._redacted_json(request, route)
        if route.kind == "model":
            compared = {"(API)": route.format, **replay_key(route.format, body, self._without_times, request.url)}
        else:
            api = f"{request.method} {api_path(request.url)}"
            compared = {"(API)": api, "body": self._other_body(request) if body is None else body}
        return self._steady(compared)

    def for_tool(self, request: HttpRequest, route: Route) -> JsonObject:
        """The port of a server on this machine does not count, since it is often chosen anew for each run."""
        url = urlsplit(url_without_keys(request.url))
        server = address_of(request.url)
        host = "localhost" if server and server.host == "localhost" else str(server or url.netloc)
        body = self._redacted_json(request, route)
        if body is None:
            body = self._other_body(request)
            if "x-www-form-urlencoded" in request.headers.get("content-type", ""):
                body = _fields(body)
        target = f"{request.method} {host}{unquote(url.path) or '/'}"
        return self._steady({"(URL)": target, "query": _fields(url.query), "body": body})

    def _redacted_json(self, request: HttpRequest, route: Route) -> Json:
        if self._settings.redact or self._settings.redact_with or self._holds_a_key(request):
            return redacted_value(route.body, self._redact)
        return route.body

    def _steady(self, compared: JsonObject) -> JsonObject:
        if self._volatile_paths:
            compared = self._without_volatile_fields(compared, ())
        for pattern in self._settings.volatile_patterns:
            compared = map_text(compared, partial(pattern.sub, _VOLATILE))
        return compared

    def _holds_a_key(self, request: HttpRequest) -> bool:
        text = request.body.decode(errors="replace")
        return self._redact(text) != text

    def _other_body(self, request: HttpRequest) -> str:
        boundary = request.headers.get("content-type", "").partition("boundary=")[2].encode()
        body = request.body.replace(boundary, b"") if boundary else request.body
        return self._redact(body.decode("latin-1"))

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
            key: self._without_volatile_fields(item, (*path, key))
            for key, item in value.items()
            if not self._is_volatile((*path, key))
        }

    def _is_volatile(self, path: tuple[str, ...]) -> bool:
        """A volatile field is the end of a path. One that starts with a dot starts with "", which is the root."""
        from_root = ("", *path)
        return any(from_root[-len(ending) :] == ending for ending in self._volatile_paths)


def _fields(encoded: str) -> JsonObject:
    fields = parse_qs(encoded, keep_blank_values=True, errors="backslashreplace")
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
