"""A tool given by name is not known to exist until a server shows it. So a wrong name is found when the test ends."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from importlib.util import find_spec

from harness.base.errors import UsageError
from harness.checks.findings import Finding
from harness.checks.names.offered import MISSPELT_NAME
from harness.checks.names.spelling import near_miss
from harness.checks.trace import Trace


def refuse_at_once(name: str, functions: Set[str]) -> None:
    """Where it is plain already that this is no MCP tool."""
    near = near_miss(name, functions)
    is_a_typo = near and near.is_typo and not near.is_plural
    if is_a_typo or not (sys.modules.get("mcp") or find_spec("mcp")):
        raise _not_watched(name, functions, "")


def check_names(on_servers: Mapping[str, str], served: Set[str], faulted: Set[str | None], trace: Trace) -> None:
    """A session that was opened before the test may have listed a tool unseen, and then the model is offered it."""
    offered = _offered(trace)
    answered = {step.call.name for step in trace.steps if step.result}
    for name, on_server in on_servers.items():
        if on_server in served:
            continue
        if meant := next((tool for tool in sorted(served) if _is_prefixed(name, tool)), None):
            raise UsageError(f"{name} is not watched: its MCP server calls it {meant}, so {_table(name, meant)}")
        is_a_function = "mcp" not in sys.modules or name in faulted or (served and name in answered)
        if name not in offered or is_a_function:
            known = (offered | served | (trace.executions.watched - on_servers.keys())) - {on_server}
            raise _not_watched(on_server, known, "no MCP server listed it or got a call to it; ")


def renamed_tools(on_servers: Mapping[str, str], trace: Trace) -> Iterator[Finding]:
    """A framework may put a prefix before a server's names. The runs then belong to no call."""
    offered = _offered(trace) if on_servers else set()
    for name in on_servers.keys() - offered:
        if longer := next((tool for tool in sorted(offered - on_servers.keys()) if _is_prefixed(tool, name)), None):
            message = f"the model knows {name} as {longer}, so its runs are not held against the calls"
            yield MISSPELT_NAME.finding(None, message, severity="warning", hint=_table(longer, name), tool=name)


def _offered(trace: Trace) -> set[str]:
    offered = {tool for exchange in trace.exchanges for tool in exchange.request.tools or ()}
    return offered | {step.call.name for step in trace.steps}


def _is_prefixed(name: str, tool: str) -> bool:
    return name.endswith(tuple(separator + tool for separator in "_-./:"))


def _table(name: str, on_server: str) -> str:
    return f"watch {{{name!r}: {on_server!r}}}"


def _not_watched(name: str, known: Iterable[str], reason: str) -> UsageError:
    near = near_miss(name, known)
    advice = f"did you mean {near.meant!r}? If not, pass" if near else "pass"
    return UsageError(f"{name} is not watched: {reason}{advice} its function, to model.watch(...) or as tool=")
