"""Values as spans hold them: JSON inside text, lists spread over numbered keys, and some cut off or hidden."""

import re

from harness.base.jsonvalues import Json, JsonObject
from harness.sources.logged.values import decoded, is_json_text
from harness.sources.spans.span import Span

_MARK = (
    r"__REDACTED__|\bREDACTED\b|\*{3,}(?=\"|$)|<not (?:specified|serializable)>|\[Scrubbed due to [^\]]{0,80}\]"
    r"|[\[<](?i:[a-z_ ]{0,20}(?:redacted|masked|filtered|hidden|elided|omitted|truncated)[^\]>\"]{0,40})[\]>]"
    r"|[\[<](?:EMAIL|PHONE|PERSON|CREDIT_CARD|SSN|PII)[A-Z_0-9]{0,20}[\]>]"
)
_MARKS = re.compile(_MARK)
_ONLY_A_MARK = re.compile(rf'\s*"?(?:{_MARK})"?\s*')
_CUT_MARK = re.compile(r"(?:\.\.\.|…|truncated[^\"{}]{0,30})\s*\Z", re.IGNORECASE)
_NUMBERED_KEY = re.compile(r"(\d{1,9})\.(.+)", re.DOTALL)
_LONGEST_MARK = 120
_SHORTEST_LIMIT = 16
_DEFAULT_COUNT_LIMIT = 128


def numbered(attributes: JsonObject, prefix: str) -> dict[int, JsonObject]:
    """With the prefix "a.", the attribute "a.0.b.c" is the field "b.c" of item 0. The items are in order."""
    items: dict[int, JsonObject] = {}
    start = len(prefix)
    for key, value in attributes.items():
        if key.startswith(prefix) and (found := _NUMBERED_KEY.fullmatch(key, start)):
            items.setdefault(int(found[1]), {})[found[2]] = value
    return dict(sorted(items.items()))


def is_hidden(value: Json) -> bool:
    """Whether a mark stands in place of the whole value."""
    return isinstance(value, str) and len(value) < _LONGEST_MARK and bool(_ONLY_A_MARK.fullmatch(value))


def is_partly_hidden(text: str) -> bool:
    return bool(_MARKS.search(text))


def is_broken_json(value: Json) -> bool:
    return is_json_text(value) and decoded(value) is value


def is_unfinished_json(text: str) -> bool:
    """As opposed to whole text that only begins like JSON, such as the repr of a dict."""
    if not is_json_text(text):
        return False
    return text.count("{") + text.count("[") > text.count("}") + text.count("]") and is_broken_json(text)


def ends_with_a_cut_mark(text: str) -> bool:
    return bool(_CUT_MARK.search(text[-_LONGEST_MARK:]))


def has_the_limits_length(text: str, span: Span) -> bool:
    """An SDK cuts values at a limit and leaves no mark. Then no value is longer, and it is round or others share it."""
    length = len(text)
    if length < _SHORTEST_LIMIT:
        return False
    longest = {value for value in span.attributes.values() if isinstance(value, str) and len(value) >= length}
    if text not in longest or any(len(value) > length for value in longest):
        return False
    is_round = length % 10 == 0 or length.bit_count() == 1 or (length + 1).bit_count() == 1
    return is_round or len(longest) > 1


def is_full(span: Span) -> bool:
    """Whether it has as many attributes as the SDK allows, so that some may have been dropped."""
    return span.has_dropped_attributes or len(span.attributes) == _DEFAULT_COUNT_LIMIT
