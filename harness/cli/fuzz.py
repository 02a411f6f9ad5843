"""Fuzz the argument validation of tools. They must reject every bad call, and must not crash on a valid one.

The tools really run. Those with side effects, MCP tools not marked read-only and HTTP methods other than GET are
skipped unless you allow them.
"""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from harness.base.errors import AGENT_WRONG, MISUSED, PASSED, UsageError
from harness.cli.outcome import Outcome

EXAMPLE = "harness fuzz myapp.tools:dispatch --tools tools.json"


def configure(parser: ArgumentParser) -> None:
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument(
        "target",
        nargs="?",
        metavar="MODULE:NAME",
        help="an Executor, a list of tools, or a dispatcher function f(name, arguments)",
    )
    target.add_argument("--mcp", metavar="COMMAND", help="an MCP server: the command that starts it, or its URL")
    target.add_argument("--openapi", metavar="FILE", help="the OpenAPI 3.0 or 3.1 file of an HTTP API")
    add = parser.add_argument
    add("--tools", metavar="FILE", help="a dispatcher's tool definitions, as a file or MODULE:NAME")
    add("--base-url", metavar="URL", help="the URL of the API that --openapi describes")
    add(
        "--header",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help="a header to send to the server; repeatable",
    )
    add("--tool", action="append", default=[], metavar="NAME", help="fuzz only this tool; repeatable")
    add("--allow-side-effects", action="store_true", help="also run tools that may change something")
    add("--seed", type=int, default=0, metavar="N", help="the seed of the random examples (default: 0)")
    add(
        "--examples",
        type=int,
        default=100,
        metavar="N",
        help="how many random examples to send to each tool, after the fixed edge cases (default: 100)",
    )
    add(
        "--known-calls",
        action="append",
        metavar="FILE",
        help="working calls from which to take real ids: JSON Lines, a log or cassettes",
    )
    add(
        "--sequences",
        action="store_true",
        help="also run sequences of valid calls; --examples sets the number of random ones",
    )
    add("--reset", metavar="MODULE:NAME", help="a function that restores the tools' starting state")
    add(
        "--invariant",
        action="append",
        default=[],
        metavar="MODULE:NAME",
        help="a function that raises if the state is wrong; repeatable",
    )
    add("--state", metavar="MODULE:NAME", help="a function that returns the state, if no tool reads it")
    add("--timeout", type=float, metavar="SECONDS", help="the time limit for each call (default: 10)")


def run(arguments: Namespace) -> Outcome:
    from harness.base.usercode import load_object
    from harness.checks.findings import errors_in
    from harness.fuzzing.calls.backend import checked_hooks
    from harness.fuzzing.findings.importable import ImportPath
    from harness.fuzzing.findings.regression import TargetCode
    from harness.fuzzing.run import FuzzPlan, run_fuzz
    from harness.fuzzing.targets import open_target
    from harness.settings import load_settings

    settings = load_settings()
    references = filter(None, [arguments.reset, arguments.state, *arguments.invariant])
    hooks = {reference: load_object(reference) for reference in references}
    invariants = [hooks.get(reference) for reference in arguments.invariant]
    plan = FuzzPlan(
        seed=arguments.seed,
        examples=arguments.examples,
        only=arguments.tool,
        allow_side_effects=arguments.allow_side_effects,
        timeout=arguments.timeout,
        known_calls=arguments.known_calls,
        sequences=arguments.sequences,
        hooks=checked_hooks(hooks.get(arguments.reset), invariants, hooks.get(arguments.state)),
    )
    options = {"timeout": arguments.timeout, "allow_side_effects": arguments.allow_side_effects}
    with _subject(arguments) as subject, open_target(subject, arguments.tools, arguments.timeout, settings) as target:
        named = ImportPath(*arguments.target.split(":", 1)) if arguments.target else subject
        code = TargetCode(named, arguments.tools, options)
        code.known_paths = {id(hook): ImportPath(*reference.split(":", 1)) for reference, hook in hooks.items()}
        done = run_fuzz(target, plan, settings, code)
    if errors_in(done.findings):
        exit_code = AGENT_WRONG
    elif done.tools:
        exit_code = PASSED
    else:
        exit_code = MISUSED
    data = done.to_json()
    is_made_up = not arguments.known_calls  # a known call may hold a real password
    return Outcome(exit_code, data, str(done), lambda: {"coverage": data["coverage"]}, made_up_values=is_made_up)


def _subject(arguments: Namespace) -> AbstractContextManager[Any]:
    """The user's Python object, or the server, that the flags name."""
    from harness.base.usercode import load_object
    from harness.cli.headers import headers_from
    from harness.fuzzing import mcp_server, openapi_server

    if (arguments.openapi is None) != (arguments.base_url is None):
        raise UsageError("--openapi and --base-url go together: requests go only to a base URL that you give")
    headers = headers_from(arguments.header)
    if arguments.mcp is not None:
        return mcp_server(arguments.mcp, headers=headers)
    if arguments.openapi is not None:
        return openapi_server(arguments.openapi, arguments.base_url, headers=headers)
    return nullcontext(load_object(arguments.target))
