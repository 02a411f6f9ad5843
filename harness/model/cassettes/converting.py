"""Write one of our cassettes again in another format, unless anything would be lost."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import yaml

from harness.base.files import atomic_write, decode, read_bytes
from harness.base.jsonvalues import MISSING, Json, JsonObject, equal, parse_quickly
from harness.model.cassettes.store import (
    GZIP_MAGIC,
    Interaction,
    interactions_in,
    parse_cassette,
    read_document,
    text_in_format,
)
from harness.wire import HttpRequest, HttpResponse, route_of, stream_framing

_OUR_KEYS = {
    "document": {"version", "harness_format", "interactions"},
    "interaction": {"request", "response", "back", "edits", "echoes", "pieces"},
    "request": {"method", "uri", "headers", "body"},
    "response": {"status", "headers", "body"},
}


class Conversion(NamedTuple):
    bytes_before: int
    bytes_after: int | None = None
    """None if the file stays as it is."""
    obstacle: str = ""
    """Why it stays, unless it has that format already."""


def convert_cassette(path: Path, format: int) -> Conversion:
    """The new text is read back and compared before it replaces the old."""
    data, source = read_bytes(path), str(path)
    document = read_document(data, source)
    interactions = interactions_in(document, source)
    if document.get("harness_format") == format:
        return Conversion(len(data))
    if obstacle := _obstacle(data, document, source):
        return Conversion(len(data), obstacle=obstacle)
    text = text_in_format(interactions, format)
    read_back = parse_cassette(text.encode(), source)
    for index, (old, new) in enumerate(zip(interactions, read_back, strict=True)):
        if not _is_same(old, new):
            return Conversion(len(data), obstacle=f"interactions[{index}] holds something that a recording leaves out")
    with atomic_write(path.resolve()) as file:
        shutil.copymode(path, file.name)
        file.write(text)
    return Conversion(len(data), len(text.encode()))


def _obstacle(data: bytes, document: JsonObject, source: str) -> str:
    if document.get("harness_format") is None:
        return "another recorder wrote it, and may need it as it is"
    if data.startswith(GZIP_MAGIC) or (text := decode(data, source)).lstrip().startswith("{"):
        return "it is not plain YAML"
    parts = [("document", document)]
    for entry in document["interactions"]:
        parts += [("interaction", entry), ("request", entry["request"]), ("response", entry["response"])]
    for kind, part in parts:
        if others := part.keys() - _OUR_KEYS[kind]:
            return f"its key {min(others)!r} would be lost"
    return "its comments would be lost" if _has_comments(text) else ""


def _has_comments(text: str) -> bool:
    end = 0
    for token in yaml.scan(text, yaml.CSafeLoader):
        if "#" in text[end : token.start_mark.index]:
            return True
        end = token.end_mark.index
    return False


def _is_same(old: Interaction, new: Interaction) -> bool:
    format = route_of(old.request).format
    return all(
        replace(one, body=b"") == replace(other, body=b"")
        and (one.body == other.body or equal(_content(one, format), _content(other, format)))
        for one, other in ((old.request, new.request), (old.response, new.response))
    )


def _content(message: HttpRequest | HttpResponse, format: str) -> Json:
    """The body without its spacing."""
    if isinstance(message, HttpResponse) and (framing := stream_framing(format, message)):
        return list(framing.read(message.body))
    value = parse_quickly(message.body)
    return message.body if value is MISSING else value
