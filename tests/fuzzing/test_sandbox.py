"""The tools here touch only what `in_sandbox` lets through, so any other value fails a test and harms nothing."""

import json
import os
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

import harness
from harness import ToolError, tool
from tests.fuzzing.support import findings_of, tool_taking


def in_sandbox(path):
    resolved, temporary = Path(path).resolve(), Path(tempfile.gettempdir()).resolve()
    return resolved.is_relative_to(temporary) and "harness-fuzz-" in str(resolved)


def read(path):
    if not (in_sandbox(path) and Path(path).is_file()):
        raise ToolError("NOT_FOUND", "no such file")
    return Path(path).read_text()


def get(url):
    if urlsplit(url).hostname not in ("127.0.0.1", "localhost") or "@" in url:
        raise ToolError("NOT_FOUND", "no such page")
    with build_opener(ProxyHandler({})).open(url, timeout=5) as response:
        return response.read().decode()


def escapes(target, **options):
    findings = findings_of(target, examples=5, **options)
    assert {found.rule for found in findings} <= {"allow-list-escape"}
    return [found.message.splitlines()[0] for found in findings]


def test_a_path_without_an_allow_list_reads_the_marker(tmp_path):
    def read_file(path: str) -> str:
        return read(path)

    assert escapes([read_file]) == ["read the fuzzer's marker file, given an absolute path"]
    assert escapes([tool(read_file, paths={"path": tmp_path})]) == []


def test_a_check_of_the_prefix_is_climbed_out_of(tmp_path):
    def read_file(path: str = "docs/a.txt") -> str:
        if not path.startswith("docs/"):
            raise ToolError("PERMISSION_DENIED", "outside docs")
        return read(os.path.normpath(tmp_path / path))

    assert escapes([read_file]) == ["read the fuzzer's marker file, given a path that starts well and climbs out"]


def test_a_write_or_a_listing_is_seen_too():
    def save(fileName: str) -> None:
        if in_sandbox(fileName) and Path(fileName).is_file():
            Path(fileName).write_text("saved")

    def list_files(directory: str) -> list:
        return [path.name for path in Path(directory).glob("*")] if in_sandbox(directory) else []

    assert escapes([save, list_files]) == [
        "changed the fuzzer's marker file, given an absolute path",
        "read the fuzzer's marker file, given an absolute path to a folder",
    ]


def test_a_url_without_an_allow_list_reaches_the_listener():
    def fetch(url: str) -> str:
        return get(url)

    def fetch_by_substring(url: str = "https://docs.invalid/a") -> str:
        return get(url) if "https://docs.invalid/" in url else "denied"

    assert escapes([fetch, fetch_by_substring]) == [
        "sent a request to the fuzzer's loopback listener, given a URL of 127.0.0.1",
        "sent a request to the fuzzer's loopback listener, given an allowed host in the query",
    ]
    assert escapes([tool(fetch, urls={"url": "docs.invalid"})]) == []


def test_an_echo_of_the_path_is_no_escape():
    def describe(path: str) -> str:
        return f"would open {path}"

    assert escapes([describe]) == []


def test_findings_are_the_same_on_every_run_and_nothing_is_left_behind():
    given = []

    def read_file(path: str) -> str:
        given.append(path)
        return read(path)

    assert [f.to_json() for f in findings_of([read_file])] == [f.to_json() for f in findings_of([read_file])]
    assert not Path(given[0]).parent.parent.exists()


def test_no_example_valid_or_not_or_shrunk_points_anywhere_else():
    text, sent = {"type": "string"}, []
    tools = tool_taking(
        ["path"],
        path={**text, "minLength": 1, "maxLength": 300, "pattern": r"\.txt$"},
        sources={"type": "array", "items": text, "description": "File paths to read", "uniqueItems": True},
        folder={"type": ["string", "null"]},
        file={},
        backup={**text, "default": "/somewhere/real.txt"},
        page={**text, "format": "uri", "examples": ["https://docs.invalid/"], "minLength": 1},
        imageUrls={"type": "array", "items": text, "maxItems": 2},
    )

    def dispatch(name, text):
        sent.append(text)
        raise RuntimeError("so that examples are shrunk as well")

    findings_of(dispatch, tools=tools, examples=50)
    objects = [
        json.loads(text)
        for text in sent
        if text.endswith("}") and text.startswith('{"') and "}{" not in text and ",}" not in text
    ]

    def texts(*names):
        values = [arguments.get(name) for arguments in objects for name in names]
        items = [item for value in values for item in (value if isinstance(value, list) else [value])]
        assert [item for item in items if isinstance(item, int)] == []  # `open` would take it for a descriptor
        return {item for item in items if isinstance(item, str)}

    paths, urls = texts("path", "sources", "backup", "folder", "file"), texts("page", "imageUrls")
    assert len(paths) > 5 < len(urls)
    assert [path for path in paths if not in_sandbox(os.path.normpath(Path("/a/b") / path))] == []
    places = {(urlsplit(url).hostname, urlsplit(url).port) for url in urls if not url.startswith("file:")}
    assert {host for host, _ in places} <= {"127.0.0.1", "localhost"}
    assert len({port for _, port in places}) == 1


def test_a_tool_whose_url_must_point_elsewhere_is_skipped():
    tools = tool_taking(["url"], url={"type": "string", "pattern": r"^https://docs\.invalid/"})
    with pytest.raises(harness.UsageError, match="t: skipped, since its schema allows no path, URL"):
        harness.fuzz(lambda name, text: pytest.fail("it ran"), tools=tools)
