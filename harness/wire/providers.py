"""The keys, headers and environment variables of all the providers together."""

from collections.abc import Mapping
from dataclasses import replace

from harness.wire.formats import all_providers
from harness.wire.http import HttpRequest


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
    """The credentials in a request's headers."""
    names = {name for provider in all_providers() for name in provider.key_headers}
    return {value.removeprefix("Bearer ") for name, value in request.headers.items() if name in names}


def stored_request_headers() -> list[str]:
    """All that a cassette keeps. Any other header might hold a key, a cookie or a tenant's id."""
    return ["content-type", *sorted({name for each in all_providers() for name in each.stored_request_headers})]


def stored_response_headers() -> list[str]:
    own = {name for provider in all_providers() for name in provider.stored_response_headers}
    return ["content-type", "retry-after", *sorted(own)]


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
    return replace(request, headers=provider.upstream_headers(request, environment))
