"""Compare values of which one has been redacted, or both."""

import re
from urllib.parse import unquote

from harness.base.jsonvalues import MISSING, Json
from harness.base.redaction.marks import MARK, REDACTED, digest_mark
from harness.base.redaction.names import may_name_credential
from harness.base.redaction.shapes import is_token_like
from harness.base.redaction.values import structure_in, with_bare_words_quoted

_NAME_BEFORE = re.compile(r"""([\w-]+)["']?(?:=|: ?| (?<=earer ))["']?$""")
_NOTHING = ("", "none", "null", "undefined")


def aligned(recorded: Json, sent: Json, name: str = "") -> Json:
    """What was sent, with the recorded value wherever the two differ only by a credential that one side hides.

    A recording hides what was known to be a credential when it was made, and a replay may know more or less.
    """
    if isinstance(recorded, dict) and isinstance(sent, dict):
        return {key: aligned(recorded[key], item, key) if key in recorded else item for key, item in sent.items()}
    if isinstance(recorded, list) and isinstance(sent, list):
        return [aligned(one, item, name) for one, item in zip(recorded, sent, strict=False)] + sent[len(recorded) :]
    if REDACTED in (recorded, sent) and may_name_credential(name):
        return recorded if _is_something(recorded) and _is_something(sent) else sent
    if recorded == sent or not any(isinstance(side, str) and REDACTED in side for side in (recorded, sent)):
        return sent
    if isinstance(recorded, str) and isinstance(sent, str) and (_fits(recorded, sent) or _fits(sent, recorded)):
        return recorded
    old, new = _as_structure(recorded), _as_structure(sent)
    return recorded if old is not MISSING and new is not MISSING and aligned(old, new) == old else sent


def _is_something(value: Json) -> bool:
    return type(value) in (str, int) and str(value).strip().lower() not in _NOTHING


def _fits(hidden: str, clear: str) -> bool:
    """Whether the texts are the same but for the marks of the first, and each can stand for the word in its place."""
    *before, last = MARK.split(hidden)
    if not before:
        return False
    word = r'([^\s"\\]*?)'
    middle = "".join(f"(?>{word}{re.escape(piece)})" for piece in before[1:])  # atomic, or a miss would take for ever
    pattern = re.escape(before[0]) + middle + word + re.escape(last)
    if not (clear.startswith(before[0]) and clear.endswith(last) and (found := re.fullmatch(pattern, clear))):
        return False
    return all(map(_stands_for, MARK.findall(hidden), found.groups(), before))


def _stands_for(mark: str, word: str, before: str) -> bool:
    """A digest stands for one value. REDACTED stands for any token, and for any word after a credential's name."""
    if mark != REDACTED:
        return word in (mark, REDACTED) or mark in (digest_mark(word), digest_mark(unquote(word)))
    if "&" in word or not _is_something(word):
        return False
    name = _NAME_BEFORE.search(before[-100:])
    return bool(MARK.fullmatch(word) or is_token_like(word) or (name and may_name_credential(name[1])))


def _as_structure(value: Json) -> Json:
    """Older cassettes hold a bare REDACTED in place of a number, which is not JSON."""
    if isinstance(value, str):
        return structure_in(with_bare_words_quoted(value))
    return value if isinstance(value, dict | list) else MISSING
