"""Texts as YAML. PyYAML would give up literal blocks for any text with an emoji."""

import json
import re
from base64 import encodebytes

from harness.base.jsonvalues import Json

LINE = re.compile(r"[^\n]*\n|[^\n]+")
"""With its end. Unlike `str.splitlines`, it knows no line end but "\\n"."""
SURROGATE = re.compile("[\ud800-\udfff]")  # which YAML cannot hold, even as an escape
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_TRAILING_BLANK = re.compile(r"[ \t]$", re.MULTILINE)
"""Editors and commit hooks would trim it from a literal block."""


def as_utf8(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def quoted(value: Json, indent: int | None = None) -> str:
    return escaped(json.dumps(value, ensure_ascii=False, indent=indent))


def escaped(json_text: str) -> str:
    """The same JSON, with the characters escaped that YAML cannot hold."""
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def body_scalar(data: bytes, indent: str, *, is_stream: bool = False) -> str:
    """The blanks at the ends of a stream's lines mean nothing."""
    text = as_utf8(data)
    if text is None:
        return "!!binary " + _literal(encodebytes(data).decode(), indent)
    if not text or text[0].isspace() or _NEEDS_ESCAPE.search(text):
        return quoted(text)
    return _literal(text, indent) if is_stream or not _TRAILING_BLANK.search(text) else _quoted_lines(text, indent)


def text_scalar(text: str, indent: str) -> str:
    """A line in the file for each line of the text, whatever it holds. `indent` is two more than its parent's."""
    if "\n" not in text and len(text) < 60:
        return quoted(text)
    if text.strip() and not _NEEDS_ESCAPE.search(text) and not _TRAILING_BLANK.search(text):
        return _literal(text, indent)
    return _quoted_lines(text, indent)


def _quoted_lines(text: str, indent: str) -> str:
    lines = [quoted(line)[1:-1] for line in LINE.findall(text)]
    return '"' + f"\\\n{indent}".join("\\" + line if line.startswith(" ") else line for line in lines) + '"'


def _literal(text: str, indent: str) -> str:
    lines = text.removesuffix("\n").split("\n")
    header = "|2" if text[0].isspace() else "|"
    header += "+" if text.endswith("\n") else "-"
    return header + "".join(f"\n{indent}{line}" if line else "\n" for line in lines)
