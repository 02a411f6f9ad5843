"""Tell an agent that could not start for want of a key from one that crashed. Only the second is a wrong answer."""

import os
import re

from harness.base.errors import UsageError
from harness.base.redaction import is_credential_name, key_redactor
from harness.base.text import clip
from harness.runner.scenario import RunResult

_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
_NO_CREDENTIALS = (
    "Could not resolve authentication method",  # Anthropic
    "No API key was provided",  # Google AI Studio
    "default credentials were not found",  # Vertex
    "Unable to locate credentials",  # AWS
)
"""The words of the SDKs that name no variable."""


def refuse_missing_key(result: RunResult) -> None:
    """Raise UsageError if the agent raised before its first request, and its error is about a missing key."""
    error = result.ending.error
    if error is None or result.trace.exchanges:
        return
    if _is_about_missing_key(str(error)) or _is_about_missing_key(str(error.__cause__)):
        words = clip(key_redactor()(str(error)), 300)
        raise UsageError(
            f"the agent has no API key, so it asked no model: it {result.ending.how}: {words}\n"
            "hint: set the key in the environment; a key in .env counts only if the agent loads that file"
        )


def _is_about_missing_key(message: str) -> bool:
    unset = [name for name in _VARIABLE.findall(message) if not os.environ.get(name)]
    return any(map(is_credential_name, unset)) or any(words in message for words in _NO_CREDENTIALS)
