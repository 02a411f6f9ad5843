"""The token counts that a script states for a reply."""

from typing import NamedTuple

from harness.base.errors import UsageError


class TokenUsage(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0


NO_TOKENS = TokenUsage()


def stated_usage(input_tokens: int, output_tokens: int) -> TokenUsage:
    usage = TokenUsage(input_tokens, output_tokens)
    for name, count in usage._asdict().items():
        if isinstance(count, bool) or not isinstance(count, int) or count < 0:
            raise UsageError(f"with_usage(): {name} is a whole number from 0 up, not {count!r}")
    return usage
