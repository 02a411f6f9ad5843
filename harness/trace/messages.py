"""What was said, in no format's words. Evidence is never repaired: ids and argument text stay as they came."""

import json
from dataclasses import dataclass, field
from typing import Literal

from harness.base.jsonvalues import MISSING, Json, JsonObject, parse, parse_arguments

Role = Literal["system", "user", "assistant", "tool"]

_encode = json.JSONEncoder(ensure_ascii=False, skipkeys=True, default=repr).encode
REFERENCE = "reference"
"""In `Message.reasoning`, the name for the id of something that the server keeps."""
THOUGHT_SIGNATURES = ("thought_signature", "thoughtSignature")
"""The names there for Gemini's signature, in Chat Completions and in its own format."""


@dataclass(slots=True)
class ToolSpec:
    """A tool as it is offered to a model."""

    name: str
    """The name that the model calls it by."""
    description: str = ""
    """The description that the model reads."""
    parameters: Json = None
    """The JSON Schema of the arguments. It is None where the request holds none, as for a built-in tool."""
    strict: bool = False
    """Whether the definition asks for strict mode."""
    raw: JsonObject = field(default_factory=dict, repr=False, compare=False)
    """The definition in the provider's own format."""


ToolChange = tuple[Literal["define", "restore", "remove", "clear"], ToolSpec]
"""A change to the tools in mid-conversation. To restore or remove one, only its name and namespace are given."""


@dataclass(slots=True)
class Call:
    """A tool call, as the model wrote it."""

    id: str
    """The call's id. It is empty where the id was empty, null or absent."""
    name: str
    """The name of the tool."""
    raw_arguments: str
    """The arguments exactly as the model wrote them, which need not be valid JSON."""
    kind: Literal["function", "other"] = "function"
    """The kind "other" marks a call that the agent must answer but that has no JSON Schema, such as to a shell tool.

    Calls that the provider runs by itself are not Calls: they stay in their message's `raw`.
    """
    raw: Json = field(default=None, repr=False, compare=False)
    """The call in the provider's own format."""
    _namespace: str = field(default="", repr=False)
    """The namespace or toolset of its tool."""
    _is_async: bool = field(default=False, repr=False)
    """Whether the model goes on without waiting for its result."""
    _is_partial: bool = field(default=False, repr=False)
    """Whether a log has cut off or redacted its arguments."""
    _arguments: Json = field(default=MISSING, init=False, repr=False, compare=False)

    @property
    def arguments(self) -> JsonObject | None:
        """The parsed arguments, or None unless the text is one JSON object. Empty text means no arguments."""
        if self._arguments is MISSING:
            self._arguments = parse_arguments(self.raw_arguments)[0]
        arguments: JsonObject | None = self._arguments
        return arguments


def call_from_object(name: str, arguments: JsonObject) -> Call:
    """A call that a user saved with an object for its arguments, not text. The object is used as it is."""
    call = Call("", name, _encode(arguments), raw=arguments)
    call._arguments = arguments
    return call


def name_and_arguments(call: Call) -> str:
    """The same for two calls that ask for the same, whatever their ids and their spacing."""
    return call.name + json.dumps(call.arguments, sort_keys=True)


def arguments_as_given(call: Call) -> JsonObject | str:
    """The object of a `call_from_object`, and the text of any other call."""
    is_from_object = call.raw is not None and call.raw is call._arguments
    return call.raw if is_from_object else call.raw_arguments


@dataclass(slots=True)
class Result:
    """A tool result, as the agent sent it to the model."""

    call_id: str
    """The id of the call that it answers."""
    text: str
    """Its content as text."""
    is_error: bool | None = None
    """The format's own error flag, where the format has one and it was sent."""
    attachments: tuple[Json, ...] = field(default=(), repr=False)
    """The parts beside its text, such as a screenshot."""
    _is_running: bool = field(default=False, repr=False)
    """Whether it keeps the call open, so that a later result may follow."""
    _tool: str = field(default="", repr=False)
    """The tool that it names, in a format that pairs by name."""
    _is_partial: bool = field(default=False, repr=False)
    """Whether a log has cut off or redacted its text."""
    _value: Json = field(default=MISSING, init=False, repr=False, compare=False)
    _status: Json = field(default=MISSING, init=False, repr=False, compare=False)
    """Kept here by the status reader, which many rules ask."""

    @property
    def value(self) -> Json:
        """The parsed content if it is JSON, and otherwise the text."""
        if self._value is MISSING:
            try:
                self._value = parse(self.text)
            except ValueError:
                self._value = self.text
        return self._value


