"""A record is one line of an audit log, or one callback, read into the harness's field names."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Json, JsonObject, KeyPath, parse, parse_path, value_at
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
    """None if the status is missing or unknown."""

    @property
    def call_id(self) -> str:
        return str(self.values.get("call_id", ""))

    @property
    def is_final(self) -> bool:
        """An unknown status counts as final, so that it is not also reported as a call that never ended."""
        return self.status not in ("pending", "running")


class Layout:
    """Maps a user's field names and statuses to the harness's. A field mapped to None is one that they do not keep."""

    def __init__(self, fields: Mapping[str, str | None] | None, statuses: Mapping[str, Status] | None) -> None:
        fields, statuses = fields or {}, statuses or {}
        for field in fields:
            if field not in FIELDS:
                raise UsageError(f"fields: {unknown('field', field, FIELDS)}")
        for status in statuses.values():
            if status not in get_args(Status):
                raise UsageError(f"statuses: {unknown('status', status, get_args(Status))}")
        self.names = dict(FIELDS)
        for field, name in fields.items():
            self.names[field] = (name,) if name else ()
        if not (self.names["call_id"] and self.names["status"]):
            raise UsageError("fields: records cannot be checked without call_id and status")
        self._paths = {field: _paths_for(names) for field, names in self.names.items()}
        self._statuses = Contract(statuses=statuses)

    def record(self, row: Json, place: str) -> Record:
        values = {}
        for field, paths in self._paths.items():
            value = _first_value(row, paths)
            # A tool may return null. In any other field, null means that the value is missing.
            if value is not MISSING and (value is not None or field == "result"):
                values[field] = value
        for field in ("call_id", "trace_id", "tool_name"):
            if field in values:
                values[field] = str(values[field])
        if "arguments" in values:
            values["arguments"] = decoded(values["arguments"] or {})
        return Record(place, values, self._statuses.status_in(values))


def _paths_for(names: tuple[str, ...]) -> list[KeyPath]:
    """A name such as "job.id" may be one key with a dot in it, or a path."""
    paths: list[KeyPath] = []
    for name in names:
        paths += [(name,), parse_path(name)]
    return list(dict.fromkeys(paths))


def _first_value(row: Json, paths: list[KeyPath]) -> Json:
    for path in paths:
        value = value_at(row, path)
        if value is not MISSING:
            return value
    return MISSING


def decoded(value: Json) -> Json:
    """The value that a JSON text holds, since records often store JSON as text. Anything else is returned as it is."""
    with suppress(ValueError):
        if isinstance(value, str):
            return parse(value)
    return value
