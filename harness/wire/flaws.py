"""What is wrong with the shape of a request, and the checks that every format's `flaws.py` is written with."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Json, JsonObject
from harness.base.text import show, unknown
from harness.trace.messages import Request

RequiredKeys = Mapping[str, type | tuple[type, ...]]
"""The keys that an object must have, and the JSON types of their values."""

_TYPE_NAMES = {str: "a string", list: "a list", dict: "an object", bool: "true or false", type(None): "null"}


class Flaw(NamedTuple):
    """One thing in a request that breaks the format's published schema or, with a `limit`, some provider's rule."""

    path: str
    what: str
    """Completes the sentence "openai refuses ...". It holds no position, so that it reads the same in every request."""
    fix: str
    actual: str | None = None
    call_id: str | None = None
    limit: str = ""
    """The key in providers.toml of the providers that refuse it."""
    amount: int | None = None
    """For a limit that is a maximum, how many the request has."""
    leniency: str = ""
    """The key in providers.toml of the providers that accept it, although the schema does not."""
    is_doubtful: bool = False
    """Whether the format's own provider may accept it, as it may a type of block that is newer than this code."""
    is_layout: bool = False
    """Whether a logger that writes calls or tools in a layout of its own would cause it."""
    echo_of: tuple[str, str] | None = None
    """Where the model may have said it first: ("text", its text), ("name", a call's) or ("arguments", a call's id)."""


_ToolCheck = Callable[[str, JsonObject], Iterator[Flaw]]


class Parts(NamedTuple):
    """What a list of content may hold in one place."""

    known: Mapping[str, RequiredKeys]
    foreign: Collection[str]
    """The types that belong to another format or another place."""
    is_open: bool = False
    """Whether servers and new releases add so many types here that an unknown one is not even doubtful."""


def wrong_fields(path: str, subject: str, holder: JsonObject, fields: RequiredKeys, fix: str = "") -> Iterator[Flaw]:
    """`subject` is the holder in words, such as "a tool message"."""
    for key, types in fields.items():
        value = holder.get(key, MISSING)
        if isinstance(value, types):
            continue
        wanted = " or ".join(_TYPE_NAMES[each] for each in (types if isinstance(types, tuple) else (types,)))
        if value is MISSING:
            yield Flaw(path, f"{subject} without `{key}`", fix or f"send `{key}` as {wanted}")
        else:
            what = f"{subject} whose `{key}` is {kind_of(value)}, not {wanted}"
            yield Flaw(path, what, fix or f"send `{key}` as {wanted}", show(value, 80))


def content_flaws(path: str, subject: str, holder: JsonObject, key: str, parts: Parts) -> Iterator[Flaw]:
    """For a field that holds a string or a list of typed parts."""
    content, fix = holder.get(key), "send text; encode any other value with json.dumps"
    if not isinstance(content, list):
        yield from wrong_fields(path, subject, holder, {key: (str, list)}, fix)
        return
    for part in content:
        kind = part.get("type") if isinstance(part, dict) else None
        if not isinstance(kind, str):
            yield Flaw(path, f"{subject} whose `{key}` is a list of values, not of typed parts", fix, show(content, 80))
        elif kind in parts.known:
            yield from wrong_fields(path, f"a part of the type {show(kind)}", part, parts.known[kind])
        elif kind in parts.foreign or not parts.is_open:
            what = f"{subject} with a part of the type {show(kind, 40)}"
            known = f"use one of the types {', '.join(parts.known)}"
            yield Flaw(path, what, known, show(part, 80), is_doubtful=kind not in parts.foreign)


def history_flaws(key: str, entries: Json) -> Iterator[Flaw]:
    """For a history that is no list of messages at all."""
    if entries == []:
        yield Flaw(key, f"an empty list of `{key}`", "send at least one message")
    elif not isinstance(entries, list):
        yield Flaw(key, f"`{key}` that is {kind_of(entries)}", "send a list of messages", show(entries, 80))


def not_an_object(path: str, subject: str, value: Json) -> Flaw:
    fix = "use `extend` to add a list, and send objects rather than their text"
    return Flaw(path, f"{subject} that is {kind_of(value)}, not an object", fix, show(value, 80))


def unknown_role(path: str, role: Json, roles: Collection[str], fix: str = "") -> Flaw:
    what = "a message without a role" if role is None else f"a message with the role {show(role, 40)}"
    return Flaw(path, what, fix or f"use one of the roles {', '.join(roles)}")


def extra_keys(path: str, subject: str, holder: JsonObject, keys: Collection[str]) -> Iterator[Flaw]:
    """Of these keys, a null one is let pass, since that is how an SDK's `model_dump()` leaves a field out."""
    if extra := sorted(str(key) for key in keys if holder.get(key) is not None):
        what = f"{subject} with keys that the format does not have: {', '.join(extra)}"
        yield Flaw(path, what, "keep your own fields out of what is sent", limit="no_extra_keys")


def tool_list_flaws(body: JsonObject, tool_flaws: _ToolCheck) -> Iterator[Flaw]:
    """`tool_flaws` checks the layout of one definition, given with its path."""
    return (flaw._replace(is_layout=True) for flaw in _tool_list_flaws(body, tool_flaws))


def _tool_list_flaws(body: JsonObject, tool_flaws: _ToolCheck) -> Iterator[Flaw]:
    tools = body.get("tools")
    if isinstance(tools, list):
        for index, tool in enumerate(tools):
            if isinstance(tool, dict):
                yield from tool_flaws(f"tools[{index}]", tool)
            else:
                yield not_an_object(f"tools[{index}]", "a tool", tool)
    elif tools is not None:
        yield from wrong_fields("tools", "a request", body, {"tools": list})


def forced_tool_flaws(request: Request) -> Iterator[Flaw]:
    """For a `tool_choice` that no reply could obey."""
    forced, tools = request.forced_tool, request.tools
    if not forced or tools is None:
        return
    if not tools:
        yield Flaw("tool_choice", "a `tool_choice` that demands a call, with no tools", "offer the tools, or drop it")
    elif forced != "*" and forced not in tools:
        what = f"a `tool_choice` that names an {unknown('tool', forced, tools)}"
        yield Flaw("tool_choice", what, "offer that tool in the same request, or release the choice")


def about_call(flaws: Iterator[Flaw], call_id: Json) -> Iterator[Flaw]:
    return (flaw._replace(call_id=call_id if isinstance(call_id, str) else None) for flaw in flaws)


def kind_of(value: Json) -> str:
    return "a boolean" if isinstance(value, bool) else _TYPE_NAMES.get(type(value), "a number")
