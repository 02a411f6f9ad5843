"""What the streams of all formats have in common."""

BROKE_OFF = "the stream broke off before its end"
_FRAGMENT_LENGTH = 8
_MOST_FRAGMENTS = 32


def fragments(text: str) -> list[str]:
    """Text as a model streams it: in two pieces at least, so that a client has to join them."""
    half = (len(text) + 1) // 2
    size = max(min(_FRAGMENT_LENGTH, half), len(text) // _MOST_FRAGMENTS, 1)
    return [text[start : start + size] for start in range(0, len(text), size)]
