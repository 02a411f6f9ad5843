"""The trajectories of SWE-agent and mini-swe-agent: an API's messages, with keys of their own."""

import re
from collections.abc import Iterator

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.trace.messages import Call, Message, Request, Result
from harness.wire import read_transcript
from harness.wire.fields import as_object, as_objects, as_text, content_text

_OWN_KEYS = ("action", "thought", "agent", "message_type", "is_demo", "tool_call_ids", "extra")
_COMMAND = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.DOTALL)
_POSITION = re.compile(r"^messages\[(\d+)\]")


def is_trajectory(row: JsonObject, entries: list[Json]) -> bool:
    if "trajectory_format" in row:
        return _is_mini_swe_agent(row)
    first = as_object(entries[0]) if entries else {}
    is_marked = "message_type" in first and "agent" in first
    return is_marked or ("role" in first and "trajectory" in row and "info" in row)


def attempts_in(row: JsonObject) -> list[JsonObject]:
    """The trajectories of an agent that was set to try again. Beside them it keeps a copy of the best."""
    return [attempt for attempt in as_objects(row["attempts"]) if attempt.keys() >= {"history", "trajectory"}]


def names_calls_in_lists(entries: list[Json]) -> bool:
    """As SWE-agent's messages do, also where they were copied out of their trajectory."""
    return any("tool_call_ids" in entry for entry in as_objects(entries))


def read_trajectory(row: JsonObject, entries: list[Json], key: str) -> Request:
    numbered = [(index, plain) for index, entry in enumerate(entries) for plain in _plain_entries(entry)]

    def in_the_log(place: str) -> str:
        return _POSITION.sub(lambda found: f"{key}[{numbered[int(found[1])][0]}]", place)

    try:
        request = read_transcript({"messages": [entry for _, entry in numbered], "tools": row.get("tools")})
    except UsageError as error:
        raise UsageError(in_the_log(str(error))) from None
    for message in request.messages:
        message.path = in_the_log(message.path)
    if not any(message.calls for message in request.messages):
        commands = {f"{key}[{index}]": _command_in(row, entry) for index, entry in enumerate(entries)}
        _read_commands(request, commands)
    request.raw = None  # the agent sends its messages in another form than it logs them
    return request


def _is_mini_swe_agent(row: JsonObject) -> bool:
    return as_text(row.get("trajectory_format")).startswith("mini-swe-agent")


def _plain_entries(entry: Json) -> Iterator[Json]:
    if not isinstance(entry, dict):
        yield entry
        return
    plain = {key: value for key, value in entry.items() if key not in _OWN_KEYS}
    if entry.get("object") == "response":
        yield from as_objects(entry.get("output"))
    elif entry.get("is_demo"):  # an example in the prompt, and no part of this run
        yield {"role": "system", "content": content_text(entry.get("content"))}
    elif entry.get("role") == "tool" and (ids := entry.get("tool_call_ids")):
        yield from (plain | {"tool_call_id": each} for each in (ids if isinstance(ids, list) else [ids]))
    elif entry.get("role") != "exit":
        yield plain


def _command_in(row: JsonObject, entry: JsonObject) -> Call | None:
    """Without function calling, the agent takes one command from the reply's text."""
    if entry.get("role") != "assistant":
        return None
    if not _is_mini_swe_agent(row):
        action = as_text(entry.get("action")).strip()
        return Call("", action.split()[0], action, "other") if action else None
    taken = [as_text(action.get("command")) for action in as_objects(as_object(entry.get("extra")).get("actions"))]
    commands = taken or _COMMAND.findall(content_text(entry.get("content")))
    return Call("", "bash", commands[0].strip(), "other") if len(commands) == 1 else None


def _read_commands(request: Request, commands: dict[str, Call | None]) -> None:
    """The message after a command is its output."""
    is_waiting = False
    for index, message in enumerate(request.messages):
        if message.role == "assistant" and (call := commands.get(message.path)):
            message.calls = (call,)
            request._pairs_by_name = True
        elif message.role == "user" and is_waiting:
            request.messages[index] = Message("tool", result=Result("", message.text), path=message.path)
        is_waiting = bool(message.calls)
