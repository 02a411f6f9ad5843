"""Split names and prose into words, in English and in Chinese."""

import re

_HAN = "\u3400-\u9fff"
_WORD = re.compile(rf"[{_HAN}]|[^\W_{_HAN}]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def words_of(text: str) -> list[str]:
    """In lower case. `getOrder` and `get_order` are two words each, and each Chinese character is one."""
    return _WORD.findall(_CAMEL_HUMP.sub(" ", text).lower())
