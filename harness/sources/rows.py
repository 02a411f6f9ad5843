"""From files, folders and standard input to JSON values. The content decides how a file is read, not its name."""

import gzip
import re
import sys
import zlib
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

from pydantic_core import from_json

from harness.base.errors import UsageError
from harness.base.files import MAX_FILE_BYTES, decode, parse_json, read_to_limit
from harness.base.jsonvalues import Json
from harness.model.cassettes.store import GZIP_MAGIC

STDIN = "-"
_LOG_NAME = re.compile(r"\.(json|jsonl|ndjson|ya?ml)(\.gz)?$", re.IGNORECASE)
_LINES_NAME = re.compile(r"\.(jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_YAML_NAME = re.compile(r"\.ya?ml(\.gz)?$", re.IGNORECASE)
_YAML_CASSETTE = re.compile(r"^(interactions|requests):", re.MULTILINE)
_BUFFER_BYTES = 2**20


class Row(NamedTuple):
    line: int | None
    """None for a file that is one document."""
    value: Json
    """A UsageError stands in for a line that is not JSON."""


def files_in(name: str) -> list[str]:
    """The file itself, or the logs anywhere in a folder, hidden ones apart."""
    folder = Path(name)
    if name == STDIN or not folder.is_dir():
        return [name]
    found = (path for path in folder.rglob("*") if _LOG_NAME.search(path.name) and path.is_file())
    files = sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))
    if not files:
        raise UsageError(f"{name}: holds no .json, .jsonl, .ndjson or .yaml file")
    return list(map(str, files))


def read_rows(name: str) -> Iterator[Row]:
    """JSON Lines are streamed. A UsageError is raised only where the rest of the file cannot be read."""
    source = label_of(name)
    try:
        with ExitStack() as stack:
            binary = sys.stdin.buffer if name == STDIN else stack.enter_context(Path(name).open("rb", _BUFFER_BYTES))
            file = cast(BufferedReader, binary)
            if file.peek(2).startswith(GZIP_MAGIC):
                file = cast(BufferedReader, stack.enter_context(gzip.GzipFile(fileobj=file)))
            yield from _rows(file, source)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"{source}: the gzip data is cut off or damaged: {error}") from None
    except OSError as error:
        raise UsageError(f"{source}: {error.strerror}") from None


def label_of(name: str) -> str:
    return "<stdin>" if name == STDIN else name


def _rows(file: BufferedReader, source: str) -> Iterator[Row]:
    lines = _filled_lines(file, source)
    head = [line for _, line in zip(range(2), lines, strict=False)]
    if not head:
        raise UsageError(f"{source}: is empty")
    if _is_json_lines([line for _, line in head], source):
        for number, line in chain(head, lines):
            yield Row(number, _parsed(line, source, number))
    else:
        yield Row(None, _document(decode(_joined(head) + read_to_limit(file), source), source))


def _filled_lines(file: BufferedReader, source: str) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_FILE_BYTES + 1), b""), 1):
        if len(line) > MAX_FILE_BYTES:
            raise UsageError(f"{source}:{number}: the line is longer than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        if not line.removeprefix(BOM_UTF8).isspace():
            yield number, line


def _joined(numbered: Iterable[tuple[int, bytes]]) -> bytes:
    """The lines, with the blank ones back in place so that messages count right."""
    text, last = b"", 0
    for number, line in numbered:
        text, last = text + b"\n" * (number - last - 1) + line, number
    return text


def _is_json_lines(head: list[bytes], source: str) -> bool:
    """Whether the file starts with a whole row or, as a rotated log does, with part of one and then a whole one."""
    first = head[0].rstrip()
    if first.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # `decode` says so once, rather than for each line
        return False
    if _LINES_NAME.search(source):
        return not (len(first) < 5 and first.endswith((b"[", b"{")))
    if len(head) == 1 or first.endswith((b"[", b"{", b",", b":")):
        return False
    return any(isinstance(_parsed(line, source, 1), dict | list) for line in head)


def _parsed(line: bytes, source: str, number: int) -> Json:
    try:
        return from_json(line)
    except ValueError:  # the standard parser is slower, but takes a lone surrogate and says better what is wrong
        pass
    try:
        text = line.decode("utf-8-sig").rstrip()
        if text.startswith(("<<<<<<< ", "=======", ">>>>>>> ")):
            return UsageError(f"{source}:{number}: holds merge-conflict markers; resolve the conflict")
        return parse_json(text, source, number)
    except UnicodeDecodeError:
        return UsageError(f"{source}:{number}: not UTF-8 text; save the file as UTF-8")
    except UsageError as error:
        return error


def _document(text: str, source: str) -> Json:
    if not text.lstrip().startswith(("{", "[")) and (_YAML_NAME.search(source) or _YAML_CASSETTE.search(text)):
        from harness.base.yamlfiles import parse_yaml

        return parse_yaml(text, source)
    return parse_json(text.rstrip(), source)
