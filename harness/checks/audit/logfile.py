"""Read an audit log: JSON Lines, with one record on each line."""

from collections.abc import Iterator
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.files import MAX_FILE_BYTES, decode, parse_json
from harness.checks.audit.records import Layout, Record


def lines_of(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            while line := file.readline(MAX_FILE_BYTES + 1):
                yield line
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


def read_log(path: Path, layout: Layout, skip: int = 0) -> tuple[list[Record], list[str]]:
    """The records after the first `skip` lines, and what is wrong with each line that cannot be read.

    A line with neither a call id nor a tool is about something else, as in an application's general log.
    """
    records, unreadable = [], []
    for number, line in enumerate(lines_of(path), 1):
        if number <= skip:
            continue
        try:
            text = _text_of(line, path, number)
            row = parse_json(text, str(path), number) if text else {}
        except UsageError as error:
            unreadable.append(str(error))
            continue
        if not isinstance(row, dict):
            unreadable.append(f"{path}:{number}: not a JSON object; an audit log has one object on each line")
            continue
        record = layout.record(row, f"{path}:{number}")
        if "call_id" in record.values or "tool_name" in record.values:
            records.append(record)
    return records, unreadable


def _text_of(line: bytes, path: Path, number: int) -> str:
    try:
        return decode(line, "").strip()
    except UsageError as error:
        raise UsageError(f"{path}:{number}: {str(error).partition(': ')[2]}") from None
