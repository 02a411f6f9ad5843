"""The text of format 2."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from harness.base.jsonvalues import MAX_DEPTH, MISSING, Json, JsonObject, parse
from harness.model.cassettes.formats.common import document_text, indented_body, kept_of, layout_of, status_text
from harness.model.cassettes.formats.compact.echoes import without_echoes
from harness.model.cassettes.formats.compact.edits import EarlierBodies, Edit, one_line
from harness.model.cassettes.formats.compact.limit import DamagedInteraction, SizeLimit
from harness.model.cassettes.formats.compact.pieces import join_deltas, split_deltas
from harness.model.cassettes.formats.compact.values import stored_value
from harness.model.cassettes.formats.scalars import SURROGATE, as_utf8, body_scalar, escaped, quoted, text_scalar
from harness.wire import HttpRequest, HttpResponse, Route, read_reply, read_request, route_of

_SHORTEST_PROMPT = 12
"""A shorter text, such as the name of a role, could be a part of the prompt by chance."""
_SHORTEST_SHARED = 120
_MOST_SHARED_BYTES = 80_000_000
"""Within what the YAML reader lets aliases expand to."""
_ALIAS_OVERHEAD = 1000


class _Shared(NamedTuple):
    """A value that is written once if it recurs. Its anchor is named for its kind, so an edit renames nothing."""

    kind: str
    text: str
    indent: str | None = None
    """None where the text is YAML already."""

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.text


_LineParts = Iterator[str | _Shared]


def compact_text(interactions: Iterable[tuple[HttpRequest, HttpResponse]]) -> str:
    history = EarlierBodies()
    parts = [part for request, response in interactions for part in _entry(request, response, history)]
    return document_text(2, "".join(_with_anchors(parts)))


def _with_anchors(parts: list[str | _Shared]) -> Iterator[str]:
    uses = Counter(part.key for part in parts if isinstance(part, _Shared))
    names: dict[tuple[str, str], str] = {}
    kinds: Counter[str] = Counter()
    shared_bytes = 0
    for part in parts:
        if isinstance(part, str):
            yield part
        elif part.key in names and shared_bytes < _MOST_SHARED_BYTES:
            shared_bytes += len(part.text) + _ALIAS_OVERHEAD
            yield f"*{names[part.key]}"
        else:
            if uses[part.key] > 1 and part.key not in names:
                kinds[part.kind] += 1
                names[part.key] = part.kind if kinds[part.kind] == 1 else f"{part.kind}-{kinds[part.kind]}"
                yield f"&{names[part.key]} "
            yield part.text if part.indent is None else text_scalar(part.text, part.indent)


def _entry(request: HttpRequest, response: HttpResponse, history: EarlierBodies) -> _LineParts:
    route = route_of(request)
    request, response = kept_of(request, response, route)
    method, uri, headers = quoted(request.method), quoted(request.url), _headers(request)
    body = _editable_body(request, route)
    is_prompt = _prompt_test(request, route)
    if body is None:
        whole = body_scalar(indented_body(request), " " * 6) if request.body else "null"
        yield f"- request:\n    method: {method}\n    uri: {uri}\n    headers: {headers}\n    body: {whole}\n"
    else:
        back, edits = history.add(body)
        yield "- request: "
        yield _Shared("request", f"{{method: {method}, uri: {uri}, headers: {headers}, body: null}}")
        if back > 1:
            yield f"\n  back: {back}"
        yield "\n  edits:\n" if edits else "\n  edits: []\n"
        for edit in edits:
            yield from _edit(edit, is_prompt)
    yield from _response(request, response, route, is_prompt)


def _editable_body(request: HttpRequest, route: Route) -> JsonObject | None:
    """A tool's request stays whole, since it repeats nothing."""
    if route.kind == "other" or "json" not in request.headers.get("content-type", "json"):
        return None
    try:
        body = parse(request.body.decode())
    except ValueError:
        return None
    return body if isinstance(body, dict) and _has_a_path_to_each_part(body) else None


def _has_a_path_to_each_part(value: Json) -> bool:
    """Not where it is too deep, or where a key cannot be written."""
    level = [value]
    for _ in range(MAX_DEPTH):
        if SURROGATE.search("".join(key for part in level if isinstance(part, dict) for key in part)):
            return False
        inner = (item for part in level for item in (part.values() if isinstance(part, dict) else part))
        if not (level := [item for item in inner if isinstance(item, dict | list)]):
            return True
    return False


