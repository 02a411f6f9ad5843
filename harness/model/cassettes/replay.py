"""Find the recorded reply to a request, or else the recorded request that is closest to it."""

import json
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256

from harness.base.jsonvalues import Difference, Json, JsonObject, equal, first_difference
from harness.base.redaction import REDACTED, aligned
from harness.model.cassettes.comparable import Comparables
from harness.model.cassettes.mismatches.value_changes import common_prefix_length
from harness.model.cassettes.mismatches.wording import Mismatch
from harness.model.cassettes.store import Interaction
from harness.settings import Settings
from harness.wire import (
    HttpRequest,
    HttpResponse,
    Route,
    history_keys,
    is_look_up,
    read_request,
    route_of,
    without_retry_delay,
)

_MOST_COMPARED = 100
_canonical = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode

_Comparable = Callable[[HttpRequest, Route], JsonObject]


class Replay:
    """A cassette being played. Each recorded reply is given once, and requests may come in any order."""

    def __init__(self, interactions: list[Interaction], settings: Settings) -> None:
        self.interactions = interactions
        self._comparables = Comparables(settings)
        self._unused: dict[int, None] = OrderedDict.fromkeys(range(len(interactions)))
        """A plain dict would be slow to find its first key once many are gone."""
        self._compared: dict[tuple[int, _Comparable], JsonObject] = {}
        """Those that a request which missed its hash was held against."""
        self._routes: dict[int, Route] = {}
        self._waiting: dict[bool, dict[bytes, deque[int]]] = {}
        """The positions for each hash, by whether the request is to a model. It is filled only when first needed."""

    def still_due(self) -> int:
        """How many requests the agent has yet to make."""
        return len(self._unused) - len(self.unused_look_ups())

    def holds(self, request: HttpRequest, route: Route) -> bool:
        queue = self._by_hash(route).get(_key(self._comparables.for_provider(request, route)), ())
        return any(index in self._unused for index in queue)

    def unused_look_ups(self) -> list[Interaction]:
        unused = {index: self.interactions[index] for index in self._unused}
        return [each for index, each in unused.items() if is_look_up(each.request, self._route(index))]

    def position_of(self, request: HttpRequest, route: Route) -> int | None:
        """Of the first unused recording of this request. The route "other" is that of a tool."""
        first = next(iter(self._unused), None)
        if first is not None and self._comparables.is_plain_repeat(request, route, self.interactions[first].request):
            return first
        comparable = self._comparable_for(route)
        sent = comparable(request, route)
        queue = self._by_hash(route).get(_key(sent))
        while queue and queue[0] not in self._unused:
            queue.popleft()
        if queue:
            return queue[0]
        alike = self._alike(route)
        for index in alike if REDACTED in _canonical(sent) else filter(self._hides_something, alike):
            recorded = self._recorded(index, comparable)
            if equal(aligned(recorded, sent), recorded):
                return index
        return None

    def closest_to(self, request: HttpRequest, route: Route) -> Mismatch | None:
        """None where the cassette has no replies of this kind left."""
        comparable = self._comparable_for(route)
        recorded = {index: self._recorded(index, comparable) for index in self._alike(route)[:_MOST_COMPARED]}
        if not recorded:
            return None
        sent = comparable(request, route)
        parts, text = _parts_of(sent), _canonical(sent)
        distances = {index: len(parts ^ _parts_of(each)) for index, each in recorded.items()}
        nearest = [index for index, distance in distances.items() if distance == min(distances.values())]
        index = max(nearest, key=lambda candidate: common_prefix_length(text, _canonical(recorded[candidate])))
        sent = aligned(recorded[index], sent)
        difference = first_difference(recorded[index], sent) or Difference((), recorded[index], sent)
        return Mismatch(index, difference, recorded[index], sent)

    def take(self, index: int, route: Route) -> HttpResponse:
        del self._unused[index]
        response = self.interactions[index].response
        if route.kind == "other":
            length = {"content-length": str(len(response.body))} if response.body else {}  # a HEAD's is not known
            return replace(response, headers=response.headers | length)
        return response if response.status < 400 else without_retry_delay(route.format, response)

    def has_other_results(self, index: int, request: HttpRequest) -> bool:
        """Whether a tool told the model something else than it did in this recorded request."""
        recorded, sent = _results_in(self.interactions[index].request), _results_in(request)
        return any(one != other for one, other in zip(recorded, sent, strict=False))

    def _route(self, index: int) -> Route:
        """Without its body, which would take much memory to keep."""
        if index not in self._routes:
            self._routes[index] = route_of(self.interactions[index].request)._replace(body=None)
        return self._routes[index]

    def _by_hash(self, route: Route) -> dict[bytes, deque[int]]:
        """The recordings that may be of the same kind, and were unused when one was first looked for."""
        asks_model = route.kind == "model"
        if asks_model not in self._waiting:
            waiting: dict[bytes, deque[int]] = defaultdict(deque)
            for index in self._alike(route):
                request = self.interactions[index].request
                recorded = route_of(request)
                waiting[_key(self._comparables.for_provider(request, recorded))].append(index)
                if not asks_model:  # without its headers, a request for embeddings may look like a tool's
                    waiting[_key(self._comparables.for_tool(request, recorded))].append(index)
            self._waiting[asks_model] = waiting
        return self._waiting[asks_model]

    def _hides_something(self, index: int) -> bool:
        """Then its hash may differ though nothing has changed, since a replay need not know the same credentials."""
        request = self.interactions[index].request
        return REDACTED in request.url or REDACTED.encode() in request.body

    def _recorded(self, index: int, comparable: _Comparable) -> JsonObject:
        if (index, comparable) not in self._compared:
            request = self.interactions[index].request
            self._compared[index, comparable] = comparable(request, route_of(request))
        return self._compared[index, comparable]

    def _comparable_for(self, route: Route) -> _Comparable:
        return self._comparables.for_tool if route.kind == "other" else self._comparables.for_provider

    def _alike(self, route: Route) -> list[int]:
        """The unused ones that may be of the same kind."""
        return [index for index in self._unused if (self._route(index).kind == "model") == (route.kind == "model")]


def _parts_of(compared: JsonObject) -> set[str]:
    """Each entry of the history, and each other field as a whole, so that a long prompt weighs no more than a turn."""
    parts = set()
    for key, value in compared.items():
        is_history = key in history_keys() and isinstance(value, list)
        parts |= {key + _canonical(part) for part in (value if is_history else [value])}
    return parts


def _key(compared: JsonObject) -> bytes:
    return sha256(_canonical(compared).encode(errors="backslashreplace")).digest()


def _results_in(request: HttpRequest) -> list[Json]:
    route = route_of(request)
    messages = read_request(route.format, route.body, request.url).messages if route.kind == "model" else []
    return [message.result.value for message in messages if message.result]
