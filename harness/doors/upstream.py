"""Where the loopback door records from: only ever the provider that the user configured, with the user's key."""

from collections.abc import Mapping

from harness.wire.http import HttpRequest


def to_upstream(request: HttpRequest, *, upstream: str | None, environment: Mapping[str, str]) -> HttpRequest:
    """The request with the provider's URL and the real key. Its URL stays a bare path if no provider is configured."""
    headers = {name: value for name, value in request.headers.items() if name not in ("authorization", "x-api-key")}
    if "anthropic-version" in request.headers or "x-api-key" in request.headers:
        base = (upstream or environment.get("ANTHROPIC_BASE_URL", "")).rstrip("/").removesuffix("/v1")
        path = request.url
        if key := environment.get("ANTHROPIC_API_KEY"):
            headers["x-api-key"] = key
    else:
        base = (upstream or environment.get("OPENAI_BASE_URL") or environment.get("OPENAI_API_BASE", "")).rstrip("/")
        path = "/" + request.url.removeprefix("/").removeprefix("v1/")
        if key := environment.get("OPENAI_API_KEY"):
            headers["authorization"] = f"Bearer {key}"
    return HttpRequest(request.method, base + path if base else request.url, headers, request.body)
