"""Keep credentials out of all that is stored or shown."""

from harness.base.redaction.names import (
    REDACTED,
    is_credential_header,
    is_credential_name,
    is_credential_parameter,
    is_random,
    is_token_like,
    without_scheme,
)
from harness.base.redaction.text import (
    LOOPBACK_PREFIX,
    PLACEHOLDER_KEY,
    Redactor,
    key_redactor,
    keys_among,
    keys_in_url,
    remember_keys,
    url_without_keys,
    url_without_login,
)
from harness.base.redaction.values import aligned, credentials_in, map_text, redacted_text, redacted_value

__all__ = [
    "LOOPBACK_PREFIX",
    "PLACEHOLDER_KEY",
    "REDACTED",
    "Redactor",
    "aligned",
    "credentials_in",
    "is_credential_header",
    "is_credential_name",
    "is_credential_parameter",
    "is_random",
    "is_token_like",
    "key_redactor",
    "keys_among",
    "keys_in_url",
    "map_text",
    "redacted_text",
    "redacted_value",
    "remember_keys",
    "url_without_keys",
    "url_without_login",
    "without_scheme",
]