@dataclass(slots=True)
class Message:
    """One message. All the calls of a batch share a message, and each result is a "tool" message of its own."""

    role: Role
    """Who the message is from, such as "user", "assistant" or "tool"."""
    text: str = ""
    """The message's text."""
    calls: tuple[Call, ...] = ()
    """The tool calls of an assistant message."""
    result: Result | None = None
    """The tool result of a "tool" message."""
    reasoning: tuple[tuple[str, str], ...] = ()
    """(field name, value) for the reasoning and signatures that a provider needs back along with the calls."""
    path: str = ""
    """Its location in the request or log, such as "messages[2]"."""
    raw: Json = field(default=None, repr=False, compare=False)
    """The message in the provider's own format."""
    _tools: dict[str, ToolSpec] | None = field(default=None, repr=False, compare=False)
    """Those on offer at this point, where the history changes them later."""
    _stored_as: dict[str, str] | None = field(default=None, repr=False, compare=False)
    """The id of each value in `reasoning` that the server keeps, so that a reference to it may come back instead."""
    _side_calls: tuple[Call, ...] = field(default=(), repr=False)
    """What the agent must answer although it runs none of its tools, such as a request for approval."""
    _hosted_calls: tuple[Call, ...] = field(default=(), repr=False)
    """Those to a hosted MCP server, which the provider has made or wants approved. The server is their namespace."""
    _is_compacted: bool = field(default=False, repr=False)
    """Whether it holds the provider's summary of earlier messages, which the history may then leave out."""


Branch = tuple[int, int, list[Message]]
"""Where the user of a logged transcript went back and carried on in another way: the conversation that it leaves, how
many of that one's messages it shares, and its own messages. Conversation 0 is the transcript's, and each branch is the
next. No call among the shared messages is answered after them."""


@dataclass(slots=True)
class Request:
    """One request to the model, or one logged transcript."""

    format: str
    """The name of its wire format, such as "chat"."""
    messages: list[Message]
    """The messages that it holds, in order."""
    tools: dict[str, ToolSpec] | None = None
    """The tools that it offers, by name. It is None where they are not known, as in a bare message list."""
    model: str = ""
    """The name of the model that it asks for."""
    stream: bool = False
    """Whether it asks for a streamed reply."""
    forced_tool: str | None = None
    """The tool that `tool_choice` demands, or "*" where it demands any."""
    previous_reply: str | None = None
    """The id of a reply that the server holds, together with the history before it."""
    conversation: str | None = None
    """The id of a conversation that the server holds."""
    results_follow_calls: bool = True
    """Whether the format forbids other messages between a batch and its results."""
    raw: Json = field(default=None, repr=False, compare=False)
    """The request's body in the provider's own format. Requests share what they repeat, so edit only a deep copy."""
    host: str = field(default="", compare=False)
    """Where it was sent. Empty in a log."""
    _tool_changes: tuple[ToolChange, ...] = field(default=(), repr=False)
    """Those in its history. They are applied to `tools` already."""
    _side_messages: tuple[Message, ...] = field(default=(), repr=False)
    """The history again, with side calls and their answers in place of calls and results. Empty if it has none."""
    _pairs_by_name: bool = field(default=False, repr=False)
    """Whether the format lets calls and results go without ids."""
    _framing: str = field(default="", repr=False)
    """The content type in which it wants a stream, where that is not its format's usual one."""
    _branches: tuple[Branch, ...] = field(default=(), repr=False)


@dataclass(slots=True)
class Reply:
    """What came back for a request."""

    status: int = 200
    """The HTTP status."""
    message: Message | None = None
    """The assistant's message, or None if the request failed. A stream that broke off keeps what arrived."""
    id: str = ""
    """The id that the provider gave the reply."""
    finish_reason: str = ""
    """Why the model stopped."""
    error: str | None = None
    """What went wrong, if the request failed or the stream broke off."""
    input_tokens: int | None = None
    """The size of the whole prompt, including tokens that were read from a cache or written to one."""
    output_tokens: int | None = None
    """The size of the reply."""
    raw: Json = field(default=None, repr=False, compare=False)
    """The reply's body in the provider's own format."""
    _cache_read_tokens: int = field(default=0, repr=False)
    _cache_write_tokens: int = field(default=0, repr=False)
    """These two are parts of `input_tokens`, and have prices of their own."""
    _is_pending: bool = field(default=False, repr=False)
    """Whether the provider is still working on it in the background, so that the agent must poll for it."""
    _other_choices: tuple[Message, ...] = field(default=(), repr=False)
    """Those after `message`, where the request asked for several."""


@dataclass(slots=True)
class Exchange:
    """A request and its reply."""

    request: Request
    """What the agent sent."""
    reply: Reply | None = None
    """What came back. It is None in a transcript, and while the request is under way."""
    started: float | None = None
    """When the request was sent, in seconds on a monotonic clock. It is None in a log."""
    finished: float | None = None
    """When the reply ended, on the same clock."""
    scripted: bool = False
    """Whether a script answered it, which accepts any request."""


def was_sent(exchange: Exchange) -> bool:
    """Whether its request went to a model. A transcript from a log is only a list of messages."""
    return exchange.reply is not None or exchange.started is not None


def whole_message(exchange: Exchange) -> Message | None:
    """The model's message, if it arrived whole."""
    reply = exchange.reply
    return reply.message if reply and not reply.error else None
