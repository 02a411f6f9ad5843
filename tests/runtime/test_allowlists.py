"""Allow-lists hold before a tool runs. The tools here only hand back their argument, so nothing is opened."""

from pathlib import Path

import pytest

from harness import Executor, tool


@pytest.fixture
def folder(tmp_path):
    allowed = tmp_path.resolve() / "files"
    (allowed / "sub").mkdir(parents=True)
    (tmp_path / "marker").write_text("outside")
    (allowed / "out").symlink_to(tmp_path)
    (allowed / "in").symlink_to(allowed / "sub")
    (allowed / "loop").symlink_to(allowed / "loop")
    return allowed


@pytest.fixture
def read(folder):
    @tool(paths={"path": folder, "more": [folder]})
    def read(path: Path, more: list[str] | None = None):
        return path

    return lambda **arguments: Executor([read]).execute("read", arguments)


@pytest.mark.parametrize("path", ["sub/a.txt", "sub/../sub/a.txt", "in/a.txt", "{folder}/sub/a.txt"])
def test_a_path_inside_arrives_resolved(read, folder, path):
    assert read(path=path.format(folder=folder), more=None).data == str(folder / "sub" / "a.txt")


@pytest.mark.parametrize(
    "path", ["../marker", "out/marker", "loop/../out/marker", "{folder}-old/a", "{folder}/../marker", "a\0b"]
)
def test_a_path_outside_is_denied(read, folder, path):
    path = path.format(folder=folder)
    for receipt in (read(path=path), read(path="a", more=["b", path])):
        assert receipt.error.code == "PERMISSION_DENIED"
        assert str(folder) not in receipt.to_json()


@tool(urls={"url": ["https://shop.example/api/", "*.cdn.example", "http://127.0.0.1:8000"]})
def link(url: str):
    return url


@pytest.mark.parametrize(
    "url",
    [
        "https://shop.example/api",
        "https://SHOP.example:443/api/a?b=..",
        "https://a.cdn.example/",
        "http://127.0.0.1:8000/a",
    ],
)
def test_a_url_under_a_prefix_is_allowed(url):
    assert Executor([link]).execute("link", {"url": url}).data == url


@pytest.mark.parametrize(
    "url",
    [
        "http://shop.example/api/",
        "https://shop.example:8443/api/",
        "https://shop.example/apis",
        "https://shop.example/api/../admin",
        "https://shop.example/api/%2e%2e/admin",
        "https://shop.example.other.example/api/",
        "https://shop.example@other.example/api/",
        "https://other.example\\@shop.example/api/",
        "https://other.example%2f.cdn.example/",
        "https://xcdn.example/",
        "https://shop.exam\tple/api/",
        "http://127.0.0.1:8001/",
        "http://127.0.0.1:port/",
        "shop.example/api/",
        "",
    ],
)
def test_any_other_url_is_denied(url):
    assert Executor([link]).execute("link", {"url": url}).error.code == "PERMISSION_DENIED"
