"""What stands in the place of a hidden value."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Literal, NamedTuple

REDACTED = "REDACTED"
MARK = re.compile(rf"{REDACTED}(?:-[0-9a-f]{{10}})?")

Certainty = Literal["sure", "likely", "possible"]
"""Only a sure credential may change between a recording and its replay. The others may be ids, and get a digest.

A possible one is hidden only where it goes under its name.
"""


class Credential(NamedTuple):
    value: str
    certainty: Certainty = "sure"

    @property
    def mark(self) -> str:
        return REDACTED if self.certainty == "sure" else digest_mark(self.value)


def digest_mark(value: str) -> str:
    return f"{REDACTED}-{sha256(value.encode(errors='backslashreplace')).hexdigest()[:10]}"


def sure_values(credentials: Iterable[Credential]) -> set[str]:
    return {value for value, certainty in credentials if certainty == "sure"}
