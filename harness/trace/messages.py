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
    description: str = ""
    parameters: Json = None
    """The JSON Schema of the arguments. None where the tool has none that we can see, as for a built-in tool."""
    strict: bool = False
    raw: JsonObject = field(default_factory=dict, repr=False, compare=False)


ToolChange = tuple[Literal["define", "restore", "remove", "clear"], ToolSpec]
"""A change to the tools in mid-conversation. To restore or remove one, only its name and namespace are given."""


@dataclass(slots=True)
class Call:
    """A tool call, as the model wrote it."""

    id: str
    """Empty where the id was empty, null or absent."""
    name: str
    raw_arguments: str
    kind: Literal["function", "other"] = "function"
    """ "other" is a call that the agent must answer but that has no JSON Schema, such as a free-text or shell tool.

    Calls that the provider runs by itself are not Calls: they stay in their message's `raw`.
    """
    raw: Json = field(default=None, repr=False, compare=False)
    _namespace: str = field(default="", repr=False)
    """The namespace or toolset of its tool."""
    _is_async: bool = field(default=False, repr=False)
    """Whether the model goes on without waiting for its result."""
    _is_partial: bool = field(default=False, repr=False)
    """Whether a log has cut off or redacted its arguments."""
    _arguments: Json = field(default=MISSING, init=False, repr=False, compare=False)

    @property
    def arguments(self) -> JsonObject | None:
        """None unless the text is one JSON object. Empty text means no arguments."""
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
    """What the model was told about a call."""

    call_id: str
    text: str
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
        """The text as JSON where it is JSON, else the text."""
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
    text: str = ""
    calls: tuple[Call, ...] = ()
    result: Result | None = None
    reasoning: tuple[tuple[str, str], ...] = ()
    """(field name, value) for the reasoning and signatures that a provider needs back along with the calls."""
    path: str = ""
    """Where it stands in its request or log, such as "messages[2]"."""
    raw: Json = field(default=None, repr=False, compare=False)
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
    tools: dict[str, ToolSpec] | None = None
    """None where the tools on offer are not known, as in a bare message list."""
    model: str = ""
    stream: bool = False
    forced_tool: str | None = None
    """The tool that `tool_choice` demands, or "*" where it demands any."""
    previous_reply: str | None = None
    """The id of a reply that the server holds, together with the history before it."""
    conversation: str | None = None
    """The id of a conversation that the server holds."""
    results_follow_calls: bool = True
    """Whether the format forbids other messages between a batch and its results."""
    raw: Json = field(default=None, repr=False, compare=False)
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
    message: Message | None = None
    """None where the request failed. A stream that broke off keeps what arrived, and has an `error`."""
    id: str = ""
    finish_reason: str = ""
    error: str | None = None
    input_tokens: int | None = None
    """The whole prompt, with the tokens that were read from a cache or written to one."""
    output_tokens: int | None = None
    raw: Json = field(default=None, repr=False, compare=False)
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
    reply: Reply | None = None
    """None in a transcript, and while the request is under way."""
    started: float | None = None
    """In seconds on a monotonic clock, where the harness saw the exchange happen."""
    finished: float | None = None
    scripted: bool = False
    """Whether a script answered it, which accepts any request."""


def was_sent(exchange: Exchange) -> bool:
    """Whether its request went to a model. A transcript from a log is only a list of messages."""
    return exchange.reply is not None or exchange.started is not None


def whole_message(exchange: Exchange) -> Message | None:
    """The model's message, if it arrived whole."""
    reply = exchange.reply
    return reply.message if reply and not reply.error else None
