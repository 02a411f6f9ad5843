"""One line of an audit log, or one callback, in our field names."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from harness.base.errors import UsageError
from harness.base.files import MAX_FILE_BYTES, decode, parse_json
from harness.base.jsonvalues import MISSING, Json, JsonObject, parse, parse_path, value_at
from harness.base.text import unknown
from harness.settings.contracts import Contract, Status

FIELDS: dict[str, tuple[str, ...]] = {
    "timestamp": ("timestamp",),
    "trace_id": ("trace_id", "request_id"),
    "user_input": ("user_input",),
    "model": ("model",),
    "call_id": ("call_id", "tool_call_id"),
    "tool_name": ("tool_name", "tool"),
    "arguments": ("arguments",),
    "status": ("status",),
    "result": ("result", "data"),
}
"""Each field, and the names under which it is found unless the user maps it."""


@dataclass(frozen=True, slots=True)
class Record:
    place: str
    values: JsonObject
    """The fields that it has. Ids are text, and arguments are parsed."""
    status: Status | None

    @property
    def call_id(self) -> str:
        return str(self.values.get("call_id", ""))

    @property
    def is_final(self) -> bool:
        """A status that we do not know counts as final, so that it is reported as unknown and as nothing else."""
        return self.status not in ("pending", "running")


class Layout:
    """How a user's records spell our fields and statuses. A field mapped to None is one that they do not keep."""

    def __init__(self, fields: Mapping[str, str | None] | None, statuses: Mapping[str, Status] | None) -> None:
        fields, statuses = fields or {}, statuses or {}
        for field in fields.keys() - FIELDS.keys():
            raise UsageError(f"fields: {unknown('field', field, FIELDS)}")
        for status in {*statuses.values()} - {*get_args(Status)}:
            raise UsageError(f"statuses: {unknown('status', status, get_args(Status))}")
        self.names = dict(FIELDS)
        self.names.update({field: (name,) if name else () for field, name in fields.items()})
        if not (self.names["call_id"] and self.names["status"]):
            raise UsageError("fields: records cannot be checked without call_id and status")
        self._paths = {
            field: [*dict.fromkeys(path for name in names for path in ((name,), parse_path(name)))]
            for field, names in self.names.items()
        }
        self._statuses = Contract(statuses=statuses)

    def record(self, row: Json, place: str) -> Record:
        values = {}
        for field, paths in self._paths.items():
            value = next((found for path in paths if (found := value_at(row, path)) is not MISSING), MISSING)
            if value is not MISSING and (value is not None or field == "result"):
                values[field] = value
        for field in values.keys() & {"call_id", "trace_id", "tool_name"}:
            values[field] = str(values[field])
        if "arguments" in values:
            values["arguments"] = decoded(values["arguments"] or {})
        return Record(place, values, self._statuses.status_in(values))


def decoded(value: Json) -> Json:
    """Records often hold JSON as text."""
    with suppress(ValueError):
        if isinstance(value, str):
            return parse(value)
    return value


def lines_of(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from iter(lambda: file.readline(MAX_FILE_BYTES + 1), b"")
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
        elif (record := layout.record(row, f"{path}:{number}")).values.keys() & {"call_id", "tool_name"}:
            records.append(record)
    return records, unreadable


def _text_of(line: bytes, path: Path, number: int) -> str:
    try:
        return decode(line, "").strip()
    except UsageError as error:
        raise UsageError(f"{path}:{number}: {str(error).partition(': ')[2]}") from None
