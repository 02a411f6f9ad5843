"""Hide credentials in URLs, queries and forms."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import parse_qsl, quote_plus, unquote, unquote_plus, urlsplit, urlunsplit

from harness.base.redaction.marks import REDACTED, Credential
from harness.base.redaction.names import is_credential_name, may_name_credential
from harness.base.redaction.shapes import is_random, is_token_like
from harness.base.redaction.text import Redactor, key_redactor, named_in
from harness.base.redaction.values import credential_fields, redacted_value

LOOPBACK_PREFIX = "harness-door-"
"""How the secret in the path of a loopback URL begins. It stays as it is, since users' patterns may match it."""

_BEFORE_THE_VERSION = re.compile(r"^\w+://[^/]*(/[^?#]*)/v\d(?:[/?]|$)")
_CURSORS = ("after", "before", "after_id", "before_id")


def credentials_in_url(url: str) -> list[Credential]:
    """Its password, and its parameters that name a credential."""
    return [found for found in named_in(url) if is_token_like(found.value)] if "=" in url or "@" in url else []


@lru_cache(64)
def keys_in_provider_url(url: str) -> tuple[str, ...]:
    """A provider's query and base URL hold no data of the agent's, so what may be a key there is one."""
    base = _BEFORE_THE_VERSION.search(url_without_login(url))
    segments = filter(is_random, base[1].split("/")) if base else ()
    return (*(found.value for found in credentials_in_url(url)), *segments)


def url_without_login(url: str) -> str:
    """The URL less its user name, password and loopback secret."""
    url = re.sub(rf"/{LOOPBACK_PREFIX}\w+", "", url)
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)


def url_without_keys(url: str, redact: Redactor | None = None) -> str:
    """For a provider's URL, or one in a message. No query parameter that might hold a key is kept."""
    parts = urlsplit(url_without_login(url))
    query = "&".join(pair for pair in parts.query.split("&") if not _may_be_key(pair))
    redact = redact or key_redactor(*keys_in_provider_url(url), remembers=False)
    return redact(urlunsplit(parts._replace(query=query)))


def provider_url(url: str, redact: Redactor, *, asks_model: bool) -> str:
    """As a cassette stores it. The base URL does not count in a replay, so any random part of its path can go."""
    address, mark, query = url_without_keys(url, Redactor(redact.keys)).partition("?")
    segments = address.split("/")
    own = len(segments) if asks_model else address.rpartition("/v1/")[0].count("/") + 1
    segments[3:own] = [REDACTED if is_random(segment) else segment for segment in segments[3:own]]
    return "/".join(segments) + mark + query


def tool_url(url: str, redact: Redactor) -> str:
    """As a cassette stores it. A parameter that is an API's key is left out, so that a replay need not send one."""
    address, _, query = url_without_login(url).partition("?")
    kept = "&".join(pair for pair in query.split("&") if not _is_api_key(pair.partition("=")[0]))
    return redacted_url(f"{address}?{kept}" if kept else address, redact)


def redacted_url(url: str, redact: Redactor) -> str:
    address, mark, query = url.partition("?")
    if (hidden := redact(plain := unquote(address))) != plain:
        address = hidden
    return address + mark + redacted_form(query, redact)


def redacted_form(text: str, redact: Redactor) -> str:
    """A query or a form. A pair with nothing to hide keeps its spelling."""
    named = {found.value: found for found in credentials_in_form(text)}
    pairs = []
    for pair in text.split("&"):
        name, _, spelt = pair.partition("=")
        value = unquote_plus(spelt)
        is_named = value in named and may_name_credential(unquote_plus(name))
        hidden = redact.mark_for(named[value]) if is_named else redacted_value(value, redact)
        pairs.append(redact(pair) if hidden == value else f"{redact(name)}={quote_plus(hidden)}")
    return "&".join(pairs)


def credentials_in_form(text: str) -> Iterator[Credential]:
    pairs = parse_qsl(text)
    grant = {name: value for name, value in pairs if name == "grant_type"}
    for name, value in pairs:
        yield from credential_fields({**grant, name: value}, "form", {}).values()


def _is_api_key(name: str) -> bool:
    return is_credential_name(name) and "pass" not in name.lower() and name != "secret"


def _may_be_key(pair: str) -> bool:
    name, _, value = map(unquote_plus, pair.partition("="))
    return may_name_credential(name) or (name not in _CURSORS and is_random(value or name))
