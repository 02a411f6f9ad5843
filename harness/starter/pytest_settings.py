"""A project's own pytest settings, which decide where a new test must go to be collected."""

from configparser import ConfigParser, Error
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.files import read_text, read_toml
from harness.base.jsonvalues import JsonObject

_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
"""In the order in which pytest tries them."""


def pytest_settings(folder: Path) -> JsonObject | None:
    """None if no file in this folder configures pytest."""
    found = (_settings_in(folder / name) for name in _FILES if (folder / name).is_file())
    return next((settings for settings in found if settings is not None), None)


def listed_setting(folder: Path, name: str) -> list[str]:
    """A setting such as `testpaths`, which may be written as a list or as words."""
    value = (pytest_settings(folder) or {}).get(name, [])
    return value.split() if isinstance(value, str) else value


def _settings_in(file: Path) -> JsonObject | None:
    if file.name == "pyproject.toml":
        tools = read_toml(file).get("tool")
        table = tools.get("pytest") if isinstance(tools, dict) else None
        return table.get("ini_options", table) if isinstance(table, dict) else None
    sections = read_toml(file) if file.suffix == ".toml" else _read_ini(file)
    is_shared_with_other_tools = "pytest" not in file.name
    section = "tool:pytest" if file.name == "setup.cfg" else "pytest"
    return sections.get(section, None if is_shared_with_other_tools else {})


def _read_ini(file: Path) -> JsonObject:
    parser = ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(read_text(file), str(file))
    except Error as error:
        raise UsageError(f"{file}: not a valid INI file: {' '.join(error.message.split())}") from None
    return {name: dict(parser[name]) for name in parser.sections()}
