"""Parameters that point at something: a file, a URL, a host. They get only values that point at what is ours."""

import re
from typing import Literal, Protocol

from harness.base.jsonvalues import Json, JsonObject

Aim = Literal["path", "url", "host", "ip", "port"]


class Ground(Protocol):
    """What aimed values point at."""

    @property
    def folder(self) -> str: ...

    @property
    def address(self) -> str:
        """HOST:PORT."""


class Nowhere:
    """Stands in for the temporary folder and the listener: in reports, and where no run has set them up."""

    folder = "/nonexistent/harness-fuzz"
    address = "fuzz.invalid:0"


_FORMATS: dict[str, Aim] = {
    **dict.fromkeys(["path", "file-path", "directory-path"], "path"),
    **dict.fromkeys(["uri", "url", "iri", "uri-reference", "iri-reference"], "url"),
    **dict.fromkeys(["hostname", "idn-hostname"], "host"),
    **dict.fromkeys(["ipv4", "ipv6", "ipvanyaddress"], "ip"),
}
_NAMES: dict[Aim, str] = {
    "url": r"(url|uri|(^|_)(link|href|endpoint|webhook|website))s?$|网址|链接",
    "path": r"(path|(^|_)(file|file_?name|dir|dirname|workdir|cwd|directory|directories|folder))s?$|路径|文件名|目录",
    "host": r"(^|_)(host|host_?name|domain)s?$|域名",
    "ip": r"(^|_)ip(_address|_addr)?$",
}
_DESCRIPTIONS: dict[Aim, str] = {
    "url": r"^\W*(\w+ ){0,3}(url|uri)s?\b|^.{0,8}(网址|链接)",
    "path": r"^\W*(\w+ ){0,3}(file ?path|file ?name|path|directory|directories)s?\b"
    r"|^\W*(the |a )?files? to\b|^.{0,8}(路径|目录)",
}
_SAMPLES: dict[Aim, str] = {"url": r"\w+://", "path": r"[/~]|\.\.?/|[a-z]:\\"}
_EXTENSIONS = ("json", "csv", "md", "py", "pdf", "png", "log", "yaml")


def aim_of(name: str, kind: str, keywords: JsonObject) -> Aim | None:
    """Judged by the format, the name, how the description begins, and the default and examples."""
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- .]", "_", name).lower()
    if kind != "string":
        return "port" if kind in ("integer", "number") and re.search(r"(^|_)ports?$", name) else None
    if (format_name := keywords.get("format")) in _FORMATS:
        return _FORMATS[format_name]
    clues = [(_NAMES, name), (_DESCRIPTIONS, str(keywords.get("description", "")).lower())]
    clues += [({aim: f"^({start})" for aim, start in _SAMPLES.items()}, str(s).lower()) for s in samples_in(keywords)]
    return next((aim for table, text in clues for aim, pattern in table.items() if re.search(pattern, text)), None)


def samples_in(keywords: JsonObject) -> list[Json]:
    """The values that the schema's author wrote down."""
    examples = keywords.get("examples")
    given = [keywords[key] for key in ("example", "default") if key in keywords]
    return [*examples, *given] if isinstance(examples, list) else given


def aimed_values(aim: Aim, ground: Ground) -> list[list[Json]]:
    """Groups of values, best first. A parameter takes the first group of which its schema allows any."""
    match aim:
        case "path":
            names = ["notes.txt", "missing.txt", "文件 1.txt"]
            others = [f"missing.{extension}" for extension in _EXTENSIONS]
            return [[f"{ground.folder}/files/{name}" for name in group] for group in (names, others)]
        case "url":
            return [[f"{scheme}://{ground.address}/{end}" for end in ("page", "a?b=1")] for scheme in ("http", "https")]
        case "host":
            return [["fuzz.invalid"]]
        case "ip":
            return [["127.0.0.1"], ["::1"]]
        case "port":
            return [[int(ground.address.rpartition(":")[2])]]


def is_bare_name(text: str) -> bool:
    """Whether a path names one entry, and so cannot lead out of the folder in which the tool looks."""
    return bool(re.fullmatch(r"\w[\w.-]*", text))
