"""Read users' files and write ours. Every failure is a UsageError that names the file, the place and the cause."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from io import BufferedIOBase, StringIO
from itertools import islice
from pathlib import Path
from typing import TextIO

from harness.base.errors import ProviderError, UsageError
from harness.base.jsonvalues import Json, JsonObject

MAX_FILE_BYTES = 256 * 2**20
"""For a file that is read whole. JSON Lines logs are streamed, so the limit holds per line."""

_PIECE_BYTES = 2**16
_CONFLICT_MARKER = re.compile(r"^<{7} ", re.MULTILINE)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def read_bytes(path: Path) -> bytes:
    """A file above the size limit is refused without being read. A pipe has no size yet, so `decode` checks too."""
    try:
        with path.open("rb") as file:
            _check_size(os.fstat(file.fileno()).st_size, str(path))
            return read_to_limit(file)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except ValueError:
        raise UsageError(f"{path}: cannot be the name of a file") from None


def read_to_limit(file: BufferedIOBase) -> bytes:
    """The rest of a file, or a little more than the limit. One `read` would reserve the whole limit in memory."""
    pieces = iter(lambda: file.read(_PIECE_BYTES), b"")
    return b"".join(islice(pieces, MAX_FILE_BYTES // _PIECE_BYTES + 1))


def decode(data: bytes, source: str) -> str:
    """A whole file's bytes as text with plain newlines."""
    _check_size(len(data), source)
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{source}:{line}: not UTF-8 text; save the file as UTF-8") from None
    if "<<<<<<< " in text and (marker := _CONFLICT_MARKER.search(text)):
        line = text.count("\n", 0, marker.start()) + 1
        raise UsageError(f"{source}:{line}: holds merge-conflict markers; resolve the conflict")
    return text


def _check_size(size: int, source: str) -> None:
    if size > MAX_FILE_BYTES:
        raise UsageError(f"{source}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")


def parse_json(text: str, source: str, first_line: int = 1) -> Json:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UsageError(f"{source}:{line}: not valid JSON: {error.msg} (column {error.colno})") from None
    except RecursionError:
        raise UsageError(f"{source}:{first_line}: nested too deeply") from None
    except ValueError as error:
        raise UsageError(f"{source}:{first_line}: not valid JSON: {error}") from None


def read_json(path: Path) -> Json:
    return parse_json(read_text(path), str(path))


def read_json_lines(path: Path) -> Iterator[tuple[int, Json]]:
    """Each row with its line number. Blank lines are skipped."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield number, parse_json(line, str(path), number)


def read_toml(path: Path) -> JsonObject:
    import tomllib

    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause = str(error).replace("at end of document", f"at the end, line {len(text.splitlines())}")
        raise UsageError(f"{path}: not valid TOML: {cause}") from None
    except RecursionError:
        raise UsageError(f"{path}: nested too deeply") from None


def read_env_file(path: Path, needed: Collection[str] = ()) -> dict[str, str]:
    """The variables that have a value. A line that is not an assignment is an error only if it names a `needed` one."""
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    understood = []
    for binding in parse_stream(StringIO(read_text(path))):
        text = binding.original.string
        if not binding.error:
            understood.append(text)
            continue
        for name in needed:
            if name in text:
                line = binding.original.line + text.count("\n", 0, text.index(name))
                raise UsageError(f"{path}:{line}: not of the form {name}=value")  # not quoted: it may hold the key
    return {name: value for name, value in dotenv_values(stream=StringIO("".join(understood))).items() if value}


def short_path(path: Path) -> str:
    """Relative to the current folder, if it lies inside that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


@contextmanager
def atomic_write(path: Path) -> Iterator[TextIO]:
    """Write UTF-8 text so that a kill, an exception or a full disk leaves the old file whole."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise ProviderError(f"{path}: could not be written: {error.strerror}") from None


def drafts_in(folders: Iterable[Path]) -> list[Path]:
    """The files that `atomic_write` is writing there, or was writing when its process was killed."""
    return [path for folder in folders for path in folder.glob(f".*.{'[0-9a-f]' * 8}.tmp")]


def safe_name(name: str) -> str:
    """One path component for a test or case id. It cannot leave its folder, and distinct ids stay distinct."""
    cleaned = re.sub(r"[^\w\[\]=,+-]+", "_", name).encode()[:120].decode(errors="ignore")
    if cleaned == name and name:
        return name
    return f"{cleaned}.{sha256(name.encode(errors='backslashreplace')).hexdigest()[:8]}"
