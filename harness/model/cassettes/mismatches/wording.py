"""The finding for a request that differs from its recording."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Difference, JsonObject, format_path
from harness.checks.findings import Finding
from harness.checks.rules.cassettes import cassette_mismatch
from harness.model.cassettes.mismatches.request_changes import is_in_the_tools, request_changes
from harness.model.cassettes.mismatches.value_changes import differences, excerpts
from harness.trace.steps import Place
from harness.wire import Route

_CONTENT_KEYS = ("content", "output", "text", "system", "instructions", "input", "response")
_RESULT_KEYS = ("content", "output", "response")
_DATES = (
    r"\d{4}-\d\d-\d\d([T ]\d[\d:.+Z-]+)?",
    r"(\w+day,? )?[A-Z][a-z]+ \d\d?, \d{4}",
    r"(\w+day,? )?\d\d? [A-Z][a-z]+ \d{4}",
)


class Mismatch(NamedTuple):
    """How a request differs from the closest recorded one that is still unused."""

    position: int
    difference: Difference
    recorded: JsonObject
    sent: JsonObject
    """Both as they are compared."""


def mismatch_finding(
    found: Mismatch, route: Route, place: Place, cassette: Path | None, command: list[str] | None, live_hosts: list[str]
) -> Finding:
    """`command` records again. `live_hosts` are those that may have given a tool another result."""
    changes = request_changes(found.recorded, found.sent, route.format if route.kind == "model" else "")
    path = found.difference.path
    # Where tools have come, gone or moved, the two at one index are not the same tool.
    have_moved = is_in_the_tools(path) and any(change.moves_tools for change in changes)
    return cassette_mismatch(
        place._replace(path=format_path(path[:1] if have_moved else path)),
        cassette,
        command,
        closest=found.position,
        changes=changes,
        excerpts=None if have_moved else excerpts(found.difference),
        setting=_volatile_setting(found),
        live_hosts=live_hosts,
    )


def _volatile_setting(found: Mismatch) -> str | None:
    """The setting that hides a difference within a message. A changed tool or parameter is no matter of chance."""
    first = found.difference
    if _field_of(first):
        fields = dict.fromkeys(filter(None, map(_field_of, differences(found.recorded, found.sent))))
        return f"volatile_fields = {json.dumps(list(fields) or [_field_of(first)], ensure_ascii=False)}"
    keys = _keys_of(first)
    if not (keys and keys[-1] in _CONTENT_KEYS and isinstance(first.expected, str) and isinstance(first.actual, str)):
        return None
    for pattern in _DATES:
        if re.sub(pattern, "", first.expected) == re.sub(pattern, "", first.actual):
            return f"volatile_patterns = ['{pattern}']"
    return "volatile_patterns"


def _field_of(difference: Difference) -> str | None:
    """As `volatile_fields` names it. A field that has come or gone is a result of another kind, such as an error."""
    keys = _keys_of(difference)
    if len(keys) < 2 or difference.expected is MISSING or difference.actual is MISSING:
        return None
    is_in_a_result = any(key in _RESULT_KEYS for key in keys[:-1]) and keys[-1] not in _CONTENT_KEYS
    return ".".join(keys[-2:]) if is_in_a_result or keys[0] in ("query", "body") else None


def _keys_of(difference: Difference) -> list[str]:
    """None for a difference in the tools."""
    return [] if is_in_the_tools(difference.path) else [key for key in difference.path if isinstance(key, str)]
