"""The harness's settings in a project's pyproject.toml, whether that is new or the user's own."""

import tomllib
from pathlib import Path

from harness.base.errors import ProviderError
from harness.base.files import read_text, read_toml
from harness.starter.pytest_settings import pytest_settings
from harness.starter.rendering import render


def new_project(root: Path) -> str:
    """The settings, and unless pytest has some already, the one that lets plain `pytest` import the project."""
    is_configured = any(pytest_settings(folder) is not None for folder in (root, *root.resolve().parents))
    return render("settings.toml") + ("" if is_configured else render("pytest.toml"))


def lacks_settings(project: Path) -> bool:
    tools = read_toml(project).get("tool")
    return not (isinstance(tools, dict) and "harness" in tools)


def add_settings(project: Path) -> bool:
    """Append them, so that the file keeps its comments, line endings, permissions and links.

    Returns False if the file has `tool` as an inline table, to which TOML lets nothing be added.
    """
    text = read_text(project)
    addition = ("\n" if text.endswith("\n") else "\n\n") + new_project(project.parent)
    try:
        tomllib.loads(text + addition)
    except tomllib.TOMLDecodeError:
        return False
    line_ending = "\r\n" if b"\r\n" in project.read_bytes() else "\n"
    try:
        with project.open("a", encoding="utf-8", newline=line_ending) as file:
            file.write(addition)
    except OSError as error:
        raise ProviderError(f"{project}: could not be written: {error.strerror}") from None
    return True
