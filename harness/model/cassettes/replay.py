"""Find the recorded reply to a request: all that the model would see must match, and nothing else."""

import json
from collections import defaultdict, deque
from functools import partial
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Difference, Json, JsonObject, first_difference
from harness.base.redaction import map_text, redacted_value
from harness.checks.volatile import without_times
from harness.model.cassettes.store import Interaction
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse, Route, api_path, replay_key, route_of, without_retry_delay

_VOLATILE = "<volatile>"
_CONTENT_KEYS = ("content", "output", "text", "system", "instructions", "input")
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
        """None where the cassette has no replies left."""
        queue = self._waiting.get(self._key(request, route))
        while queue:
            if (index := queue.popleft()) in self.unused:
                return self.take(index)
        return self._closest(self._comparable(request, route)) if self.unused else None

    def take(self, index: int) -> HttpResponse:
        del self.unused[index]
        request, response = self._interactions[index]
        return response if response.status < 400 else without_retry_delay(route_of(request).format, response)

    def _closest(self, sent: JsonObject) -> Mismatch:
        requests = {index: self._interactions[index].request for index in islice(self.unused, _MOST_COMPARED)}
        recorded = {index: self._comparable(request, route_of(request)) for index, request in requests.items()}
        text = _canonical(sent)
        index = max(recorded, key=lambda candidate: _common_prefix_length(text, _canonical(recorded[candidate])))
        difference = first_difference(recorded[index], sent) or Difference((), recorded[index], sent)
        return Mismatch(index, difference)

    def _key(self, request: HttpRequest, route: Route) -> bytes:
        return sha256(_canonical(self._comparable(request, route)).encode(errors="backslashreplace")).digest()

    def _comparable(self, request: HttpRequest, route: Route) -> JsonObject:
        """All of a request that counts."""
        body = route.body
        if self._settings.redact or self._settings.redact_with or self._holds_a_key(request):
            body = redacted_value(body, self._redact)
        if route.kind == "model":
            compared = {"(API)": route.format, **replay_key(route.format, body, self._without_times, request.url)}
        else:
            api = f"{request.method} {api_path(request.url)}"
            compared = {"(API)": api, "body": self._other_body(request) if body is None else body}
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


def _common_prefix_length(one: str, other: str) -> int:
    for index, (left, right) in enumerate(zip(one, other, strict=False)):
        if left != right:
            return index
    return min(len(one), len(other))


def volatile_setting(difference: Difference) -> str | None:
    """The setting that hides a difference within a message. A changed tool or parameter is no matter of chance."""
    keys = [key for key in difference.path if isinstance(key, str)]
    if not keys or keys[0] == "tools":
        return None
    if any(key in ("content", "output") for key in keys[:-1]) and keys[-1] not in _CONTENT_KEYS:
        return f"volatile_fields = {json.dumps(['.'.join(keys[-2:])], ensure_ascii=False)}"
    is_text = isinstance(difference.expected, str) and isinstance(difference.actual, str)
    return "volatile_patterns" if is_text and keys[-1] in _CONTENT_KEYS else None


def excerpts(difference: Difference, width: int = 160) -> tuple[str, str]:
    """Both sides as text. Of two long texts, the part around the first difference."""
    recorded, sent = _as_text(difference.expected), _as_text(difference.actual)
    start = 0
    if max(len(recorded), len(sent)) > width:
        start = max(0, _common_prefix_length(recorded, sent) - width // 4)
    return _excerpt(recorded, start, start + width), _excerpt(sent, start, start + width)


def _as_text(value: Json) -> str:
    return repr(value) if value is MISSING else json.dumps(value, ensure_ascii=False)


def _excerpt(text: str, start: int, end: int) -> str:
    before = "..." if start > 0 else ""
    after = "..." if len(text) > end else ""
    return before + text[start:end] + after
