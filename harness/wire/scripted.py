"""The made-up values in scripted replies, which must not change from run to run."""

from base64 import b64encode
from hashlib import sha256

CREATED = 1_700_000_000
"""The time on every reply."""


def thought_for(reply_id: str) -> str:
    return f"Let me work out the next step ({reply_id})."


def signature_for(reply_id: str) -> str:
    return b64encode(sha256(reply_id.encode()).digest()).decode()
