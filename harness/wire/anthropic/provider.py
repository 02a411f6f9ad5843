"""Anthropic's keys, variables and errors."""

import re
from collections.abc import Mapping

from harness.base.redaction import PLACEHOLDER_KEY
from harness.wire.errors import RETRY_AT_ONCE, RETRY_HEADERS, error_type, retry_headers
from harness.wire.http import HttpRequest, HttpResponse, ParsedRequest, json_response
from harness.wire.protocol import Provider

_KEY_HEADERS = ("x-api-key", "authorization")
_USER_AGENT = re.compile(r"(Async)?Anthropic\w*/")


def write_error(status: int, message: str) -> HttpResponse:
    document = {"type": "error", "error": {"type": error_type(status), "message": message}}
    return json_response(status, document, retry_headers(status))


def _recognises(request: ParsedRequest) -> bool:
    return bool(
        _USER_AGENT.match(request.headers.get("user-agent", ""))
        or "anthropic-version" in request.headers
        or ("model" in request.body and request.path.endswith("/count_tokens"))
    )


def _claims(request: HttpRequest) -> bool:
    return "anthropic-version" in request.headers or "x-api-key" in request.headers


def _upstream_url(base_url: str, path: str) -> str:
    """The base URL stops before the version, though users often write it with one."""
    return base_url.removesuffix("/v1") + path


def _upstream_headers(request: HttpRequest, environment: Mapping[str, str]) -> dict[str, str]:
    headers = {name: value for name, value in request.headers.items() if name not in _KEY_HEADERS}
    if key := environment.get("ANTHROPIC_API_KEY"):
        headers["x-api-key"] = key.strip()
    if token := environment.get("ANTHROPIC_AUTH_TOKEN"):
        headers["authorization"] = f"Bearer {token.strip()}"
    return headers


PROVIDER = Provider(
    key_headers=_KEY_HEADERS,
    stored_request_headers=("anthropic-version", "anthropic-beta"),
    stored_response_headers=RETRY_HEADERS,
    retry_at_once_headers=RETRY_AT_ONCE,
    placeholders={"ANTHROPIC_API_KEY": PLACEHOLDER_KEY},
    other_key_variables=("ANTHROPIC_AUTH_TOKEN",),
    base_url_variables={"ANTHROPIC_BASE_URL": "", "ANTHROPIC_API_URL": ""},  # LangChain reads the second one first
    recognises=_recognises,
    claims=_claims,
    upstream_url=_upstream_url,
    upstream_headers=_upstream_headers,
)
