"""The finding for a request that differs from its recording."""

import json
from pathlib import Path
from typing import NamedTuple

from harness.base.jsonvalues import Difference, JsonObject, format_path
from harness.checks.findings import Finding
from harness.checks.rules.cassettes import cassette_mismatch
from harness.model.cassettes.mismatches.request_changes import is_in_the_tools, request_changes
from harness.model.cassettes.mismatches.value_changes import excerpts
from harness.trace.steps import Place
from harness.wire import Route

_CONTENT_KEYS = ("content", "output", "text", "system", "instructions", "input", "response")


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
        setting=_volatile_setting(found.difference),
        live_hosts=live_hosts,
    )


def _volatile_setting(difference: Difference) -> str | None:
    """The setting that hides a difference within a message. A changed tool or parameter is no matter of chance."""
    keys = [key for key in difference.path if isinstance(key, str)]
    if not keys or keys[0] in ("tools", "toolConfig"):
        return None
    if keys[0] in ("query", "body") and len(keys) > 1:
        return f"volatile_fields = {json.dumps(['.'.join(keys[-2:])], ensure_ascii=False)}"
    if any(key in ("content", "output", "response") for key in keys[:-1]) and keys[-1] not in _CONTENT_KEYS:
        return f"volatile_fields = {json.dumps(['.'.join(keys[-2:])], ensure_ascii=False)}"
    is_text = isinstance(difference.expected, str) and isinstance(difference.actual, str)
    return "volatile_patterns" if is_text and keys[-1] in _CONTENT_KEYS else None