def _prompt_test(request: HttpRequest, route: Route) -> Callable[[str], bool]:
    messages = read_request(route.format, route.body, request.url).messages if route.kind == "model" else []
    prompts = [message.text for message in messages if message.role == "system"]
    return lambda text: len(text) >= _SHORTEST_PROMPT and any(text in prompt for prompt in prompts)


def _edit(edit: Edit, is_prompt: Callable[[str], bool]) -> _LineParts:
    is_plain = re.fullmatch(r"[\w/-]+", edit.pointer, re.ASCII)
    yield f"  - {edit.verb}: {edit.pointer if is_plain else quoted(edit.pointer)}\n"
    if edit.at is not None:
        yield f"    at: {edit.at}\n"
    if edit.items is not None:
        yield f"    items: {edit.items}\n"
    if edit.value is not MISSING:
        name = edit.pointer[1:] if edit.verb == "set" and edit.pointer[1:].isidentifier() and is_plain else ""
        yield from _value(stored_value(edit.value, is_prompt, is_compact=edit.verb == "add"), name, " " * 4, is_prompt)


def _value(stored: JsonObject, name: str, indent: str, is_prompt: Callable[[str], bool]) -> _LineParts:
    """JSON text is shared only if it has a `name`, that of the field which it fills."""

    def text(value: str) -> str | _Shared:
        if is_prompt(value) or len(value) >= _SHORTEST_SHARED:
            return _Shared("prompt" if is_prompt(value) else "text", value, indent + "  ")
        return text_scalar(value, indent + "  ")

    if "text" in stored:
        yield from (f"{indent}text: ", text(stored["text"]), "\n")
        return
    written = escaped(stored["json"])
    yield f"{indent}json: "
    if name and len(written) >= _SHORTEST_SHARED:
        yield _Shared(f"{name}-json", written, indent + "  ")
    else:
        yield body_scalar(written.encode(), indent + "  ") if "\n" in written else _single_quoted(written)
    yield f"\n{indent}texts:\n" if "texts" in stored else "\n"
    for long in stored.get("texts", ()):
        yield from (f"{indent}- ", text(long), "\n")


def _response(
    request: HttpRequest, response: HttpResponse, route: Route, is_prompt: Callable[[str], bool]
) -> _LineParts:
    """Its status comes last, so that a file which is cut off is seen to be."""
    layout = layout_of(request, response, route)
    body = _on_one_line(response) if layout == "document" else response.body
    if layout != "exact" and (text := as_utf8(body)):
        text, echoes = without_echoes(text)
        body = text.encode()
        if echoes:
            yield "  echoes:\n"
        for field, value in echoes.items():
            yield f"    {field}:\n"
            yield from _value(stored_value(value, is_prompt), field, " " * 6, is_prompt)
    if layout == "stream" and route.kind == "model":
        body, cuts = _joined_if_same(route.format, replace(response, body=body))
        if cuts:
            lines = escaped("\n".join(map(one_line, cuts)))
            yield f"  pieces: {body_scalar(lines.encode(), ' ' * 4)}\n"
    yield from ("  response:\n    headers: ", _Shared("headers", _headers(response)))
    string = body_scalar(body, " " * 8, is_stream=layout == "stream")
    yield f"\n    body:\n      string: {string}\n    status: {status_text(response)}\n"


def _joined_if_same(format: str, response: HttpResponse) -> tuple[bytes, list[JsonObject]]:
    """The shorter stream must say the same to plain vcrpy's client, and give ours back to the byte."""
    try:
        body, cuts = join_deltas(response.body)
        is_exact = split_deltas(body, cuts, SizeLimit()) == response.body
    except (DamagedInteraction, ValueError):
        return response.body, []
    says_the_same = read_reply(format, replace(response, body=body)) == read_reply(format, response)
    return (body, cuts) if is_exact and says_the_same else (response.body, [])


def _on_one_line(response: HttpResponse) -> bytes:
    if "json" not in response.headers.get("content-type", "json"):
        return response.body
    try:
        return escaped(one_line(parse(response.body.decode()))).encode()
    except (ValueError, RecursionError):
        return response.body


def _headers(message: HttpRequest | HttpResponse) -> str:
    return "{" + ", ".join(f"{quoted(name)}: [{quoted(value)}]" for name, value in message.headers.items()) + "}"


def _single_quoted(line: str) -> str:
    return "'" + line.replace("'", "''") + "'"
