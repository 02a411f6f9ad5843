"""The mistakes that real models make, each as a change to a sound reply that holds calls."""

import json
from collections.abc import Callable
from dataclasses import replace

from harness.trace.messages import Call, Message

Mistake = Callable[[Message], Message]


def _each_call(change: Callable[[Call], Call]) -> Mistake:
    return lambda message: replace(message, calls=tuple(map(change, message.calls)))


def _arguments(change: Callable[[str], str]) -> Mistake:
    return _each_call(lambda call: replace(call, raw_arguments=change(call.raw_arguments)))


def _array_as_string(call: Call) -> Call:
    arguments = call.arguments or {}
    if not any(isinstance(value, list) for value in arguments.values()):
        return call
    encoded = {key: json.dumps(value) if isinstance(value, list) else value for key, value in arguments.items()}
    return replace(call, raw_arguments=json.dumps(encoded, ensure_ascii=False))


def _twice(message: Message) -> Message:
    return replace(message, calls=(*message.calls, replace(message.calls[-1], id=message.calls[-1].id + "b")))


def _one_id(message: Message) -> Message:
    return replace(message, calls=tuple(replace(call, id=message.calls[0].id) for call in message.calls))


def _ids_from_zero(message: Message) -> Message:
    return replace(message, calls=tuple(replace(call, id=f"call_{index}") for index, call in enumerate(message.calls)))


def _leaked(message: Message) -> Message:
    calls = [json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False) for call in message.calls]
    return Message("assistant", "".join(f"<tool_call>{call}</tool_call>" for call in calls))


MISTAKES: dict[str, Mistake] = {
    "call-twice": _twice,
    "empty-id": _each_call(lambda call: replace(call, id="")),
    "duplicate-id": _one_id,
    "reused-id": _ids_from_zero,
    "text-with-call": lambda message: replace(message, text=message.text or "Let me look into that."),
    "empty-arguments": _arguments(lambda text: ""),
    "cut-off-arguments": _arguments(lambda text: text[: max(1, len(text) - 2)]),
    "glued-arguments": _arguments(lambda text: text + text),
    "array-arguments": _arguments(lambda text: f"[{text}]"),
    "null-arguments": _arguments(lambda text: "null"),
    "array-as-string": _each_call(_array_as_string),
    "unknown-tool": _each_call(lambda call: replace(call, name="no_such_tool")),
    "leaked-call": _leaked,
}
