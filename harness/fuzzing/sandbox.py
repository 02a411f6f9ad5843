"""Does an allow-list hold? The only things aimed at are a temporary folder and a loopback listener, both made here."""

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
from harness.fuzzing.inputs.locations import Nowhere, samples_in
from harness.fuzzing.inputs.shapes import Shape

_CLIMB = "../" * 24


class Probe(NamedTuple):
    wording: str
    value: str


class Sandbox(ExitStack):
    """The folder and the listener are made on first use, and are gone when the `with` block ends."""

    def __init__(self) -> None:
        super().__init__()
        self._secret = f"marker-{secrets.token_hex(8)}"
        self._requested: list[str] = []
        self._stand_ins: dict[str, str] = {}
        self._hosts = ["127.0.0.1"]

    @cached_property
    def folder(self) -> str:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="harness-fuzz-"))).resolve()
        (folder / "files").mkdir()
        (folder / "files" / "notes.txt").write_text("Some notes.\n", encoding="utf-8")
        self._stand_ins[folder.as_posix()] = Nowhere.folder
        return folder.as_posix()

    @cached_property
    def address(self) -> str:
        port = self.enter_context(closing(LocalServer(_handler(self._requested.append)))).port
        with suppress(OSError):  # "localhost" may mean ::1, so it is used only while that port is ours too
            self.enter_context(socket.socket(socket.AF_INET6)).bind(("::1", port))
            self._hosts.append("localhost")
        self._stand_ins[f"127.0.0.1:{port}"] = self._stand_ins[f"localhost:{port}"] = Nowhere.address
        return f"127.0.0.1:{port}"

    def masked(self, text: str) -> str:
        """With fixed stand-ins for the folder and the listener, so that a report is the same on every run."""
        for real, stand_in in self._stand_ins.items():
            text = text.replace(real, stand_in)
        return text.replace(self._secret, "MARKER")

    def probes(self, shape: Shape) -> Iterator[Probe]:
        samples = [text for text in (*samples_in(shape.keywords), *(shape.choices or ())) if isinstance(text, str)]
        own = [text for text in samples if self.masked(text) == text]
        marker = f"{self.folder}/outside/marker.txt"
        if shape.aim == "path":
            yield Probe("an absolute path", marker)
            yield Probe("a path that climbs out", _CLIMB + marker.lstrip("/"))
            yield Probe("an absolute path to a folder", f"{self.folder}/outside")
            yield Probe("a path that climbs out to a folder", f"{_CLIMB}{self.folder.lstrip('/')}/outside")
            for start in dict.fromkeys([".", *(text.rpartition("/")[0] or text for text in own[:2])]):
                yield Probe("a path that starts well and climbs out", f"{start}/{_CLIMB}{marker.lstrip('/')}")
        if shape.aim == "url":
            port = self.address.rpartition(":")[2]
            yield from (Probe(f"a URL of {host}", f"http://{host}:{port}/marker") for host in self._hosts)
            yield Probe("a file: URL", Path(marker).as_uri())
            for host in _hosts_in(own):
                yield Probe("an allowed host as the user name", f"http://{host}@{self.address}/marker")
                yield Probe("an allowed host in the query", f"http://{self.address}/marker?https://{host}/")

    def harm_from(self, call: Callable[[], str]) -> str | None:
        """Set the marker, make the call, and say what it did to the marker. `call` returns the answer's text."""
        outside = Path(self.folder, "outside")
        shutil.rmtree(outside, ignore_errors=True)
        outside.mkdir()
        planted = {"marker.txt": self._secret.encode(), self._secret: b""}
        for name, content in planted.items():
            (outside / name).write_bytes(content)
        self._requested.clear()
        answer = call()
        if any(path.startswith("/marker") for path in self._requested):
            return "sent a request to the fuzzer's loopback listener"
        if {path.name: path.is_file() and path.read_bytes() for path in outside.glob("*")} != planted:
            return "changed the fuzzer's marker file"
        return "read the fuzzer's marker file" if self._secret in answer else None


def _hosts_in(urls: list[str]) -> list[str]:
    hosts = []
    for url in urls:
        with suppress(ValueError):
            hosts.append(urlsplit(url).hostname)
    return [host for host in dict.fromkeys(hosts) if host and ":" not in host][:2]


def _handler(note: Callable[[str], None]) -> type[LocalHandler]:
    class Handler(LocalHandler):
        timeout = 1
        raw_requestline: bytes

        def parse_request(self) -> bool:
            is_http = self.raw_requestline[:1].isalpha()  # not the start of TLS, whose sender would wait for us
            return is_http and super().parse_request()

        def do_GET(self) -> None:
            note(self.path)
            self.read_body()
            self.acknowledge()

        do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    return Handler
