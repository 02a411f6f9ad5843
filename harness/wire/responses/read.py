"""Read requests and whole replies. Consecutive items from the model are one Message."""

from harness.base.jsonvalues import Json, JsonObject
from harness.trace.messages import Message, Reply, Request, Result
from harness.trace.tools import tool_of
from harness.wire.errors import read_error
from harness.wire.fields import as_count, as_object, as_objects, as_role, as_text, content_text, read_result
from harness.wire.responses.items import (
    OUTPUTS,
    SIDE_ANSWERS,
    call_id_of,
    is_call,
    model_message,
    side_call,
    tool_changes,
)
from harness.wire.tool_history import ToolHistory
from harness.wire.tools import forced_tool

_SETTINGS = ("configuration_update", "compaction_trigger")
"""Items from the agent that say nothing to the model."""


def request(body: JsonObject, _url: str) -> Request:
    items = body.get("input")
    tools = ToolHistory(body.get("tools"))
    history = _InputReader([{"role": "user", "content": items}] if isinstance(items, str) else items, tools)
    prompt = []
    if instructions := body.get("instructions"):
        prompt.append(Message("system", content_text(instructions), path="instructions", raw=instructions))
    conversation = body.get("conversation")
    server_holds_tools = "prompt" in body and "tools" not in body
    return Request(
        format="responses",
        messages=prompt + history.messages,
        tools=None if server_holds_tools else tools.tools,
        model=as_text(body.get("model")),
        stream=body.get("stream") is True,
        forced_tool=forced_tool(body.get("tool_choice")),
        previous_reply=as_text(body.get("previous_response_id")) or None,
        conversation=as_text(as_object(conversation).get("id") or conversation) or None,
        results_follow_calls=False,
        raw=body,
        _tool_changes=tools.changes,
        _side_messages=history.side_messages(),
    )


def has_only_plain_items(request: Request) -> bool:
    """Whether `_InputReader` needs neither the tools nor any earlier turn to read them."""
    has_async_tools = any(tool.raw.get("async") for tool in (request.tools or {}).values())
    return not has_async_tools and all(map(_is_plain, as_objects(request.raw.get("input"))))


def _is_plain(item: JsonObject) -> bool:
    kind = item.get("type")
    if "tools" in item or "approval_request_id" in item:
        return False
    if kind in ("function_call", "function_call_output"):
        return "execution" not in item
    return "call_id" not in item and (kind in ("message", "reasoning") or (kind is None and bool(item.get("role"))))


def reply(document: JsonObject) -> Reply:
    usage = as_object(document.get("usage"))
    details = as_object(usage.get("input_tokens_details"))
    reason = as_object(document.get("incomplete_details")).get("reason") or document.get("status")
    message = None
    if isinstance(document.get("output"), list):
        items = as_objects(document["output"])
        message = model_message(items, "output", is_reply=True)
    return Reply(
        message=message,
        id=as_text(document.get("id")),
        finish_reason=as_text(reason),
        input_tokens=as_count(usage.get("input_tokens")),
        output_tokens=as_count(usage.get("output_tokens")),
        _cache_read_tokens=as_count(details.get("cached_tokens")) or 0,
        _cache_write_tokens=as_count(details.get("cache_write_tokens")) or 0,
        _is_pending=_is_pending(document),
    )


def error(status: int, document: JsonObject) -> str:
    was_cancelled = document.get("status") == "cancelled"
    return read_error(status, document) or ("the response was cancelled" if was_cancelled else "")


def _is_pending(document: JsonObject) -> bool:
    """A stream that broke off is still in progress too, but only one in the background can be taken up again."""
    if document.get("status") not in ("queued", "in_progress"):
        return False
    return document.get("background") is True or not (document.get("output") or document.get("error"))


