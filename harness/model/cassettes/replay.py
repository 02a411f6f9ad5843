"""Find the recorded reply to a request: strict about what the model would see, and blind to what it would not."""

import json
from collections import defaultdict, deque
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Difference, Json, JsonObject, first_difference
from harness.base.redaction import map_text, redacted_value
from harness.checks.volatile import without_times
from harness.model.cassettes.store import Interaction
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse, Route, api_path, comparable, route_of

_VOLATILE = "<volatile>"
_MOST_COMPARED = 100
_canonical = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode


class Mismatch(NamedTuple):
    """How a request differs from the closest recorded one that is still unused."""

    position: int
    difference: Difference


class Replay:
    """A cassette being played. Each recorded reply is given once, and requests may come in any order."""

    def __init__(self, interactions: list[Interaction], settings: Settings) -> None:
        self._interactions = interactions
        self._settings = settings
        self._redact = settings.redactor()
        self._contracts = [settings.contract, *filter(None, settings.tool_contracts.values())]
        self._volatile_paths = [tuple(name.split(".")) for name in settings.volatile_fields]
        self.unused = dict.fromkeys(range(len(interactions)))
        self._waiting: dict[bytes, deque[int]] = defaultdict(deque)
        for index, (request, _) in enumerate(interactions):
            self._waiting[self._key(request, route_of(request))].append(index)

    def reply_to(self, request: HttpRequest, route: Route) -> HttpResponse | Mismatch | None:
        """None where the cassette has no more replies for such a request."""
        queue = self._waiting.get(self._key(request, route))
        while queue:
            if (index := queue.popleft()) in self.unused:
                return self.take(index)
        return None if queue is not None and not self.unused else self._closest(self._view(request, route))

    def take(self, index: int) -> HttpResponse:
        del self.unused[index]
        response = self._interactions[index].response
        if response.status < 400:
            return response
        # The SDKs would really sleep before they retry.
        headers = {name: value for name, value in response.headers.items() if name != "retry-after"}
        return HttpResponse(response.status, headers | {"retry-after-ms": "1"}, response.body)

    def _closest(self, view: JsonObject) -> Mismatch | None:
        requests = {index: self._interactions[index].request for index in islice(self.unused, _MOST_COMPARED)}
        views = {index: self._view(request, route_of(request)) for index, request in requests.items()}
        text = _canonical(view)
        index = max(views, key=lambda at: _agreeing(text, _canonical(views[at])), default=None)
        if index is None:
            return None
        difference = first_difference(views[index], view) or Difference((), views[index], view)
        return Mismatch(index, difference)

    def _key(self, request: HttpRequest, route: Route) -> bytes:
        return sha256(_canonical(self._view(request, route)).encode(errors="backslashreplace")).digest()

    def _view(self, request: HttpRequest, route: Route) -> JsonObject:
        """All of a request that counts."""
        body = route.body
        if self._settings.redact or self._settings.redact_with or self._holds_a_key(request):
            body = redacted_value(body, self._redact)
        if route.kind == "model":
            view = {"(API)": route.format, **comparable(route.format, body, self._without_times)}
        else:
            api = f"{request.method} {api_path(request.url)}"
            view = {"(API)": api, "body": self._other_body(request) if body is None else body}
        if self._volatile_paths:
            view = self._without_volatile_fields(view, ())
        for pattern in self._settings.volatile_patterns:
            view = map_text(view, lambda text: pattern.sub(_VOLATILE, text))  # noqa: B023
        return view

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
            if not any(name[-1] == key and ("", *path, key)[-len(name) :] == name for name in self._volatile_paths)
        }


def _agreeing(one: str, other: str) -> int:
    """How many characters two texts share at their start."""
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))


def excerpts(difference: Difference, width: int = 160) -> tuple[str, str]:
    """Both sides as text. Of two long texts, the part around the first difference."""
    texts = [repr(side) if side is MISSING else json.dumps(side, ensure_ascii=False) for side in difference[1:]]
    start = max(0, _agreeing(*texts) - width // 4) if max(map(len, texts)) > width else 0
    recorded, sent = (
        "..." * (start > 0) + text[start : start + width] + "..." * (len(text) > start + width) for text in texts
    )
    return recorded, sent
