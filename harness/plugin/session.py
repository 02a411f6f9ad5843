"""Set a project and each of its tests up: settings, placeholder keys, and a Model with the test's own cassette."""

import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from harness.base.errors import UsageError
from harness.base.files import safe_name
from harness.settings import Settings, load_settings
from harness.wire import placeholders_for

if TYPE_CHECKING:
    from harness.model.model import Model

_SETTINGS = pytest.StashKey[Settings]()


def settings_of(config: pytest.Config) -> Settings:
    if _SETTINGS not in config.stash:
        config.stash[_SETTINGS] = load_settings(config.rootpath)
    return config.stash[_SETTINGS]


def prepare_project(config: pytest.Config) -> None:
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    try:
        settings = settings_of(config)
        set_placeholders(patch, settings, config.known_args_namespace.harness_record)
        if settings.rules and not settings.plugins:  # a plugin is the user's code, which must wait for conftest.py
            from harness.checks.registry import check_rule_names

            check_rule_names(settings)
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None


class AlwaysPrepare:
    """A pytest plugin for the harness's own commands, which need no `[tool.harness]` to know that they are wanted."""

    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        prepare_project(early_config)


def set_placeholders(patch: pytest.MonkeyPatch, settings: Settings, record: str) -> None:
    """For a recording, a placeholder must not shadow the key in `.env`."""
    if settings.placeholder_keys:
        recording = record != "none"
        environment = settings.environment() if recording else os.environ
        for name, value in placeholders_for(environment, recording=recording).items():
            patch.setenv(name, value)


def marked_settings(item: pytest.Item) -> Settings:
    settings = settings_of(item.config)
    for mark in reversed(list(item.iter_markers("harness"))):
        if mark.args:
            raise UsageError("@pytest.mark.harness takes settings by keyword, such as contract='standard'")
        settings = settings.updated(dict(mark.kwargs), "@pytest.mark.harness")
    return settings


def model_for(item: pytest.Item) -> "Model":
    from harness.model.model import Model

    settings = marked_settings(item)
    record = item.config.getoption("harness_record")
    test_id = f"{os.path.relpath(item.path, item.config.invocation_params.dir)}::{item.nodeid.partition('::')[2]}"
    command = recording_command(item.config, "stale", [test_id])
    return Model(settings, cassette=cassette_of(item, settings), record=record, record_command=command)


def recording_command(config: pytest.Config, mode: str, words: list[str]) -> list[str]:
    """In the way that this run was started, since plain `pytest` may not find the same modules."""
    from harness.model.cassettes import with_record_flag

    if any(isinstance(plugin, AlwaysPrepare) for plugin in config.invocation_params.plugins or ()):
        own = words[2:] if words[:2] == ["-p", "harness"] else words
        return ["harness", "run", *with_record_flag(own, ["--record", mode])]
    as_module = getattr(sys.modules["__main__"], "__package__", None) == "pytest"
    program = ["python", "-m", "pytest"] if as_module else ["pytest"]
    return [*program, *with_record_flag(words, [f"--harness-record={mode}"])]


def cassette_of(item: pytest.Item, settings: Settings) -> Path:
    """The test's id as a path: cassettes/tests/test_orders/TestRefunds/test_twice.yaml."""
    classes = [safe_name(node.name) for node in item.listchain() if isinstance(node, pytest.Class)]
    return folder_of(item.path, settings).joinpath(*classes, f"{safe_name(item.name)}.yaml")


def folder_of(test_file: Path, settings: Settings) -> Path:
    return settings.root / settings.cassettes / _path_inside(settings.root, test_file)


@lru_cache(1)  # the tests of a file run in a row
def _path_inside(root: Path, test_file: Path) -> Path:
    file = test_file.resolve()
    inside = file.relative_to(root) if file.is_relative_to(root) else Path(file.name)
    return inside.with_suffix("")
