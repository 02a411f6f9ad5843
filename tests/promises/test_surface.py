"""Every public name, argument, flag and rule. Add to surface.txt what is new; nothing may ever leave it."""

import dataclasses
import inspect
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints, is_typeddict

import pytest

import harness
from harness.base.documents import published_schema
from harness.checks.registry import BUILT_IN as RULES
from harness.cli.main import COMMANDS, build_parser
from tests.promises.unpromised import INTERNAL, OPAQUE

ROOT = Path(__file__).parents[2]


def described(name, value):
    if name in INTERNAL:
        return
    if name in OPAQUE:
        yield name
        return
    if is_typeddict(value):
        yield from (f"{name}.{key}" for key in value.__annotations__)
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
    docs = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    names = [*RULES, *published_schema("settings")["properties"].keys() - {"tools"}]
    assert [name for name in names if f"`{name}`" not in docs] == []


def test_dir_lists_the_public_names_and_imports_nothing():
    program = "import harness, sys; print(dir(harness) == sorted(harness.__all__), 'harness.checks' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True False\n"


def our_types_in(annotation):
    if inspect.isclass(annotation) and annotation.__module__.startswith("harness."):
        yield annotation
    for inner in annotation if isinstance(annotation, list) else get_args(annotation):
        yield from our_types_in(inner)


def annotated_parts(name, value):
    if inspect.isfunction(value):
        yield name, value
    elif inspect.isclass(value) and name not in OPAQUE:
        yield name, value
        for member, inner in vars(value).items():
            if member == "__init__" or not member.startswith("_"):
                yield from annotated_parts(f"{name}.{member}", getattr(inner, "fget", inner))


def test_every_type_that_a_user_handles_can_be_imported():
    public = {name: getattr(harness, name) for name in harness.__all__}
    later_imports = public | {"DataFrame": object, "OpenAI": object, "Trace": harness.Trace}
    private = {
        (place, kind.__name__)
        for name, value in public.items()
        for place, part in annotated_parts(name, value)
        for annotation in get_type_hints(part, localns=later_imports).values()
        for kind in our_types_in(annotation)
        if kind not in public.values()
    }
    assert private == {("Trace.assembly", "Assembly")}  # promised by name, but what it holds is the harness's own
