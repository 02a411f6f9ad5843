"""Parameters that name a location: a file, a URL, a host, an address or a port.

A tool may open such a value, so these never get random ones. They get only values that point into the sandbox.
"""

import re
from typing import Literal, NamedTuple, Protocol

from harness.base.jsonvalues import Json, JsonObject

LocationKind = Literal["path", "url", "host", "ip", "port"]


class SandboxLocations(Protocol):
    @property
    def folder(self) -> str: ...

    @property
    def address(self) -> str:
        """HOST:PORT."""


class _Placeholders(NamedTuple):
    folder: str
    address: str


PLACEHOLDERS = _Placeholders(folder="/nonexistent/harness-fuzz", address="fuzz.invalid:0")
"""They stand for the sandbox in reports, and where there is no run to set one up."""

_FORMATS: dict[str, LocationKind] = {
    **dict.fromkeys(["path", "file-path", "directory-path"], "path"),
    **dict.fromkeys(["uri", "url", "iri", "uri-reference", "iri-reference"], "url"),
    **dict.fromkeys(["hostname", "idn-hostname"], "host"),
    **dict.fromkeys(["ipv4", "ipv6", "ipvanyaddress"], "ip"),
}
_NAMES: dict[LocationKind, str] = {
    "url": r"(url|uri|(^|_)(link|href|endpoint|webhook|website))s?$|网址|链接",
    "path": r"(path|(^|_)(file|file_?name|dir|dirname|workdir|cwd|directory|directories|folder))s?$|路径|文件名|目录",
    "host": r"(^|_)(host|host_?name|domain)s?$|域名",
    "ip": r"(^|_)ip(_address|_addr)?$",
}
_DESCRIPTIONS: dict[LocationKind, str] = {
    "url": r"^\W*(\w+ ){0,3}(url|uri)s?\b|^.{0,8}(网址|链接)",
    "path": r"^\W*(\w+ ){0,3}(file ?path|file ?name|path|directory|directories)s?\b"
    r"|^\W*(the |a )?files? to\b|^.{0,8}(路径|目录)",
}
_SAMPLES: dict[LocationKind, str] = {"url": r"^\w+://", "path": r"^([/~]|\.\.?/|[a-z]:\\)"}
_PORT_NAME = r"(^|_)ports?$"
_EXTENSIONS = ("json", "csv", "md", "py", "pdf", "png", "log", "yaml")


def location_kind(name: str, json_type: str, keywords: JsonObject) -> LocationKind | None:
    """Judged by the format, then the name, then how the description begins, then the default and examples."""
    snake_case = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- .]", "_", name).lower()
    if json_type in ("integer", "number"):
        return "port" if re.search(_PORT_NAME, snake_case) else None
    if json_type != "string":
        return None
    if keywords.get("format") in _FORMATS:
        return _FORMATS[keywords["format"]]
    clues = [(_NAMES, snake_case), (_DESCRIPTIONS, str(keywords.get("description", "")).lower())]
    clues += [(_SAMPLES, str(sample).lower()) for sample in samples_in(keywords)]
    for patterns, text in clues:
        for kind, pattern in patterns.items():
            if re.search(pattern, text):
                return kind
    return None


def samples_in(keywords: JsonObject) -> list[Json]:
    """The values that the schema's author wrote down."""
    examples = keywords.get("examples")
    given = [keywords[key] for key in ("example", "default") if key in keywords]
    return [*examples, *given] if isinstance(examples, list) else given


def sandbox_values(kind: LocationKind, sandbox: SandboxLocations) -> list[list[Json]]:
    """Groups of values, best first. A parameter takes the first group of which its schema allows any."""
    match kind:
        case "path":
            names = ["notes.txt", "missing.txt", "文件 1.txt"]
            others = [f"missing.{extension}" for extension in _EXTENSIONS]
            return [[f"{sandbox.folder}/files/{name}" for name in group] for group in (names, others)]
        case "url":
            roots = [f"{scheme}://{sandbox.address}" for scheme in ("http", "https")]
            return [[f"{root}/page", f"{root}/a?b=1"] for root in roots]
        case "host":
            return [["fuzz.invalid"]]
        case "ip":
            return [["127.0.0.1"], ["::1"]]
        case "port":
            return [[int(sandbox.address.rpartition(":")[2])]]


def is_bare_name(text: str) -> bool:
    """Whether a path names one entry, and so cannot lead out of the folder in which the tool looks."""
    return bool(re.fullmatch(r"\w[\w.-]*", text))
