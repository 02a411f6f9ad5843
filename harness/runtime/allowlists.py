"""Keep path and URL arguments inside what a tool's author allowed."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from harness.base.jsonvalues import Json, JsonObject
from harness.runtime.receipts import ToolError

PathOrUrl = str | os.PathLike[str]
AllowListOption = Mapping[str, PathOrUrl | Iterable[PathOrUrl]]
"""From an argument's name to its allowed folders or URLs."""

_PORTS = {"http": 80, "https": 443}
_READ_DIFFERENTLY = re.compile(r"[\x00-\x20\x7f\\]")  # URL parsers disagree on these, and so on the host
_HOST = re.compile(r"(\*\.)?[\w.-]+|[0-9a-f:.]+")


class _Url(NamedTuple):
    scheme: str
    host: str
    port: int | None
    segments: list[str]

    def covers(self, other: "_Url") -> bool:
        same_host = other.host.endswith(self.host[1:]) if self.host.startswith("*.") else other.host == self.host
        same_service = same_host and (self.scheme, self.port) == (other.scheme, other.port)
        return same_service and other.segments[: len(self.segments)] == self.segments


@dataclass(frozen=True, slots=True)
class AllowLists:
    folders: Mapping[str, list[Path]]
    urls: Mapping[str, list[_Url]]

    @classmethod
    def of(cls, paths: AllowListOption, urls: AllowListOption) -> "AllowLists":
        """Raises ValueError for an entry that is not a URL. A bare host means HTTPS."""
        return cls(
            {name: [Path(entry).absolute() for entry in _entries(entries)] for name, entries in paths.items()},
            {
                name: [_parse(entry if "://" in entry else f"https://{entry}") for entry in _entries(entries)]
                for name, entries in urls.items()
            },
        )

    def enforce(self, arguments: JsonObject) -> JsonObject:
        """Raises ToolError. Paths come back resolved, so that the tool opens the very file that was checked."""
        checked = dict(arguments)
        for name in sorted(self.folders.keys() & arguments.keys()):
            checked[name] = _each(name, arguments[name], self._inside_folders, "folders")
        for name in sorted(self.urls.keys() & arguments.keys()):
            checked[name] = _each(name, arguments[name], self._inside_urls, "URLs")
        return checked

    def _inside_folders(self, name: str, text: str) -> str | None:
        folders = [folder.resolve() for folder in self.folders[name]]
        if not folders:
            return None
        path = (folders[0] / text).resolve()
        # Resolving gives up at a loop of links, and can leave a later link unfollowed.
        return str(path) if path == path.resolve() and any(map(path.is_relative_to, folders)) else None

    def _inside_urls(self, name: str, text: str) -> str | None:
        url = _parse(text)
        return text if any(allowed.covers(url) for allowed in self.urls[name]) else None


def _each(name: str, value: Json, check: Callable[[str, str], str | None], kind: str) -> Json:
    if value is None:
        return None
    if isinstance(value, list):
        return [_each(name, item, check, kind) for item in value]
    try:
        allowed = check(name, value) if isinstance(value, str) else None
    except (ValueError, OSError, RuntimeError):  # the last is a loop of links
        allowed = None
    if allowed is None:
        raise ToolError("PERMISSION_DENIED", f"{name}: outside the allowed {kind}")
    return allowed


def _entries(entries: PathOrUrl | Iterable[PathOrUrl]) -> list[str]:
    return [os.fspath(entry) for entry in ([entries] if isinstance(entries, str | os.PathLike) else entries)]


def _parse(text: str) -> _Url:
    parts = urlsplit(text)
    host = parts.hostname or ""
    segments = [segment for segment in re.split(r"[/\\]", unquote(unquote(parts.path))) if segment]
    climbs = any(segment.partition(";")[0] == ".." for segment in segments)
    if climbs or _READ_DIFFERENTLY.search(text) or "@" in parts.netloc or not _HOST.fullmatch(host):
        raise ValueError(f"{text!r} is not a plain URL")
    return _Url(parts.scheme, host, _PORTS.get(parts.scheme) if parts.port is None else parts.port, segments)
