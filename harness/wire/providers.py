"""The keys, headers and environment variables of all the providers together."""

import re
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import replace

from harness.base.jsonvalues import parse_quickly
from harness.base.redaction import (
    credentials_in,
    is_credential_header,
    is_random,
    is_token_like,
    keys_in_url,
    remember_keys,
    without_scheme,
)
from harness.wire.fields import as_object
from harness.wire.formats import all_providers
from harness.wire.http import HttpRequest

_SESSION = re.compile(r"(?i)sess|sid|token|auth|jwt|csrf|key")
_NEEDED_BY_CLIENTS = re.compile(
    r"^(?:link|etag|last-modified|allow|accept-ranges|content-(?:disposition|range|language)"
    r"|mcp-(?:session-id|protocol-version))$|location$|rate-?limit"
    r"|(?:^|-)(?:pages?|pagination|total|totalpages|count|cursor|offset|next|continuation|has-more)(?:-|$)"
)


def placeholders_for(environment: Mapping[str, str]) -> dict[str, str]:
    """The placeholder variables that the environment leaves unset or empty. SDKs want a key even for a replay."""
    placeholders = {name: value for provider in all_providers() for name, value in provider.placeholders.items()}
    return {name: value for name, value in placeholders.items() if not environment.get(name)}


def environment_for(root_url: str, inherited: Mapping[str, str]) -> dict[str, str]:
    """The environment for a subprocess whose SDKs are to ask the server at `root_url`, and to hold no real key."""
    environment = dict(inherited)
    for provider in all_providers():
        for name in provider.other_key_variables:
            environment.pop(name, None)
        environment.update(provider.placeholders)
        environment.update({name: root_url + path for name, path in provider.base_url_variables.items()})
    return environment


def base_url_variables() -> list[str]:
    """The usual variable of each provider, for a message."""
    return [name for provider in all_providers() for name in list(provider.base_url_variables)[:1]]


def keys_in(request: HttpRequest) -> set[str]:
    """The credentials in a request's headers, in its URL, and in the settings of the tools that a provider hosts."""
    return {*keys_in_headers(request.headers), *keys_in_url(request.url), *_keys_of_hosted_tools(request.body)}


def _keys_of_hosted_tools(body: bytes) -> set[str]:
    if b'"mcp' not in body and b'"data_sources"' not in body:
        return set()
    fields = as_object(parse_quickly(body))
    return credentials_in({name: fields.get(name) for name in ("tools", "mcp_servers", "data_sources")})


def keys_in_headers(headers: Mapping[str, str]) -> set[str]:
    providers_own = {name for provider in all_providers() for name in provider.key_headers}
    keys = set()
    for name, value in headers.items():
        if name in ("cookie", "set-cookie"):
            keys.update(_session_cookies(value))
        elif name in providers_own or is_credential_header(name, value):
            keys.update([without_scheme(value), *_basic_login(value)])
    return keys


def _session_cookies(header: str) -> list[str]:
    """Other cookies hold such things as a language or a user's name, which are ordinary data elsewhere."""
    cookies = re.findall(r'([^\s=;,]+)="?([^\s;,"]+)', header)
    return [value for name, value in cookies if is_random(value) or (_SESSION.search(name) and is_token_like(value))]


def _basic_login(header: str) -> list[str]:
    """The password of HTTP's basic scheme. Where there is none, the user name is the key."""
    scheme, _, encoded = header.partition(" ")
    if scheme.lower() != "basic":
        return []
    try:
        user, _, password = b64decode(encoded).decode().partition(":")
    except ValueError:
        return []
    return [password or user]


def stored_request_headers() -> list[str]:
    """All that a cassette keeps. Any other header might hold a key, a cookie or a tenant's id."""
    return ["content-type", *sorted({name for each in all_providers() for name in each.stored_request_headers})]


def stored_response_headers() -> list[str]:
    own = {name for provider in all_providers() for name in provider.stored_response_headers}
    return ["content-type", "retry-after", *sorted(own)]


def is_kept_for_tools(header: str) -> bool:
    """Whether a cassette also keeps this response header of a tool's own request, since a client may act on it."""
    return bool(_NEEDED_BY_CLIENTS.search(header))


def to_upstream(request: HttpRequest, *, upstream: str | None, environment: Mapping[str, str]) -> HttpRequest:
    """A request whose URL is only a path, with the provider's URL and real key. Unchanged if no base URL is set."""
    providers = all_providers()
    provider = next((provider for provider in providers if provider.claims(request)), providers[0])
    configured = [environment[name] for name in provider.base_url_variables if environment.get(name)]
    if not (upstream or configured):
        return request
    root, _, base_query = (upstream or configured[0]).partition("?")
    path, _, own_query = request.url.partition("?")
    url = provider.upstream_url(root.rstrip("/"), path)
    if query := "&".join(filter(None, [base_query, own_query])):
        url += f"?{query}"
    request = replace(request, url=url)
    request = replace(request, headers=provider.upstream_headers(request, environment))
    remember_keys(keys_in(request))
    return request
