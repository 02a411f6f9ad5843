"""The entries under `watch` in a scenario file, as the arguments of `Model.watch`."""

from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import unknown
from harness.base.usercode import load_object
from harness.model.watching.stubbed_results import StubbedResult, StubbedResults
from harness.model.watching.tools import named_tools
from harness.runner.user_code import UserCode


def watch_from(written: JsonObject, code: UserCode) -> JsonObject:
    name = written["tool"]
    try:
        entry = written | {"tool": code.find(name)}
    except LookupError as error:
        if getattr(error, "argname", None) != name:
            raise
        entry = dict(written)  # with no fixture of that name, it is an MCP tool's
    if "returns" in written:
        entry["returns"] = dict.fromkeys(named_tools([entry["tool"]]), written["returns"])
    if "results" in written:
        entry["returns"] = _stubs(entry.pop("results"), named_tools([entry["tool"]]), entry.get("returns", {}))
    return entry


def _stubs(results: list[JsonObject], tools: dict[str, Any], returns: dict[str, Any]) -> dict[str, Any]:
    """No tool runs its body. One that has no results gives what `returns` says, or fails."""
    by_tool: dict[str, list[StubbedResult]] = {name: [] for name in tools}
    for written in results:
        if written["name"] not in tools:
            raise UsageError(f"results: {unknown('watched tool', written['name'], tools)}")
        error = _exception(written["raises"], written.get("args", [])) if "raises" in written else None
        by_tool[written["name"]].append(StubbedResult(written.get("arguments", {}), written.get("returns"), error))
    return returns | {name: StubbedResults(own) for name, own in by_tool.items() if own or name not in returns}


def _exception(name: str, arguments: list[Any]) -> BaseException:
    kind = load_object(name if ":" in name else f"builtins:{name}")
    if not (isinstance(kind, type) and issubclass(kind, BaseException)):
        raise UsageError(f"raises: {name} is not an exception class")
    try:
        return kind(*arguments)
    except Exception as error:
        raise UsageError(f"raises: {name} does not take these args: {error}") from None
