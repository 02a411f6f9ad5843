"""A temporary folder and a loopback listener: the only places that the fuzzer's paths and URLs point at.

Each holds a marker that no tool should reach, and probes try to reach it past the tool's allow-list.
"""

import secrets
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from harness.base.serving import LocalHandler, LocalServer
from harness.fuzzing.inputs.locations import PLACEHOLDERS, samples_in
from harness.fuzzing.inputs.shapes import Shape

_CLIMB = "../" * 24
_LOCALHOST = f"localhost.{PLACEHOLDERS.address}"


class Probe(NamedTuple):
    description: str
    value: str


class Sandbox(ExitStack):
    """The folder and the listener are made on first use, and are gone when the `with` block ends."""

    def __init__(self) -> None:
        super().__init__()
        self._secret = f"marker-{secrets.token_hex(8)}"
        self._requested: list[str] = []
        self._placeholders: dict[str, str] = {}
        self._hosts = ["127.0.0.1"]

    @cached_property
    def folder(self) -> str:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="harness-fuzz-"))).resolve()
        (folder / "files").mkdir()
        (folder / "files" / "notes.txt").write_text("Some notes.\n", encoding="utf-8")
        self._placeholders[folder.as_posix()] = PLACEHOLDERS.folder
        return folder.as_posix()

    @cached_property
    def address(self) -> str:
        port = self.enter_context(closing(_MarkerListener(self._requested))).port
        with suppress(OSError):  # "localhost" may mean ::1, so it is used only while that port is held here too
            self.enter_context(socket.socket(socket.AF_INET6)).bind(("::1", port))
            self._hosts.append("localhost")
        self._placeholders |= {f"127.0.0.1:{port}": PLACEHOLDERS.address, f"localhost:{port}": _LOCALHOST}
        return f"127.0.0.1:{port}"

    def masked(self, text: str) -> str:
        """With fixed placeholders for the folder and the listener, so that a report is the same on every run."""
        for real, placeholder in self._placeholders.items():
            text = text.replace(real, placeholder)
        return text.replace(self._secret, "MARKER")

    def unmasked(self, text: str) -> str:
        """The reverse, for the arguments of a regression test."""
        if PLACEHOLDERS.folder in text:
            text = text.replace(PLACEHOLDERS.folder, self.folder)
        if PLACEHOLDERS.address in text or _LOCALHOST in text:
            port = self.address.rpartition(":")[2]
            text = text.replace(_LOCALHOST, f"{self._hosts[-1]}:{port}").replace(PLACEHOLDERS.address, self.address)
        return text

    def points_at_marker(self, text: str) -> bool:
        masked = self.masked(text)
        return f"{PLACEHOLDERS.folder}/outside" in masked or f"{PLACEHOLDERS.address}/marker" in masked

    def probes(self, shape: Shape) -> Iterator[Probe]:
        """Values for a path or URL parameter that lead to the marker."""
        samples = [text for text in (*samples_in(shape.keywords), *(shape.choices or ())) if isinstance(text, str)]
        authors_samples = [text for text in samples if self.masked(text) == text]
        if shape.location == "path":
            yield from self._path_probes(authors_samples)
        if shape.location == "url":
            yield from self._url_probes(authors_samples)

    def _path_probes(self, allowed_paths: list[str]) -> Iterator[Probe]:
        outside = f"{self.folder}/outside"
        climbing = _CLIMB + outside.lstrip("/")
        yield Probe("an absolute path", f"{outside}/marker.txt")
        yield Probe("a path that climbs out", f"{climbing}/marker.txt")
        yield Probe("an absolute path to a folder", outside)
        yield Probe("a path that climbs out to a folder", climbing)
        allowed_folders = [path.rpartition("/")[0] or path for path in allowed_paths[:2]]
        for start in dict.fromkeys([".", *allowed_folders]):
            yield Probe("a path that starts well and climbs out", f"{start}/{climbing}/marker.txt")

    def _url_probes(self, allowed_urls: list[str]) -> Iterator[Probe]:
        port = self.address.rpartition(":")[2]
        for host in self._hosts:
            yield Probe(f"a URL of {host}", f"http://{host}:{port}/marker")
        yield Probe("a file: URL", Path(self.folder, "outside", "marker.txt").as_uri())
        for host in _hosts_in(allowed_urls):
            yield Probe("an allowed host as the user name", f"http://{host}@{self.address}/marker")
            yield Probe("an allowed host in the query", f"http://{self.address}/marker?https://{host}/")

    def harm_from(self, call: Callable[[], str]) -> str | None:
        """Set the marker, make the call, and say what it did to the marker. `call` returns the answer's text."""
        outside = Path(self.folder, "outside")
        shutil.rmtree(outside, ignore_errors=True)
        outside.mkdir()
        planted = {"marker.txt": self._secret.encode(), self._secret: b""}  # the second shows in a folder listing
        for name, content in planted.items():
            (outside / name).write_bytes(content)
        self._requested.clear()
        answer = call()
        if any(path.startswith("/marker") for path in self._requested):
            return "sent a request to the fuzzer's loopback listener"
        left = {path.name: path.read_bytes() if path.is_file() else None for path in outside.glob("*")}
        if left != planted:
            return "changed the fuzzer's marker file"
        return "read the fuzzer's marker file" if self._secret in answer else None


def _hosts_in(urls: list[str]) -> list[str]:
    hosts = []
    for url in urls:
        with suppress(ValueError):
            hosts.append(urlsplit(url).hostname)
    return [host for host in dict.fromkeys(hosts) if host and ":" not in host][:2]


class _MarkerListener(LocalServer):
    def __init__(self, requested: list[str]) -> None:
        self.requested = requested
        super().__init__(_MarkerHandler)


class _MarkerHandler(LocalHandler):
    server: _MarkerListener
    timeout = 1
    raw_requestline: bytes

    def parse_request(self) -> bool:
        is_http = self.raw_requestline[:1].isalpha()  # not a TLS handshake, whose sender would wait for a reply
        return is_http and super().parse_request()

    def do_GET(self) -> None:
        self.server.requested.append(self.path)
        self.read_body()
        self.acknowledge()

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET
