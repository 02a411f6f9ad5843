"""Receipt contracts: what every result of a tool must look like."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from harness.base.errors import UsageError
from harness.base.jsonvalues import MISSING, Json, parse_path, value_at, value_text
from harness.base.patterns import LimitedPattern, python_pattern
from harness.base.schemas import BadSchema, Validator, validator_for
from harness.base.text import unknown

Status = Literal["pending", "running", "success", "failed", "timeout", "canceled"]
FAILURES = ("failed", "timeout", "canceled")

STATUS_WORDS: dict[str, Status] = {
    "pending": "pending",
    "running": "running",
    "success": "success",
    "failed": "failed",
    "error": "failed",
    "timeout": "timeout",
    "canceled": "canceled",
    "cancelled": "canceled",
}


@dataclass(frozen=True, slots=True)
class Contract:
    """What every result of a tool must look like. Field names are ours; `fields` maps them to the user's."""

    required: tuple[str, ...] = ()
    allowed_statuses: tuple[str, ...] = ()
    error_fields: tuple[str, ...] = ()
    """What an error must hold, where the contract makes it an object."""
    schema: Validator | None = None
    max_bytes: int | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    statuses: Mapping[str, Status] = field(default_factory=dict)
    """From the user's status values to ours."""
    failure_patterns: tuple[LimitedPattern, ...] = ()
    success_patterns: tuple[LimitedPattern, ...] = ()
    has_only_patterns: bool = False
    """Then nothing says that a `status` field is the call's, and not a record's."""

    def name_of(self, field: str) -> str:
        return self.fields.get(field, field)

    def read(self, receipt: Json, field: str) -> Json:
        """The value of a field, or MISSING."""
        if field in self.fields or not field.isidentifier():
            return value_at(receipt, parse_path(self.name_of(field)))
        return receipt.get(field, MISSING) if isinstance(receipt, dict) else MISSING

    def status_in(self, receipt: Json) -> Status | None:
        value = self.read(receipt, "status")
        if value is MISSING:
            return None
        word = value if isinstance(value, str) else json.dumps(value)
        return self.statuses.get(word) or STATUS_WORDS.get(word)

    def declared_status(self, text: str, receipt: Json) -> Status | None:
        """By the project's own patterns, or else by its status field."""
        if self.failure_patterns or self.success_patterns:
            texts = [text, value_text(receipt)]
            if any(pattern.search(each) for pattern in self.failure_patterns for each in texts):
                return "failed"
            if any(pattern.search(each) for pattern in self.success_patterns for each in texts):
                return "success"
        return None if self.has_only_patterns else self.status_in(receipt)


PRESETS = {
    "standard": Contract(
        ("tool_name", "call_id", "status", "data", "error", "started_at", "finished_at", "retry_count"),
        ("pending", "running", "success", "failed", "timeout", "canceled"),
        ("code", "message"),
    ),
    "minimal": Contract(("status", "result", "error", "execute_time_ms"), ("success", "error", "timeout")),
    "handoff": Contract(("task_id", "agent_name", "status", "result", "error", "timestamp")),
}
_PATTERN_KEYS = {"failure_patterns", "success_patterns"}
_KNOWN_FIELDS = {name for preset in PRESETS.values() for name in preset.required}


def build_contract(setting: Json, source: str) -> Contract | None:
    """From a value that the settings schema accepts: a preset's name, a list of required fields, or a table."""
    if isinstance(setting, str):
        return PRESETS.get(setting)
    if isinstance(setting, list):
        return Contract(tuple(setting))
    preset = PRESETS.get(setting.get("preset"), Contract())
    required = (*preset.required, *setting.get("required", ()))
    for name in setting.get("fields", {}):
        if name not in _KNOWN_FIELDS and name not in required:
            raise UsageError(f"{source}: contract.fields: {unknown('receipt field', name, _KNOWN_FIELDS)}")
    try:
        schema = validator_for(setting["schema"]) if "schema" in setting else None
    except BadSchema as error:
        raise UsageError(f"{source}: contract.schema: {error}") from None
    mapping = {key: setting[key] for key in ("max_bytes", "fields", "statuses") if key in setting}
    for key in setting.keys() & _PATTERN_KEYS:
        mapping[key] = compile_patterns(setting[key], f"{source}: contract.{key}")
        for pattern in mapping[key]:
            if pattern.search("") and pattern.search("any result"):
                raise UsageError(f"{source}: contract.{key}: {pattern.pattern!r} matches every result")
    has_only_patterns = bool(setting) and setting.keys() <= _PATTERN_KEYS
    return replace(preset, required=required, schema=schema, has_only_patterns=has_only_patterns, **mapping)


def compile_patterns(patterns: list[str], source: str, flags: int = 0) -> tuple[LimitedPattern, ...]:
    try:
        return tuple(python_pattern(pattern, flags) for pattern in patterns)
    except re.error as error:
        raise UsageError(f"{source}: {error.pattern!r} is not a regular expression: {error}") from None
