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

_DEFAULT_PORTS = {"http": 80, "https": 443}
_AMBIGUOUS = re.compile(r"[\x00-\x20\x7f\\]")  # URL parsers disagree on these, and so on the host
_HOST = re.compile(r"(\*\.)?[\w.-]+|[0-9a-f:.]+")


class _Url(NamedTuple):
    scheme: str
    host: str
    port: int | None
    segments: list[str]

    def covers(self, url: "_Url") -> bool:
        """Whether the URL is at or under this one. A host such as "*.example.com" covers its subdomains."""
        has_wildcard = self.host.startswith("*.")
        host_matches = url.host.endswith(self.host.removeprefix("*")) if has_wildcard else url.host == self.host
        path_matches = url.segments[: len(self.segments)] == self.segments
        return host_matches and path_matches and url.scheme == self.scheme and url.port == self.port


@dataclass(frozen=True, slots=True)
class AllowLists:
    folders: Mapping[str, list[Path]]
    urls: Mapping[str, list[_Url]]

    @classmethod
    def of(cls, paths: AllowListOption, urls: AllowListOption) -> "AllowLists":
        """Raises ValueError for an entry that is not a URL. A bare host means HTTPS."""
        allowed_folders, allowed_urls = {}, {}
        for name, entries in paths.items():
            allowed_folders[name] = [Path(entry).absolute() for entry in _as_texts(entries)]
        for name, entries in urls.items():
            allowed_urls[name] = [_parse(url if "://" in url else f"https://{url}") for url in _as_texts(entries)]
        return cls(allowed_folders, allowed_urls)

    def enforce(self, arguments: JsonObject) -> JsonObject:
        """Raises ToolError. Paths come back resolved, so that the tool opens the very file that was checked."""
        checked = dict(arguments)
        for name in sorted(self.folders.keys() & arguments.keys()):
            checked[name] = _checked(name, arguments[name], self._inside_folders, "folders")
        for name in sorted(self.urls.keys() & arguments.keys()):
            checked[name] = _checked(name, arguments[name], self._inside_urls, "URLs")
        return checked

    def _inside_folders(self, name: str, text: str) -> str | None:
        folders = [folder.resolve() for folder in self.folders[name]]
        if not folders:
            return None
        path = (folders[0] / text).resolve()
        # Resolving gives up at a loop of symlinks, and can leave a later one unfollowed.
        if path != path.resolve():
            return None
        return str(path) if any(path.is_relative_to(folder) for folder in folders) else None

    def _inside_urls(self, name: str, text: str) -> str | None:
        url = _parse(text)
        return text if any(allowed.covers(url) for allowed in self.urls[name]) else None


def _checked(name: str, value: Json, check: Callable[[str, str], str | None], kind: str) -> Json:
    """`check` gives the text to pass on to the tool, or None to refuse it."""
    if value is None:
        return None
    if isinstance(value, list):
        return [_checked(name, item, check, kind) for item in value]
    try:
        allowed = check(name, value) if isinstance(value, str) else None
    except (ValueError, OSError, RuntimeError):  # the last is for a loop of symlinks
        allowed = None
    if allowed is None:
        raise ToolError("PERMISSION_DENIED", f"{name}: outside the allowed {kind}")
    return allowed


def _as_texts(entries: PathOrUrl | Iterable[PathOrUrl]) -> list[str]:
    if isinstance(entries, str | os.PathLike):
        return [os.fspath(entries)]
    return [os.fspath(entry) for entry in entries]


def _parse(text: str) -> _Url:
    parts = urlsplit(text)
    host = parts.hostname or ""
    path = unquote(unquote(parts.path))  # twice, since a proxy and the server behind it may each decode it
    segments = [segment for segment in re.split(r"[/\\]", path) if segment]
    climbs = any(segment.partition(";")[0] == ".." for segment in segments)  # some servers read "..;x" as ".."
    if climbs or _AMBIGUOUS.search(text) or "@" in parts.netloc or not _HOST.fullmatch(host):
        raise ValueError(f"{text!r} is not a plain URL")
    port = _DEFAULT_PORTS.get(parts.scheme) if parts.port is None else parts.port
    return _Url(parts.scheme, host, port, segments)
