"""A reply of the Responses API repeats the request's instructions and tools, and its stream does so three times."""

import json
import re

from harness.base.jsonvalues import JsonObject
from harness.model.cassettes.formats.compact.edits import one_line
from harness.model.cassettes.formats.compact.limit import DamagedInteraction, SizeLimit

_BLANKS = {"instructions": '"instructions":null', "tools": '"tools":[]'}
_IS_RESPONSE = re.compile(r'"object": ?"response"')


def without_echoes(reply: str) -> tuple[str, JsonObject]:
    """The reply with those fields blank, and their values."""
    if not _IS_RESPONSE.search(reply):
        return reply, {}
    echoes = {}
    for field, blank in _BLANKS.items():
        if blank not in reply and (written := _last_written(field, reply)):
            value = json.loads(f"{{{written}}}")[field]
            if value:
                reply, echoes[field] = reply.replace(written, blank), value
    return reply, echoes


def with_echoes(reply: str, echoes: JsonObject, limit: SizeLimit) -> str:
    for field, value in echoes.items():
        if field not in _BLANKS:
            raise DamagedInteraction(f"a reply echoes no {field!r}")
        written = f'"{field}":{one_line(value)}'
        limit.spend(len(written) * reply.count(_BLANKS[field]))
        reply = reply.replace(_BLANKS[field], written)
    return reply


def _last_written(field: str, reply: str) -> str:
    """The key with its value. An item of the output may have such a key too, and comes first."""
    key, written, end = re.compile(f'(?<=[,{{ ])"{field}": ?'), "", 0
    while found := key.search(reply, end):
        try:
            end = json.JSONDecoder().raw_decode(reply, found.end())[1]
        except (ValueError, RecursionError):
            break
        written = reply[found.start() : end]
    return written
