"""Write the API reference and the command reference from the docstrings and the parsers. `make docs` runs this."""

import argparse
import re
from pathlib import Path

import griffe

import harness
from harness.cli.main import COMMANDS, build_parser
from tests.promises.unpromised import INTERNAL, OPAQUE

ROOT = Path(__file__).parents[2]
NOTICE = "<!-- `make docs` writes this page from the source. Edit that, and not this. -->"
SECTIONS = {
    "Testing an agent": "Model call say when match Trace converse SimulatedUser Receiver",
    "Findings and errors": "Finding CheckFailed UsageError ProviderError rule",
    "Running tools": "tool Executor Receipt ToolError expect_receipt run_loop",
    "Evaluating": "score ScoreOptions compare",
    "Auditing logs": "check Checked",
    "Fuzzing and linting tools": "fuzz FuzzRun Coverage strategies mcp_server openapi_server ToolServer lint",
    "What a Trace holds": "Step Call Result Run Message Exchange Request Reply ToolSpec Conversation Entry Place",
}
API_INTRODUCTION = """\
This page lists every public name of the `harness` package. Import each from `harness` itself, since the submodules are
private. The pytest fixture `model` gives a test a [`Model`](#class-model). Its other name, `harness_model`, is for
projects that have a `model` fixture of their own. The fixture `gauntlet` has [a guide](../guides/gauntlet.md)."""
COMMANDS_INTRODUCTION = """\
This page lists every command of `harness` with its options, as `harness COMMAND --help` does. All commands use the
same [exit codes](settings.md#exit-codes)."""


def pages():
    return {ROOT / "docs/reference/api.md": api_page(), ROOT / "docs/reference/commands.md": commands_page()}


def api_page():
    package = griffe.load("harness", search_paths=[ROOT], submodules=True)
    sections = {title: names.split() for title, names in SECTIONS.items()}
    placed = {name for names in sections.values() for name in names}
    sections["Other types"] = [name for name in harness.__all__ if name not in placed]
    contents = [[title, ", ".join(map(link_to, names))] for title, names in sections.items()]
    blocks = ["# Python API", NOTICE, API_INTRODUCTION, table(["Section", "Names"], contents)]
    for title, names in sections.items():
        blocks.append(f"## {title}")
        for name in names:
            blocks += described(name, package[name].final_target, "###")
    return "\n\n".join(blocks) + "\n"


def title_of(name):
    """Anchors ignore case, so `Call` must differ from `call` in more than that."""
    return f"class `{name}`" if name[0].isupper() and "." not in name else f"`{name}`"


def link_to(name):
    return f"[`{name}`](#{title_of(name).lower().replace('`', '').replace(' ', '-')})"


def described(name, value, heading):
    if not value.docstring:
        raise ValueError(f"{name} is public, and has no docstring")
    members = public_members(name, value)
    blocks = [f"{heading} {title_of(name)}"]
    if value.is_function or is_made_by_users(value):
        blocks.append(f"```python\n{signature(name, value)}\n```")
    blocks.append(as_markdown(value.docstring.value))
    attributes = [member for member in members if member.is_attribute and member.docstring]
    if attributes:
        rows = [[f"`{each.name}`", f"`{each.annotation}`", each.docstring.value] for each in attributes]
        blocks.append(table(["Name", "Type", "Meaning"], rows))
    for member in members:
        if member.is_function:
            blocks += described(f"{name}.{member.name}", member, "####")
    return blocks


def public_members(name, value):
    if name in OPAQUE:
        return []
    members = [member for member in value.members.values() if not member.is_alias and member.is_public]
    return [member for member in members if member.name[0] != "_" and f"{name}.{member.name}" not in INTERNAL]


def is_made_by_users(value):
    return value.name in ("Executor", "Model", "SimulatedUser", "ToolError")


def signature(name, function):
    parameters, kinds = [], griffe.ParameterKind
    stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}
    for parameter in function.parameters:
        if parameter.kind is kinds.keyword_only and not any(shown.startswith("*") for shown in parameters):
            parameters.append("*")
        star = stars.get(parameter.kind, "")
        default = f" = {parameter.default}" if parameter.default is not None and not star else ""
        if parameter.name != "self":
            parameters.append(f"{star}{parameter.name}: {parameter.annotation}{default}")
    returns = f" -> {function.returns}" if function.is_function else ""
    one_line = f"{name}({', '.join(parameters)}){returns}"
    if len(one_line) <= 100:
        return one_line
    return "\n".join([f"{name}(", *(f"    {parameter}," for parameter in parameters), f"){returns}"])


def as_markdown(docstring):
    """The entries under "Args:" and "Attributes:" become a list."""
    text, *listed = re.split(r"^(Args|Attributes):\n", docstring, flags=re.M)
    for title, entries in zip(listed[::2], listed[1::2], strict=True):
        items = re.sub(r"^    (\S[^:]*):", r"- `\1`:", entries, flags=re.M).replace("\n        ", "\n  ")
        text += f"{'Arguments' if title == 'Args' else title}:\n\n{items}"
    return text


def commands_page():
    parsers = build_parser(*COMMANDS)._subparsers._group_actions[0].choices
    contents = [[f"[`{name}`](#harness-{name})", summary] for name, summary in COMMANDS.items()]
    shared = [
        action
        for group in parsers["check"]._action_groups
        if group.title == "reports"
        for action in group._group_actions
    ]
    blocks = ["# Commands", NOTICE, COMMANDS_INTRODUCTION, table(["Command", "Use it to"], contents)]
    blocks += ["## Report options", "Every command takes `--json`, which prints one JSON object and nothing else."]
    blocks += ["Most commands can also write [reports](../guides/reports.md).", options_table(shared)]
    left_out = {"help", "json", *(action.dest for action in shared)}
    for name, parser in parsers.items():
        example = re.sub(r"^  ", "", parser.epilog.removeprefix("example:\n"), flags=re.M)
        blocks += [f"## `harness {name}`", description_of(parser), f"```sh\n{example}\n```"]
        if own := [action for action in parser._actions if action.dest not in left_out]:
            blocks.append(options_table(own))
        if any(action.dest == "junit" for action in parser._actions):
            blocks.append("It also takes [the report options](#report-options).")
    return "\n\n".join(blocks) + "\n"


def description_of(parser):
    """Indented paragraphs are laid out for a terminal, so they are kept as they are."""
    paragraphs = parser.description.strip().split("\n\n")
    return "\n\n".join(f"```text\n{each}\n```" if re.search(r"^ ", each, re.M) else each for each in paragraphs)


def options_table(actions):
    shown = [action for action in actions if action.help != argparse.SUPPRESS]
    return table(
        ["Option", "Meaning"], [[f"`{usage(action)}`", (action.help or "") % vars(action)] for action in shown]
    )


def usage(action):
    value = action.metavar or ("|".join(map(str, action.choices)) if action.choices else action.dest.upper())
    if isinstance(value, tuple):
        value = " ".join(value)
    forms = {0: "", "?": f"[{value}]", "*": f"[{value} ...]", "+": f"{value} ..."}
    return " ".join([*action.option_strings[:1], forms.get(action.nargs, value)]).strip()


def table(headings, rows):
    lines = [" | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) for row in [headings, *rows]]
    return "\n".join([f"| {lines[0]} |", "|---" * len(headings) + "|", *(f"| {line} |" for line in lines[1:])])


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
