"""The keys, headers and environment variables of all the providers together."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from harness.base.jsonvalues import parse_quickly
from harness.base.redaction import (
    PLACEHOLDER_KEY,
    credentials_in,
    credentials_in_headers,
    credentials_in_url,
    keys_in_provider_url,
    remember_keys,
    sure_values,
    without_scheme,
)
from harness.wire.fields import as_object
from harness.wire.formats import all_formats, all_providers
from harness.wire.http import HttpRequest, HttpResponse
from harness.wire.protocol import CloudAccount, Provider

ASIDE_HEADER = "x-harness-aside"
"""In a cassette, it marks a request that was not the agent's."""

_PLAIN_NAME = re.compile(r"(?!(?:on|off|yes|no|true|false|null)$)[a-z][\w.-]*")  # YAML reads it as text
_NOT_FOR_A_REPLAY = re.compile(
    r"^(?:date|age|expires|server|via|vary|connection|keep-alive|alt-svc|nel|report-to|server-timing|x-powered-by"
    r"|content-(?:length|encoding)|transfer-encoding|x-(?:frame|content-type)-options|x-xss-protection)$"
    r"|^(?:cf|access-control|cross-origin)-|-(?:policy|security)(?:-|$)|md5|checksum|hash|digest|crc32"
)
"""Headers about the connection, for browsers, or that vouch for a body which redaction may have changed."""


def placeholders_for(environment: Mapping[str, str], *, recording: bool = False) -> dict[str, str]:
    """The variables to add, since SDKs want a key even for a replay. None shadows a credential that is needed."""
    placeholders = placeholder_keys_for(environment)
    for account in _cloud_accounts():
        is_named = any(map(environment.get, account.variables))
        if not (is_named or (recording and account.is_signed_in(environment))):
            placeholders |= account.placeholders(environment)
    return {name: value for name, value in placeholders.items() if not environment.get(name)}


def placeholder_keys_for(environment: Mapping[str, str]) -> dict[str, str]:
    """The same for API keys alone, so that AWS and Google accounts stay usable however they are signed in."""
    placeholders: dict[str, str] = {}
    for provider in all_providers():
        # An SDK reads its key variables in an order of its own, so one real key rules out the placeholders of all.
        keys = provider.placeholders.keys() & provider.key_variables
        ruled_out = keys if any(map(environment.get, keys)) else set()
        placeholders |= {name: value for name, value in provider.placeholders.items() if name not in ruled_out}
    return {name: value for name, value in placeholders.items() if not environment.get(name)}


def _cloud_accounts() -> list[CloudAccount]:
    return [provider.cloud_account for provider in all_providers() if provider.cloud_account]


def placeholder_sign_in(request: HttpRequest) -> HttpResponse | None:
    """A token for placeholder credentials, so that the request for one goes nowhere. None for any other request."""
    return next(filter(None, (account.sign_in(request) for account in _cloud_accounts())), None)


def environment_for(root_url: str, inherited: Mapping[str, str], *, keeps_cloud_accounts: bool) -> dict[str, str]:
    """The environment for a subprocess whose SDKs are to ask the server at `root_url`, and to hold no real key."""
    environment = dict(inherited)
    for account in () if keeps_cloud_accounts else _cloud_accounts():
        environment = {name: value for name, value in environment.items() if name not in account.variables}
        environment.update(account.placeholders(environment))
    for provider in all_providers():
        for name in provider.other_key_variables:
            environment.pop(name, None)
        environment.update(provider.placeholders)
        environment.update({name: root_url + path for name, path in provider.base_url_variables.items()})
    return environment


def upstream_variables(request: HttpRequest) -> list[str]:
    """Those that may name the server from which this request to the loopback server is recorded."""
    provider = _provider_of(request)
    return [name for name in provider.base_url_variables if provider.serves(name, request)]


def _provider_of(request: HttpRequest) -> Provider:
    providers = all_providers()
    return next((provider for provider in reversed(providers) if provider.claims(request)), providers[0])


def keys_in(request: HttpRequest, *, is_for_provider: bool = True) -> set[str]:
    """The sure credentials in a request's headers, in its URL, and in the settings of tools that a provider hosts."""
    keys = keys_in_headers(request.headers)
    if not is_for_provider:
        return keys | sure_values(credentials_in_url(request.url))
    return {*keys, *keys_in_provider_url(request.url), *_keys_of_hosted_tools(request.body)}


def _keys_of_hosted_tools(body: bytes) -> set[str]:
    if b'"mcp' not in body and b'"data_sources"' not in body:
        return set()
    fields = as_object(parse_quickly(body))
    return sure_values(credentials_in({name: fields.get(name) for name in ("tools", "mcp_servers", "data_sources")}))


def keys_in_headers(headers: Mapping[str, str]) -> set[str]:
    key_headers = [name for format in all_formats() for name in format.provider.key_headers if name in headers]
    items = [item for item in headers.items() if item[0] != "content-length"]
    return set(_keys_in_headers(tuple(items), tuple(key_headers)))


@lru_cache(16)  # a client sends the same headers with each request, but for the length
def _keys_in_headers(items: tuple[tuple[str, str], ...], key_headers: tuple[str, ...]) -> frozenset[str]:
    headers = dict(items)
    providers_own = [without_scheme(headers[name]) for name in key_headers]
    return frozenset([*providers_own, *sure_values(credentials_in_headers(headers))])


def stored_request_headers() -> list[str]:
    """All that a cassette keeps. Any other header might hold a key, a cookie or a tenant's id."""
    own = {name for provider in all_providers() for name in provider.stored_request_headers}
    return ["content-type", *sorted(own), ASIDE_HEADER]


def stored_response_headers() -> list[str]:
    own = {name for provider in all_providers() for name in provider.stored_response_headers}
    return ["content-type", "retry-after", *sorted(own)]


def is_kept_for_tools(header: str) -> bool:
    """Whether a cassette also keeps this response header of a tool's own request, since a client may act on it."""
    return bool(_PLAIN_NAME.fullmatch(header)) and not _NOT_FOR_A_REPLAY.search(header)


def to_upstream(request: HttpRequest, *, upstream: str | None, environment: Mapping[str, str]) -> HttpRequest:
    """A request whose URL is only a path, with the provider's URL and real key. Unchanged if no base URL is set."""
    provider = _provider_of(request)
    configured = [environment[name] for name in upstream_variables(request) if environment.get(name)]
    if not (upstream or configured):
        return request
    root, _, base_query = (upstream or configured[0]).partition("?")
    path, _, own_query = request.url.partition("?")
    url = provider.upstream_url(root.rstrip("/"), path)
    own_fields = [field for field in own_query.split("&") if not field.endswith(f"={PLACEHOLDER_KEY}")]
    if query := "&".join(filter(None, [base_query, *own_fields])):
        url += f"?{query}"
    request = replace(request, url=url)
    request = replace(request, headers=provider.upstream_headers(request, environment))
    remember_keys(keys_in(request))
    return request
