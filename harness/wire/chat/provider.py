"""OpenAI's keys, variables and errors, which Responses and most compatible servers share."""

import re
from collections.abc import Mapping

from harness.base.redaction import PLACEHOLDER_KEY
from harness.wire.errors import RETRY_AT_ONCE, RETRY_HEADERS, error_type, retry_headers
from harness.wire.http import HttpRequest, HttpResponse, ParsedRequest, json_response
from harness.wire.protocol import Provider

_USER_AGENT = re.compile(r"(Async)?(Azure)?OpenAI\w*/|Agents/|pydantic-ai/")
_OWN_PATH = re.compile(r"/chat/completions$|/openai/deployments/|/conversations/conv_|/responses/resp_|/v1/models$")
_PATH_WITH_MODEL = re.compile(
    r"/(embeddings|moderations|rerank|responses/(input_tokens|compact)|images/generations|audio/speech)$"
)


def write_error(status: int, message: str) -> HttpResponse:
    error = {"message": message, "type": error_type(status), "param": None, "code": None}
    return json_response(status, {"error": error}, retry_headers(status))


def _recognises(request: ParsedRequest) -> bool:
    return bool(
        _USER_AGENT.match(request.headers.get("user-agent", ""))
        or PLACEHOLDER_KEY in request.headers.get("authorization", "")
        or _OWN_PATH.search(request.path)
        or ("model" in request.body and _PATH_WITH_MODEL.search(request.path))
        or _creates_conversation(request)
    )


def _creates_conversation(request: ParsedRequest) -> bool:
    has_only_its_keys = request.body.keys() <= {"items", "metadata"}
    return request.method == "POST" and request.path.endswith("/v1/conversations") and has_only_its_keys


def _upstream_url(base_url: str, path: str) -> str:
    """The base URL includes the version."""
    return f"{base_url}/{path.removeprefix('/').removeprefix('v1/')}"


def _upstream_headers(request: HttpRequest, environment: Mapping[str, str]) -> dict[str, str]:
    headers = {name: value for name, value in request.headers.items() if name != "authorization"}
    if key := environment.get("OPENAI_API_KEY"):
        headers["authorization"] = f"Bearer {key.strip()}"
    return headers


OPENAI = Provider(
    key_headers=("authorization", "api-key"),
    stored_request_headers=("openai-beta",),
    stored_response_headers=RETRY_HEADERS,
    retry_at_once_headers=RETRY_AT_ONCE,
    placeholders={
        "OPENAI_API_KEY": PLACEHOLDER_KEY,
        "OPENAI_AGENTS_DISABLE_TRACING": "1",  # or openai-agents would send its traces to the vendor
    },
    base_url_variables={"OPENAI_BASE_URL": "/v1", "OPENAI_API_BASE": "/v1"},
    recognises=_recognises,
    resources=(
        "audio",
        "conversations",
        "deployments",
        "embeddings",
        "files",
        "images",
        "models",
        "moderations",
        "rerank",
        "responses",
        "vector_stores",
    ),
    upstream_url=_upstream_url,
    upstream_headers=_upstream_headers,
)
