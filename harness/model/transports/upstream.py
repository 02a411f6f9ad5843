"""Where the loopback server records from: only ever the provider that the user configured, with the user's key."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from harness.base.errors import ProviderError, UsageError
from harness.base.secrets import key_redactor, url_without_keys
from harness.base.urls import http_url
from harness.model.transports.httpx_transport import http_libraries, plain_headers
from harness.model.transports.intercept import not_intercepted
from harness.wire.http import HttpRequest, HttpResponse

_KEY_HEADERS = ("authorization", "x-api-key")
_TIMEOUT = 600


def checked_upstream(url: str, source: str) -> str:
    if http_url(url):
        return url
    raise UsageError(f"{source} must be a base URL that starts with http:// or https://, and names a host")


def to_upstream(request: HttpRequest, *, upstream: str | None, environment: Mapping[str, str]) -> HttpRequest:
    """The request with the provider's URL and the real key. Its URL stays a bare path if no provider is configured."""
    headers = {name: value for name, value in request.headers.items() if name not in _KEY_HEADERS}
    if is_anthropic := "anthropic-version" in request.headers or "x-api-key" in request.headers:
        base, token = upstream or environment.get("ANTHROPIC_BASE_URL"), environment.get("ANTHROPIC_AUTH_TOKEN")
        if key := environment.get("ANTHROPIC_API_KEY"):
            headers["x-api-key"] = key.strip()
    else:
        base = upstream or environment.get("OPENAI_BASE_URL") or environment.get("OPENAI_API_BASE")
        token = environment.get("OPENAI_API_KEY")
    if token:
        headers["authorization"] = f"Bearer {token.strip()}"
    if not base:
        return request
    (root, _, own_query), (path, _, query) = base.partition("?"), request.url.partition("?")
    # Anthropic's base URL stops before /v1, and OpenAI's includes it.
    root = root.rstrip("/").removesuffix("/v1" if is_anthropic else "")
    path = path if is_anthropic else "/" + path.removeprefix("/").removeprefix("v1/")
    query = "&".join(filter(None, [own_query, query]))
    return replace(request, url=f"{root}{path}?{query}".removesuffix("?"), headers=headers)


def fetch(request: HttpRequest) -> Iterator[HttpResponse]:
    """The provider's reply in pieces, as they come. Neither an error nor its body gives the key away."""
    if request.url.startswith("/"):
        raise UsageError(
            "there is nowhere to record from: give --upstream or the `upstream` setting, such as "
            "https://api.openai.com/v1, or set OPENAI_BASE_URL or ANTHROPIC_BASE_URL"
        )
    checked_upstream(request.url, "the upstream")
    httpx = http_libraries()[0]
    hide = key_redactor(*(request.headers.get(name, "").removeprefix("Bearer ") for name in _KEY_HEADERS))
    sent = {name: value.encode(errors="replace") for name, value in request.headers.items()}
    try:
        with (
            not_intercepted(),
            httpx.Client(timeout=_TIMEOUT, follow_redirects=False) as client,
            client.stream(request.method, request.url, headers=sent, content=request.body) as response,
        ):
            status, headers = response.status_code, plain_headers(response)
            if 300 <= status < 400:
                target = hide(url_without_keys(headers.get("location", "")))
                raise ProviderError(f"it redirects to {target}, and the key goes only to the configured upstream")
            head = HttpResponse(status, {name: hide(value) for name, value in headers.items()}, b"")
            if status >= 400:
                yield replace(head, body=hide(response.read().decode(errors="replace")).encode())
                return
            yield head
            for chunk in response.iter_bytes():
                yield replace(head, body=chunk)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ProviderError(hide(f"{type(error).__name__}: {error}")) from None
