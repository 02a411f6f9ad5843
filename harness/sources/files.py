"""From files, folders and standard input to JSON values. The content decides how a file is read, not its name."""

import gzip
import re
import sys
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import cast

from harness.base.errors import UsageError
from harness.base.files import MAX_FILE_BYTES, decode, parse_json, read_to_limit
from harness.base.jsonvalues import MISSING, Json, parse_quickly
from harness.model.cassettes.store import GZIP_MAGIC

STDIN = "-"
_LOG_NAME = re.compile(r"\.(json|jsonl|ndjson|ya?ml|har|traj)(\.gz)?$", re.IGNORECASE)
_LINES_NAME = re.compile(r"\.(jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_YAML_NAME = re.compile(r"\.ya?ml(\.gz)?$", re.IGNORECASE)
_YAML_CASSETTE = re.compile(r"^(interactions|requests):", re.MULTILINE)
_PRINTED_SPAN = re.compile(rb'^{\r?\n {4}"name": .*\n {4}"context": ', re.MULTILINE)
_OPENING_BRACE = re.compile(rb"(?:\xef\xbb\xbf)?\s*{")
_BUFFER_BYTES = 2**20

NumberedValue = tuple[int | None, Json]
"""A line's number and value, or None and a whole file's value. A UsageError stands in for what cannot be read."""


def files_in(name: str) -> list[str]:
    """The file itself, or the logs anywhere in a folder, except hidden ones, and empty ones beside others."""
    folder = Path(name)
    if name == STDIN or not folder.is_dir():
        return [name]
    logs = (path for path in folder.rglob("*") if _LOG_NAME.search(path.name) and path.is_file())
    files = sorted(path for path in logs if not _is_hidden(path.relative_to(folder)))
    if not files:
        raise UsageError(f"{name}: holds no .json, .jsonl, .ndjson, .yaml, .har or .traj file")
    return list(map(str, [path for path in files if path.stat().st_size] or files))


def read_values(name: str) -> Iterator[NumberedValue]:
    """JSON Lines are streamed. Where the rest of the file cannot be read, the last value is the error that says why."""
    label = label_of(name)
    try:
        with _opened(name) as file:
            yield from _values(file, label)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        yield None, UsageError(f"{label}: the gzip data is cut off or damaged: {error}")
    except OSError as error:
        yield None, UsageError(f"{label}: {error.strerror}")
    except UsageError as error:
        yield None, error


def label_of(name: str) -> str:
    return "<stdin>" if name == STDIN else name


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


@contextmanager
def _opened(name: str) -> Iterator[BufferedReader]:
    with ExitStack() as stack:
        binary = sys.stdin.buffer if name == STDIN else stack.enter_context(Path(name).open("rb", _BUFFER_BYTES))
        file = cast(BufferedReader, binary)
        if file.peek(2).startswith(GZIP_MAGIC):
            file = cast(BufferedReader, stack.enter_context(gzip.GzipFile(fileobj=file)))
        yield file


def _values(file: BufferedReader, label: str) -> Iterator[NumberedValue]:
    lines = _non_blank_lines(file, label)
    head = list(islice(lines, 2))
    if not head:
        raise UsageError(f"{label}: is empty")
    if _is_json_lines([line for _, line in head], label):
        for number, line in chain(head, lines):
            yield number, _parsed(line, label, number)
    elif head[0][1].removeprefix(BOM_UTF8).rstrip() == b"{" or _prints_spans_later(head, file):
        yield from _indented_objects(head, file, label)
    else:
        yield None, _document(decode(_joined(head) + read_to_limit(file), label), label)


def _prints_spans_later(head: list[tuple[int, bytes]], file: BufferedReader) -> bool:
    """A console exporter shares standard output with the program, which may have printed something first."""
    return head[0][1].strip() != b"[" and bool(_PRINTED_SPAN.search(_joined(head) + file.peek(_BUFFER_BYTES)))


def _indented_objects(head: list[tuple[int, bytes]], file: BufferedReader, label: str) -> Iterator[NumberedValue]:
    """One document, or several one after another, as a console exporter prints them."""
    texts = _texts_of_objects(chain(_joined(head).splitlines(keepends=True), _lines(file)), label)
    first_two = list(islice(texts, 2))
    if len(first_two) == 1:
        text = first_two.pop()[1]
        value = parse_quickly(text)
        yield None, _document(decode(text, label), label) if value is MISSING else value
    for number, text in chain(first_two, texts):
        unindented = text.lstrip()
        blank_lines = text.count(b"\n", 0, len(text) - len(unindented))
        yield number + blank_lines, _parsed(unindented, label, number + blank_lines)


def _texts_of_objects(lines: Iterable[bytes], label: str) -> Iterator[tuple[int, bytes]]:
    """Each with the number of its first line. Only the outermost braces of an indented object start their lines."""
    text, start, last = bytearray(), 1, b""
    for number, line in enumerate(lines, 1):
        if line.startswith(b"}{"):  # written with no newline between them
            text, line, last = text + b"}", line[1:], b"}"
        if last and _starts_another(line, last, text):
            yield start, bytes(text)
            text, start = bytearray(), number
        text += line
        if len(text) > MAX_FILE_BYTES:
            raise UsageError(f"{label}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        if not line.isspace():
            last = line
    yield start, bytes(text)


def _starts_another(line: bytes, last: bytes, text: bytearray) -> bool:
    """Whether the line begins the next object, or something that the program printed after the last one."""
    if line.startswith(b"{"):
        is_in_an_object = _OPENING_BRACE.match(text)
        return not (is_in_an_object and last.rstrip().endswith((b"[", b",", b":")))
    return last in (b"}\n", b"}\r\n") and not line.isspace() and not line.lstrip().startswith((b",", b"}", b"]"))


def _lines(file: BufferedReader) -> Iterator[bytes]:
    return iter(partial(file.readline, MAX_FILE_BYTES + 1), b"")


def _non_blank_lines(file: BufferedReader, label: str) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(_lines(file), 1):
        if len(line) > MAX_FILE_BYTES:
            raise UsageError(f"{label}:{number}: the line is longer than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        if not line.removeprefix(BOM_UTF8).isspace():
            yield number, line


def _joined(numbered: Iterable[tuple[int, bytes]]) -> bytes:
    """The lines, with the blank ones back in place so that messages count right."""
    text, last = b"", 0
    for number, line in numbered:
        blank_lines = number - last - 1
        text += b"\n" * blank_lines + line
        last = number
    return text


def _is_json_lines(head: list[bytes], label: str) -> bool:
    """Whether the file starts with a whole row or, as a rotated log does, with part of one and then a whole one."""
    first = head[0].rstrip()
    if first.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # `decode` says so once, rather than for each line
        return False
    if _LINES_NAME.search(label):
        opens_indented_document = len(first) < 5 and first.endswith((b"[", b"{"))  # perhaps after a byte-order mark
        return not opens_indented_document
    if len(head) == 1 or first.endswith((b"[", b"{", b",", b":")):
        return False
    return any(isinstance(_parsed(line, label, 1), dict | list) for line in head)


def _parsed(line: bytes, label: str, number: int) -> Json:
    value = parse_quickly(line)
    if value is not MISSING:
        return value
    try:
        text = line.decode("utf-8-sig").rstrip()
        if text.startswith(("<<<<<<< ", "=======", ">>>>>>> ")):
            return UsageError(f"{label}:{number}: holds merge-conflict markers; resolve the conflict")
        return parse_json(text, label, number)
    except UnicodeDecodeError:
        return UsageError(f"{label}:{number}: not UTF-8 text; save the file as UTF-8")
    except UsageError as error:
        return error


def _document(text: str, label: str) -> Json:
    looks_like_json = text.lstrip().startswith(("{", "["))
    if not looks_like_json and (_YAML_NAME.search(label) or _YAML_CASSETTE.search(text)):
        from harness.base.yamlfiles import parse_yaml

        return parse_yaml(text, label)
    return parse_json(text.rstrip(), label)
