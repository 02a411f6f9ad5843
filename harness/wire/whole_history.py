"""Write out the history that a Responses request only names, for a server that may not hold it."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from harness.base.jsonvalues import Json, JsonObject, parse_quickly
from harness.wire.exchanges import read_reply, read_request
from harness.wire.fields import as_object, as_objects, json_text
from harness.wire.http import HttpRequest, HttpResponse
from harness.wire.responses.stored import polled_id
from harness.wire.routes import route_of

_FORMAT = "responses"
_HAVE_OPTIONAL_IDS = ("function_call", "custom_tool_call")


def with_whole_history(body: JsonObject, earlier: Iterable[tuple[HttpRequest, HttpResponse]]) -> bytes | None:
    """The body with its history as input items. None unless the `earlier` requests show all of that history."""
    request = read_request(_FORMAT, body)
    history = _histories(earlier).get(request.previous_reply or request.conversation or "")
    if history is None:
        return None
    rest = {key: value for key, value in body.items() if key not in ("previous_response_id", "conversation")}
    return json_text(rest | {"input": history + _items(body.get("input"))}).encode(errors="backslashreplace")


def is_about_conversations(request: HttpRequest) -> bool:
    return "conversations" in urlsplit(request.url).path.split("/")


def _histories(earlier: Iterable[tuple[HttpRequest, HttpResponse]]) -> dict[str, list[JsonObject]]:
    """What the server would hold, by the id of each reply and of each conversation."""
    held: dict[str, list[JsonObject]] = {}
    asked: dict[str, tuple[list[JsonObject], str | None]] = {}
    for http, response in earlier:
        route = route_of(http)
        if response.status >= 400:
            continue
        if is_about_conversations(http):
            _note_change(held, http, as_object(route.body), response)
        elif route.format == _FORMAT or polled_id(http):
            request, reply = read_request(_FORMAT, route.body), read_reply(_FORMAT, response)
            named = request.previous_reply or request.conversation
            if route.kind == "model" and (not named or named in held):
                asked[reply.id] = held.get(named or "", []) + _items(request.raw.get("input")), request.conversation
            if reply.id in asked and not (reply._is_pending or reply.error):
                history, conversation = asked.pop(reply.id)
                held[reply.id] = history + _as_input(reply.raw.get("output"))
                if conversation:
                    held[conversation] = held[reply.id]
    return held


def _note_change(
    held: dict[str, list[JsonObject]], http: HttpRequest, body: JsonObject, response: HttpResponse
) -> None:
    name, _, rest = urlsplit(http.url).path.rpartition("/conversations")[2].strip("/").partition("/")
    if http.method == "DELETE":
        held.pop(name, None)
    elif http.method == "POST" and not name:
        held[str(as_object(parse_quickly(response.body)).get("id"))] = _items(body.get("items"))
    elif http.method == "POST" and rest == "items" and name in held:
        held[name] = held[name] + _items(body.get("items"))


def _items(given: Json) -> list[JsonObject]:
    return [{"role": "user", "content": given}] if isinstance(given, str) else as_objects(given)


def _as_input(output: Json) -> list[JsonObject]:
    """Without the reasoning that only the server has, and the ids that would make it look for that."""
    items = []
    for item in as_objects(output):
        kind = item.get("type")
        if kind == "message":
            parts = as_objects(item.get("content"))
            text = "".join(str(part.get("text") or part.get("refusal") or "") for part in parts)
            phase = {"phase": item["phase"]} if item.get("phase") else {}
            items.append({"role": "assistant", "content": text, **phase})
        elif kind in _HAVE_OPTIONAL_IDS:
            items.append({key: value for key, value in item.items() if key != "id"})
        elif kind != "reasoning":
            items.append(item)
    return items
