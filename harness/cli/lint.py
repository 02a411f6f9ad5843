"""Check tool definitions: invalid schemas, weak descriptions, tools too alike, and what each provider refuses."""

from argparse import ArgumentParser, Namespace

from harness.base.errors import AGENT_WRONG, PASSED
from harness.base.text import count
from harness.cli.outcome import Outcome

EXAMPLE = "harness lint tools.json --provider openai"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("tools", metavar="TOOLS", help="a JSON, JSON Lines or YAML file, or MODULE:NAME")
    parser.add_argument(
        "--provider",
        action="append",
        metavar="NAME",
        help="a provider that must accept the tools: openai, anthropic, gemini, one of your own, or none; "
        "may be repeated (default: the one in whose format they are written, with warnings for the others)",
    )


def run(arguments: Namespace) -> Outcome:
    from harness.checks.findings import errors_in
    from harness.linting import lint_tools
    from harness.settings import load_settings
    from harness.sources.definitions import tools_from

    tools = tools_from(arguments.tools)
    findings = lint_tools(tools, load_settings(), arguments.provider)
    errors = len(errors_in(findings))
    warnings = len(findings) - errors
    summary = f"{count(len(tools), 'tool')}: {count(errors, 'error')}, {count(warnings, 'warning')}"
    data = {"tools": len(tools), "findings": [found.to_json() for found in findings]}
    return Outcome(AGENT_WRONG if errors else PASSED, data, "\n\n".join([*map(str, findings), summary]))
