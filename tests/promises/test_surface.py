"""Every public name, argument, flag and rule. Add to surface.txt what is new; nothing may ever leave it."""

import dataclasses
import inspect
from pathlib import Path

import pytest

import harness
from harness.base.documents import published_schema
from harness.checks.registry import BUILT_IN as RULES
from harness.cli.main import COMMANDS, build_parser

ROOT = Path(__file__).parents[2]


def described(name, value):
    if inspect.isclass(value) or inspect.ismodule(value):
        fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        members = getattr(value, "__all__", [*fields, *vars(value)])
        yield name
        for member in members:
            if member == "__init__" and not fields:
                yield from described(name, value.__init__)
            elif not member.startswith("_"):
                yield from described(f"{name}.{member}", getattr(value, member, None))
    else:
        yield name
        parameters = inspect.signature(value).parameters if inspect.isfunction(value) else {}
        yield from (f"{name}({each})" for each in parameters if each != "self")


def surface():
    for name in harness.__all__:
        yield from described(name, getattr(harness, name))
    subparsers = build_parser(*COMMANDS)._subparsers._group_actions[0].choices
    for command, parser in subparsers.items():
        yield from (f"harness {command} {flag}" for action in parser._actions for flag in action.option_strings)
    yield from (f"rule {name}" for name in RULES)
    yield from (f"setting {name}" for name in published_schema("settings")["properties"])


def test_the_public_surface_is_as_listed(pytestconfig):
    flags = {f"pytest --{name.replace('_', '-')}" for name in vars(pytestconfig.option) if name.startswith("harness_")}
    listed = Path(__file__).with_name("surface.txt").read_text(encoding="utf-8").splitlines()
    assert {*surface(), *flags} == set(listed)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(cli, command):
    assert f"example:\n  harness {command}" in cli(command, "--help").stdout


def test_every_rule_and_setting_is_in_the_docs():
    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    names = [*RULES, *published_schema("settings")["properties"].keys() - {"tools"}]
    assert [name for name in names if f"`{name}`" not in docs] == []
