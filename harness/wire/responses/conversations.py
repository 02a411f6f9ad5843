"""The Conversations API for a scripted test, in which there is no server to hold a conversation."""

import re
from urllib.parse import parse_qsl, urlsplit

from harness.base.jsonvalues import Json, JsonObject
from harness.wire.fields import as_object, as_objects
from harness.wire.http import HttpRequest, HttpResponse, json_response
from harness.wire.scripted import CREATED

_PATH = re.compile(r"/conversations(?:/(?P<id>conv_h\d+)(?P<items>/items(?:/(?P<item>[^/]+))?)?)?/?$")


class Conversations:
    """Holds the items that an agent adds itself, as a framework's session does, and gives them back in one page."""

    def __init__(self) -> None:
        self._conversations: dict[str, JsonObject] = {}
        self._items: dict[str, list[JsonObject]] = {}
        self._items_made = 0

    def reply_to(self, request: HttpRequest, body: Json) -> HttpResponse | None:
        """None for a request about anything else."""
        url = urlsplit(request.url)
        if not (found := _PATH.search(url.path)):
            return None
        document = self._document(request.method.upper(), found, as_object(body), dict(parse_qsl(url.query)))
        return None if document is None else json_response(200, document)

    def _document(self, method: str, path: re.Match[str], body: JsonObject, query: dict[str, str]) -> Json:
        name = path["id"]
        if not name and method == "POST":
            name = f"conv_h{len(self._conversations) + 1:04}"
            self._conversations[name] = {"id": name, "object": "conversation", "created_at": CREATED, "metadata": {}}
            self._items[name] = self._with_ids(body)
        if name not in self._items:
            return None
        conversation, items = self._conversations[name], self._items[name]
        if path["item"]:
            item = next((item for item in items if item["id"] == path["item"]), None)
            if item and method == "DELETE":
                items.remove(item)
                return conversation
            return item
        if path["items"] and method == "POST":
            added = self._with_ids(body)
            items += added
            return _page(added)
        if path["items"]:
            return _page(items if query.get("order") == "asc" else items[::-1])
        if method == "DELETE":
            del self._items[name]
            return {"id": name, "object": "conversation.deleted", "deleted": True}
        conversation["metadata"] = body.get("metadata") or conversation["metadata"]
        return conversation

    def _with_ids(self, body: JsonObject) -> list[JsonObject]:
        items = []
        for item in as_objects(body.get("items")):
            self._items_made += 1
            prefix = "fc" if item.get("type") == "function_call" else "item"  # OpenAI takes a call back only so
            stored = {"type": "message", **item, "id": item.get("id") or f"{prefix}_h{self._items_made:04}"}
            if stored["type"] == "message" and isinstance(text := item.get("content"), str):
                kind = "output_text" if item.get("role") == "assistant" else "input_text"
                stored["content"] = [{"type": kind, "text": text}]
            items.append(stored)
        return items


def _page(items: list[JsonObject]) -> JsonObject:
    first, last = (items[0]["id"], items[-1]["id"]) if items else (None, None)
    return {"object": "list", "data": items, "first_id": first, "last_id": last, "has_more": False}
