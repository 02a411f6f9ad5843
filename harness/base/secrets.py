"""Keep API keys out of whatever is stored or shown."""

import os
import re
from collections.abc import Callable
from urllib.parse import urlsplit, urlunsplit

REDACTED = "REDACTED"
PLACEHOLDER_KEY = "harness-placeholder"
"""SDKs refuse to start without a key, even for a replay."""
LOOPBACK_PREFIX = "harness-door-"
"""How the secret in the path of a loopback URL begins. It stays as it is, since users' patterns may match it."""

_SHORTEST_KEY = 12  # local servers take words such as "ollama" or "unused", which also occur in ordinary text
_SHORTENED = r"sk-[\w-]{8,}\.\.\.[\w-]{8,}"  # as a failed assert shows a long value
_KEY_SHAPE = rf"(?<![\w-])(?:{_SHORTENED}|sk-(?=[\w-]*\d)[\w-]{{20,}}|AIza[\w-]{{35}}|gsk_\w{{20,}})"
_KEY_PARAMETER = re.compile(r"(?i)(?:^|[-_])(?:(?:api)?key|token|secret|sig|signature|password|credential|auth|code)$")


def key_redactor(*more_keys: str) -> Callable[[str], str]:
    """A function that hides the `*_API_KEY` values of the environment, `more_keys`, and anything shaped like a key."""
    keys = {value for name, value in os.environ.items() if name.endswith(("_API_KEY", "_AUTH_TOKEN"))}
    keys.update(more_keys)
    # The longest come first, since one key may begin with another.
    exact = sorted((key for key in keys if len(key) >= _SHORTEST_KEY), key=len, reverse=True)
    pattern = re.compile("|".join([*map(re.escape, exact), _KEY_SHAPE]), re.ASCII)
    return lambda text: pattern.sub(REDACTED, text)


def url_without_keys(url: str) -> str:
    """The URL as sent, less its user name, password, loopback secret and any query parameter that holds a key."""
    parts = urlsplit(re.sub(rf"/{LOOPBACK_PREFIX}\w+", "", url))
    query = "&".join(pair for pair in parts.query.split("&") if not _KEY_PARAMETER.search(pair.partition("=")[0]))
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query))