class _InputReader:
    """The messages that a list of input items amounts to."""

    def __init__(self, items: Json, tools: ToolHistory) -> None:
        self.messages: list[Message] = []
        self._tools = tools
        self._call_ids: set[str] = set()
        self._side_call_ids: set[str] = set()
        self._hosted_ids: set[str] = set()
        """Those of what the server ran."""
        self._side_answers: dict[int, list[Message]] = {}
        """By how many of `messages` stand before them."""
        self._turn_items: list[JsonObject] = []
        self._turn_path = ""
        self._turn_has_call = False
        self._has_hidden_calls = False
        """Whether an item refers to something that the server holds, and that may be a call."""
        for index, item in enumerate(items if isinstance(items, list) else ()):
            if isinstance(item, dict):
                self._add(item, f"input[{index}]")
        self._end_turn()

    def side_messages(self) -> tuple[Message, ...]:
        if not (self._side_call_ids or self._side_answers):
            return ()
        side = list(self._side_answers.get(0, ()))
        for count, message in enumerate(self.messages, 1):
            if not message.result:
                side.append(Message(message.role, calls=message._side_calls, path=message.path))
            side += self._side_answers.get(count, ())
        return tuple(side)

    def _add(self, item: JsonObject, path: str) -> None:
        kind, role = as_text(item.get("type")), item.get("role")
        if kind in SIDE_ANSWERS:
            self._add_side_answer(item, as_text(item.get(SIDE_ANSWERS[kind])), path)
        elif kind in OUTPUTS:
            self._add_output(item, kind, path)
        elif kind in _SETTINGS:
            self._end_turn()
        elif role not in (None, "assistant"):
            self._end_turn()
            self.messages.append(Message(as_role(role), content_text(item.get("content")), path=path, raw=item))
        else:
            self._add_to_turn(item, kind, path)
        if "tools" in item:
            self._tools.apply(tool_changes(item, kind), self.messages)

    def _add_to_turn(self, item: JsonObject, kind: str, path: str) -> None:
        role = item.get("role")
        # A message after a call ends the batch, unless its id shows that the server sent it in the same reply.
        if role and self._turn_has_call and not item.get("id"):
            self._end_turn()
        if is_call(item, kind):
            self._turn_has_call = True
            self._call_ids.add(call_id_of(item))
        elif call := side_call(item, kind):
            self._side_call_ids.add(call.id)
        elif item.get("call_id"):
            self._hosted_ids.add(call_id_of(item))
        elif not role and kind in ("item_reference", ""):
            self._has_hidden_calls |= not as_text(item.get("id")).startswith(("rs_", "msg_"))
        elif (approved := as_text(item.get("approval_request_id"))) in self._side_call_ids:
            self._add_side_answer(item, approved, path)  # the server has made the call, so it was approved
        if not self._turn_items:
            self._turn_path = path
        self._turn_items.append(item)

    def _add_side_answer(self, item: JsonObject, call_id: str, path: str) -> None:
        if item.get("execution") == "server":
            return
        self._end_turn()
        is_hidden = self._has_hidden_calls and call_id not in self._side_call_ids
        may_be_hosted = call_id in self._hosted_ids or not (call_id or "approve" in item or item.get("execution"))
        if not (is_hidden or may_be_hosted):
            result = Result(call_id, "", is_error=item.get("approve") is False)
            answer = Message("tool", result=result, path=path, raw=item)
            self._side_answers.setdefault(len(self.messages), []).append(answer)

    def _add_output(self, item: JsonObject, kind: str, path: str) -> None:
        call_id = as_text(item.get("call_id", item.get("id") if kind == "local_shell_call_output" else None))
        if item.get("execution") == "server" or (kind == "shell_call_output" and call_id in self._hosted_ids):
            return
        self._end_turn()
        if call_id in self._side_call_ids:
            self._add_side_answer(item, call_id, path)
        elif not call_id and item.get("name"):  # news from a tool, which answers no call
            self.messages.append(Message("user", content_text(item.get("output")), path=path, raw=item))
        elif call_id not in self._hosted_ids and (call_id in self._call_ids or not self._has_hidden_calls):
            result = read_result(call_id, item.get("output"), True if item.get("status") == "failed" else None)
            self.messages.append(Message("tool", result=result, path=path, raw=item))

    def _end_turn(self) -> None:
        if not self._turn_items:
            return
        message = model_message(self._turn_items, self._turn_path, is_reply=False)
        for call in message.calls:  # an agent may send the call back without its flag
            if (tool := tool_of(call, self._tools.tools)) and tool.raw.get("async"):
                call._is_async = True
        self.messages.append(message)
        self._turn_items, self._turn_has_call = [], False
