"""What a test can expect of the final answer."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from harness.base.text import show
from harness.checks.expectations.unmet import EXPECTATION
from harness.checks.findings import Finding
from harness.checks.matching import fits


def answer_holds(answer: str | None, parts: Sequence[Any]) -> Iterator[Finding]:
    if answer is None:
        yield EXPECTATION.finding(
            None, "there is no final answer: the model never spoke, or its last reply asks for a tool"
        )
        return
    for part in parts:
        if isinstance(part, re.Pattern):
            holds, wanted = bool(part.search(answer)), f"text that matches /{part.pattern}/"
        elif isinstance(part, str | int | float):
            holds, wanted = str(part) in answer, f"text that holds {show(part)}"
        else:
            holds, wanted = fits(part, answer), repr(part)
        if not holds:
            yield EXPECTATION.finding(
                None, "the final answer is not as expected", expected=wanted, actual=show(answer, 500)
            )
