"""Find what a stored cassette holds that a new recording would hide."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl

from harness.base.jsonvalues import MISSING, Json, KeyPath, format_path, parse_quickly
from harness.base.redaction import MARK, PLACEHOLDER_KEY, REDACTED, credentials_in_headers, is_token_like
from harness.model.cassettes.redaction.interactions import redacted_interactions
from harness.model.cassettes.store import load_cassette
from harness.settings import Settings
from harness.wire import HttpRequest, HttpResponse

_SCRUBBED = re.compile(rf"(?i){PLACEHOLDER_KEY}|{REDACTED}|dummy|filtered|x{{6}}")


def leaks_in(path: Path, settings: Settings) -> list[str]:
    """The places, which quote no value."""
    stored = load_cassette(path)
    places: list[str] = []
    for index, (clear, hidden) in enumerate(zip(stored, redacted_interactions(stored, settings), strict=True)):
        parts = ["request.uri"] if _url_differs(clear.request.url, hidden.request.url) else []
        parts += [f"request.{part}" for part in _leaking_parts(clear.request, hidden.request)]
        parts += [f"response.{part}" for part in _leaking_parts(clear.response, hidden.response)]
        places += [f"interactions[{index}].{part}" for part in parts]
    return places


def _url_differs(clear: str, hidden: str) -> bool:
    """A parameter that another recorder has scrubbed is no leak."""
    (address, _, query), (new_address, _, new_query) = clear.partition("?"), hidden.partition("?")
    lost = set(parse_qsl(query)) - set(parse_qsl(new_query))
    return address != new_address or any(not _SCRUBBED.search(value) for _, value in lost)


def _leaking_parts(clear: HttpRequest | HttpResponse, hidden: HttpRequest | HttpResponse) -> Iterator[str]:
    for name, value in clear.headers.items():
        is_named = any(is_token_like(found.value) for found in credentials_in_headers({name: value}))
        holds_key = REDACTED in MARK.findall(hidden.headers.get(name, "")) and name != "set-cookie"
        if (is_named or holds_key) and not _SCRUBBED.search(value):
            yield f"headers.{name}"
    if clear.body != hidden.body:
        before, after = parse_quickly(clear.body), parse_quickly(hidden.body)
        paths = [()] if before is MISSING or after is MISSING else _differences(before, after, ())
        yield from (format_path(("body", *path)) for path in paths)


def _differences(clear: Json, hidden: Json, path: KeyPath) -> Iterator[KeyPath]:
    """A path is spelt with the redacted keys."""
    if isinstance(clear, dict) and isinstance(hidden, dict):
        for (old_key, old), (key, new) in zip(clear.items(), hidden.items(), strict=False):
            yield from _differences(old, new, (*path, key)) if old_key == key else [(*path, key)]
    elif isinstance(clear, list) and isinstance(hidden, list):
        for index, (old, new) in enumerate(zip(clear, hidden, strict=False)):
            yield from _differences(old, new, (*path, index))
    elif clear != hidden:
        yield path
