"""ShareGPT, and the other layouts of fine-tuning data in which a turn is a role and a text. Calls have no ids there."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.text import show
from harness.sources.message_logs import in_text
from harness.trace.messages import Call, Message, Request, Result, ToolSpec
from harness.trace.text_calls import with_action
from harness.wire import names_calls_or_results
from harness.wire.fields import as_object, as_objects, as_text, first_object
from harness.wire.tools import offered_tools
from harness.wire.unread.block_types import is_harmless_block

_SPELLINGS = {
    "system": ("system", "developer"),
    "user": ("human", "user"),
    "assistant": ("gpt", "assistant", "chatgpt", "model", "bot", "bard", "bing", "ai"),
    "call": ("function_call", "tool_call", "tool_calls"),
    "tool": ("observation", "tool", "function", "ipython", "function_response", "tool_response", "function_result"),
}
_ROLES = {spelling: role for role, spellings in _SPELLINGS.items() for spelling in spellings}
_OWN_ROLES = ("human", "gpt", "function_call", "tool_call", "observation")
_SPEAKER = re.compile(r"^(SYSTEM|USER|ASSISTANT|FUNCTION RESPONSE): ?", re.MULTILINE)
_THOUGHT = re.compile(r"\A\s*<(think|thinking|scratch_pad)>.*?</\1>", re.DOTALL)
_RESULT_TAG = "<tool_response>"
_END_OF_TEXT = "<|endoftext|>"
_MAY_BE_A_CALL = re.compile(r"\w\(|[{<]|```|Action")
_TOOL_KEYS = ("tools", "functions")


class _ShareGptTurn(NamedTuple):
    role: str
    text: str
    path: str
    name: str = ""


def is_sharegpt(entries: list[Json]) -> bool:
    return bool(entries) and isinstance(entries[0], dict) and "from" in entries[0] and "value" in entries[0]


def is_fine_tuning_data(entries: list[Json]) -> bool:
    """For messages with `role` and `content` that no API would take."""
    messages = as_objects(entries)
    if not messages or any(message.get("tool_calls") or message.get("tool_call_id") for message in messages):
        return False
    if any(message.get("role") in _OWN_ROLES for message in messages):
        return True
    if all(first_object(message.get("content")).keys() == {"type", "value"} for message in messages):
        return True
    replies = (as_text(message.get("content")) for message in messages if message.get("role") == "assistant")
    return any(map(in_text.holds_call_tags, replies))


def has_results_in_tags(request: Request) -> bool:
    """For messages that an API would take, but as mere text."""
    has_them = False
    for message in request.messages:
        if message.calls:
            return False
        has_them = has_them or message.text.startswith(_RESULT_TAG)
    return has_them and any(in_text.holds_call_tags(each.text) for each in request.messages if each.role == "assistant")


def turns_of_chat(row: JsonObject) -> list[JsonObject]:
    """Glaive's rows have the whole conversation as one text, under `chat`."""
    _, *pieces = _SPEAKER.split(row["chat"].lstrip())
    return [{"from": speaker, "value": text} for speaker, text in zip(pieces[::2], pieces[1::2], strict=True)]


def read_sharegpt(row: JsonObject, entries: list[Json], key: str) -> Request:
    turns = [turn for index, entry in enumerate(entries) for turn in _turns_in(entry, f"{key}[{index}]")]
    if isinstance(prompt := row.get("system"), str) and prompt:
        turns.insert(0, _ShareGptTurn("system", prompt.removeprefix("SYSTEM: "), "system"))
    if is_sharegpt([row.get("chosen")]):  # of a pair of replies for preference training, the good one
        turns += _turns_in(row["chosen"], "chosen")
    request = Request("", [], _tools_of(row, turns), _pairs_by_name=True)
    has_typed_blocks = any("value" in first_object(entry.get("content")) for entry in as_objects(entries))
    has_calls_in_text = not has_typed_blocks and all(turn.role != "call" for turn in turns)
    calls_in_last_turn = 0
    for role, group in groupby(map(_with_true_role, turns), lambda turn: turn.role):
        run = list(group)
        if role == "tool":
            request.messages += _results(run, request, calls_in_last_turn)
            continue
        for turn in run:
            try:
                message = _message(turn, request, has_calls_in_text)
            except UsageError as error:
                raise UsageError(f"{turn.path}: {error}") from None
            calls_in_last_turn = len(message.calls)
            _append(message, request.messages, joins=role == "call")
    return request


