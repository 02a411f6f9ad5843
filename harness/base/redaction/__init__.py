"""Keep credentials out of all that is stored or shown."""

from harness.base.redaction.alignment import aligned
from harness.base.redaction.headers import credentials_in_headers, redacted_header
from harness.base.redaction.keys import remember_keys
from harness.base.redaction.marks import MARK, REDACTED, Credential, sure_values
from harness.base.redaction.names import is_credential_name
from harness.base.redaction.shapes import is_token_like, without_scheme
from harness.base.redaction.text import PLACEHOLDER_KEY, Redactor, key_redactor, keys_among
from harness.base.redaction.urls import (
    LOOPBACK_PREFIX,
    credentials_in_form,
    credentials_in_url,
    keys_in_provider_url,
    provider_url,
    redacted_form,
    tool_url,
    url_without_keys,
)
from harness.base.redaction.values import credentials_in, map_text, redacted_text, redacted_value, structure_in

__all__ = [
    "LOOPBACK_PREFIX",
    "MARK",
    "PLACEHOLDER_KEY",
    "REDACTED",
    "Credential",
    "Redactor",
    "aligned",
    "credentials_in",
    "credentials_in_form",
    "credentials_in_headers",
    "credentials_in_url",
    "is_credential_name",
    "is_token_like",
    "key_redactor",
    "keys_among",
    "keys_in_provider_url",
    "map_text",
    "provider_url",
    "redacted_form",
    "redacted_header",
    "redacted_text",
    "redacted_value",
    "remember_keys",
    "structure_in",
    "sure_values",
    "tool_url",
    "url_without_keys",
    "without_scheme",
]
