"""Tell a request to a model from the rest of a program's HTTP. A path alone proves nothing: tools have paths too."""

import json
import re
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from harness.base.jsonvalues import Json, JsonObject
from harness.base.secrets import PLACEHOLDER_KEY
from harness.wire.fields import as_object
from harness.wire.http import HttpRequest


class Route(NamedTuple):
    kind: Literal["model", "unsupported", "provider", "other"]
    format: str
    """For "model" the wire format, for "unsupported" the API's name for people, and otherwise empty."""
    body: Json
    """The parsed JSON, or None."""


# The API's name, the end of its path, and the keys that its body must have.
_UNSUPPORTED = [
    ("Bedrock Converse", r"/model/.+/converse(-stream)?", set()),
    ("Bedrock InvokeModel", r"/model/.+/invoke(-with-response-stream)?", {"messages"}),
    ("Gemini generateContent", r":(generateContent|streamGenerateContent)", {"contents"}),
    ("Gemini Interactions", r"/v1\w*/interactions", {"model", "input"}),
    ("OpenAI legacy Completions", r"/completions", {"model", "prompt"}),
    ("OpenAI legacy Completions", r"/deployments/[^/]+/completions", {"prompt"}),
    ("OpenAI Assistants", r"/threads/([^/]+/)?runs", {"assistant_id"}),
    ("Anthropic legacy Text Completions", r"/v1/complete", {"model", "prompt"}),
    ("Ollama's own API", r"/api/chat", {"model", "messages"}),
    ("Ollama's own API", r"/api/generate", {"model", "prompt"}),
    ("Cohere Chat", r"/v2/chat", {"model", "messages"}),
    ("Cohere Chat", r"/v1/chat", {"model", "message"}),
]
_PATH_WITH_MODEL = re.compile(
    r"/(embeddings|moderations|rerank|count_tokens|responses/(input_tokens|compact)|images/generations|audio/speech)$"
)
_PROVIDER_PATH = re.compile(r"/openai/deployments/|/conversations/conv_|/responses/resp_|/v1/models$")
_RESOURCE = re.compile(
    r"/(audio|conversations|deployments|embeddings|files|images|models|moderations|rerank|responses|vector_stores)(/|$)"
)
_PROVIDER_HOST = re.compile(r"(api\.openai\.com|api\.anthropic\.com|.+\.openai\.azure\.com)$")
_PROVIDER_CLIENT = re.compile(r"(Async)?(Azure)?(OpenAI|Anthropic)\w*/|Agents/|pydantic-ai/")


def route_of(request: HttpRequest) -> Route:
    body = _parsed(request.body)
    try:
        url = urlsplit(request.url)
    except ValueError:
        return Route("other", "", body)
    path, fields = unquote(url.path).rstrip("/"), as_object(body)
    if request.method.upper() == "POST":
        if format := _format_of(path, fields):
            return Route("model", format, body)
        for name, ending, keys in _UNSUPPORTED:
            if keys <= fields.keys() and re.search(ending + "$", path):
                return Route("unsupported", name, body)
    return Route("provider" if _is_for_provider(request, url.hostname or "", path, fields) else "other", "", body)


def api_path(url: str) -> str:
    """The path less the base URL, which differs between a recording and its replay, and need not end in /v1."""
    path = urlsplit(url).path
    if "/v1/" not in path and (resource := _RESOURCE.search(path)):
        return path[resource.start() + 1 :]
    return path.rpartition("/v1/")[2].removeprefix("/")


def _parsed(body: bytes) -> Json:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def _format_of(path: str, body: JsonObject) -> str | None:
    if isinstance(body.get("messages"), list):
        if path.endswith("/chat/completions"):
            return "chat"
        if path.endswith("/messages") and "model" in body:
            return "anthropic"
        if path.endswith((":rawPredict", ":streamRawPredict")) and "anthropic_version" in body:
            return "anthropic"
    if path.endswith("/responses"):
        has_input = not body.keys().isdisjoint(("input", "instructions", "previous_response_id", "conversation"))
        if ("model" in body and has_input) or "id" in as_object(body.get("prompt")):
            return "responses"
    return None


def _is_for_provider(request: HttpRequest, host: str, path: str, body: JsonObject) -> bool:
    if path.endswith("/traces/ingest"):  # a framework's telemetry, sent from a background thread at any time
        return False
    return bool(
        _PROVIDER_HOST.match(host)
        or _PROVIDER_CLIENT.match(request.headers.get("user-agent", ""))
        or "anthropic-version" in request.headers
        or PLACEHOLDER_KEY in request.headers.get("authorization", "")
        or _PROVIDER_PATH.search(path)
        or ("model" in body and _PATH_WITH_MODEL.search(path))
        or (path.endswith("/v1/conversations") and request.method == "POST" and body.keys() <= {"items", "metadata"})
    )
