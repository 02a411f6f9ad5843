"""Check tool definitions: invalid schemas, weak descriptions, tools too alike, and what each provider refuses."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from harness.base.errors import AGENT_WRONG, PASSED, UsageError
from harness.base.text import count
from harness.cli.outcome import Outcome

if TYPE_CHECKING:
    from harness.trace.messages import ToolSpec

EXAMPLE = "harness lint tools.json --provider openai"


def configure(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("tools", nargs="?", metavar="TOOLS", help="a JSON, JSON Lines or YAML file, or MODULE:NAME")
    source.add_argument("--mcp", metavar="COMMAND", help="an MCP server: the command that starts it, or its URL")
    source.add_argument("--openapi", metavar="FILE", help="an OpenAPI 3.0 or 3.1 file (you can also pass it as TOOLS)")
    parser.add_argument(
        "--header",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help="a header to send to the MCP server; repeatable",
    )
    parser.add_argument(
        "--provider",
        action="append",
        metavar="NAME",
        help="a provider that must accept the tools: openai, anthropic, gemini, one of your own, or none; "
        "repeatable (default: the one in whose format they are written, with warnings for the others)",
    )


def run(arguments: Namespace) -> Outcome:
    from harness.checks.findings import errors_in
    from harness.linting import lint_tools
    from harness.settings import load_settings

    tools = _tools(arguments)
    findings = lint_tools(tools, load_settings(), arguments.provider)
    errors = len(errors_in(findings))
    warnings = len(findings) - errors
    summary = f"{count(len(tools), 'tool')}: {count(errors, 'error')}, {count(warnings, 'warning')}"
    data = {"tools": len(tools), "findings": [found.to_json() for found in findings]}
    text = "\n\n".join([*map(str, findings), summary])
    return Outcome(AGENT_WRONG if errors else PASSED, data, text, lambda: {"definitions": tools})


def _tools(arguments: Namespace) -> "list[ToolSpec]":
    from harness.sources.definitions import tools_from

    if arguments.mcp is None:
        if arguments.header:
            raise UsageError("--header goes with --mcp")
        return tools_from(arguments.openapi if arguments.tools is None else arguments.tools)
    from harness.cli.headers import headers_from
    from harness.fuzzing.targets.mcp import mcp_server

    with mcp_server(arguments.mcp, headers=headers_from(arguments.header)) as server:
        return tools_from(server)