def _turns_in(entry: Json, path: str) -> Iterator[_ShareGptTurn]:
    fields = as_object(entry)
    spelling = as_text(fields.get("from", fields.get("role"))).strip().lower()
    role = _ROLES.get(spelling.replace("-", "_").replace(" ", "_"))
    if role is None or fields.keys().isdisjoint(("value", "content")):
        raise UsageError(f"{path}: is not a turn with a known role and a value: {show(entry, 60)}")
    for key in filter(names_calls_or_results, fields):
        if fields[key]:
            raise UsageError(f"{path}: calls or results under the key {key!r} are not read")
    content, name = fields.get("value", fields.get("content")), as_text(fields.get("name"))
    if "type" not in first_object(content) or "value" in fields:
        yield _ShareGptTurn(role, as_text(content).replace(_END_OF_TEXT, "").strip(), path, name)
        return
    for block in as_objects(content):
        kind = as_text(block.get("type"))
        if kind in ("text", "tool_call"):
            text = as_text(block.get("value", block.get("text")))
            yield _ShareGptTurn("call" if kind == "tool_call" else role, text, path, name)
        elif not is_harmless_block(kind):
            raise UsageError(f"{path}: a content block of the type {kind!r} is not read")


def _with_true_role(turn: _ShareGptTurn) -> _ShareGptTurn:
    """Some chat templates have no role for results, and give them as the user's."""
    is_result = turn.role == "user" and turn.text.startswith(_RESULT_TAG)
    return turn._replace(role="tool") if is_result else turn


def _tools_of(row: JsonObject, turns: list[_ShareGptTurn]) -> dict[str, ToolSpec] | None:
    for key in _TOOL_KEYS:
        given = row.get(key) or []
        listed = in_text.value_in(given.strip() or "[]") if isinstance(given, str) else given
        listed = [listed] if isinstance(listed, dict) else listed or []
        if not isinstance(listed, list):
            raise UsageError(f"{key}: is not a list of tools: {show(given, 60)}")
        if tools := offered_tools([in_text.value_in(each) if isinstance(each, str) else each for each in listed]):
            return tools
    prompts = (turn.text for turn in turns if turn.role == "system")
    return offered_tools([tool for prompt in prompts for tool in in_text.listed_tools(prompt)]) or None


def _message(turn: _ShareGptTurn, request: Request, has_calls_in_text: bool) -> Message:
    if turn.role in ("system", "user"):
        return Message("system" if turn.role == "system" else "user", turn.text, path=turn.path)
    text = _THOUGHT.sub("", turn.text).strip()
    calls: list[Call] = []
    if in_text.holds_call_tags(text) and (has_calls_in_text or turn.role == "call"):
        text, calls = in_text.tagged_calls(text)
    elif turn.role == "call":
        text, calls = "", in_text.python_calls(text, request.tools or ()) or in_text.calls_in(text)
    elif has_calls_in_text and (calls := in_text.python_calls(text, request.tools or ())):
        text = ""
    message = Message("assistant", text, tuple(calls), path=turn.path)
    return with_action(message, replace(request, tools=None)) if has_calls_in_text else message


def _append(message: Message, messages: list[Message], *, joins: bool) -> None:
    """A turn that holds only calls is part of the same reply as the model's turn before it."""
    if joins and messages and (last := messages[-1]).role == "assistant":
        last.path = last.path if last.calls else message.path
        last.calls += message.calls
    else:
        messages.append(message)


def _results(run: list[_ShareGptTurn], request: Request, calls_in_last_turn: int) -> Iterator[Message]:
    last = request.messages[-1] if request.messages else Message("system")
    if _may_hold_a_call(last, request) and not any(message.calls for message in request.messages):
        raise UsageError(f"{last.path}: a result follows, but no call is in a form that is read: {show(last.text, 60)}")
    for turn in run:
        results = in_text.tagged_results(turn.text) or _untagged(turn, last.calls, calls_in_last_turn, len(run))
        yield from (Message("tool", result=result, path=turn.path) for result in results)


def _may_hold_a_call(message: Message, request: Request) -> bool:
    names_a_tool = request.tools is None or any(name in message.text for name in request.tools)
    return message.role == "assistant" and names_a_tool and bool(_MAY_BE_A_CALL.search(message.text))


def _untagged(turn: _ShareGptTurn, calls: tuple[Call, ...], calls_in_last_turn: int, turns: int) -> list[Result]:
    """One turn may answer a whole list of calls. Where it cannot be divided, each call was told all of it."""
    value = in_text.value_in(turn.text)
    items = value if isinstance(value, list) else [value]
    named = list(filter(None, map(in_text.named_result, items)))
    if len(named) == len(items) and {result._tool for result in named} & {call.name for call in calls}:
        return named
    if turns > 1 or calls_in_last_turn < 2:
        return [Result("", turn.text, _tool=turn.name)]
    if isinstance(value, list) and 0 < len(value) <= len(calls):
        return [Result("", as_text(item)) for item in value]
    lines = turn.text.splitlines()
    if len(lines) == len(calls) and all(isinstance(in_text.value_in(line), dict | list) for line in lines):
        return [Result("", line) for line in lines]
    return [Result("", turn.text) for _ in calls]
