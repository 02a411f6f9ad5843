"""Scenarios as they are written in `*.scenario.yaml` files."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from harness.base.documents import check_document, published_schema
from harness.base.errors import UsageError
from harness.base.files import read_text
from harness.base.jsonvalues import Json, JsonObject
from harness.base.usercode import load_object
from harness.base.yamlfiles import line_of, parse_yaml
from harness.checks.expectations.state import state_differences
from harness.checks.findings import require
from harness.checks.matching import expected_call_from, expected_value_from
from harness.checks.trace import Trace
from harness.model.script_files import step_from
from harness.model.watching.tools import named_tools
from harness.runner.scenario import Expectations, Scenario, Turn

Find = Callable[[str], Any]
"""From a name in the file to the user's object."""

# The keys of `expect` whose value goes to the Trace's method of that name: as it is, or as keywords.
_WITH_A_VALUE = ("at_most", "at_once", "error_told", "no_retry_after_permanent_error")
_WITH_KEYWORDS = ("retries", "stops_after")


def read_scenario_file(path: Path) -> JsonObject:
    """The checked document. None of the user's code runs."""
    text = read_text(path)
    document: JsonObject = parse_yaml(text, str(path))
    if document is None:
        raise UsageError(f"{path}: the file is empty")
    check_document(document, published_schema("scenario"), str(path), yaml_text=text)
    names: set[str] = set()
    for index, scenario in enumerate(document["scenarios"]):
        if scenario["name"] in names:
            line = line_of(text, ("scenarios", index, "name"))
            raise UsageError(f"{path}:{line}: two scenarios are named {scenario['name']!r}, and would share a cassette")
        names.add(scenario["name"])
    return document


def scenario_from(document: JsonObject, written: JsonObject, find: Find) -> Scenario:
    """One of the document's scenarios, with what the document says of all."""
    return Scenario(
        turns=[_turn(turn, find) for turn in written["turns"]],
        settings=[part["settings"] for part in (document, written) if "settings" in part],
        watch=[_watch(entry, find) for part in (document, written) for entry in part.get("watch", ())],
        faults=written.get("faults", ()),
        expect=_expectations(written.get("expect", {}), find),
        expect_findings=written.get("expect_findings", ()),
    )


def imported(reference: str) -> Any:
    """MODULE:NAME, or MODULE:CLASS.METHOD on a new instance."""
    found = load_object(reference)
    owner, _, method = reference.rpartition(".")
    if ":" in owner and inspect.isclass(kind := load_object(owner)):
        return getattr(kind(), method)
    return found


def _turn(written: JsonObject, find: Find) -> Turn:
    script = list(map(step_from, written["script"])) if "script" in written else None
    return Turn(written["user"], script, written.get("consent", ()), _expectations(written.get("expect", {}), find))


def _watch(written: JsonObject, find: Find) -> JsonObject:
    name = written["tool"]
    try:
        entry = written | {"tool": find(name)}
    except LookupError as error:
        if getattr(error, "argname", None) != name:
            raise
        entry = dict(written)  # with no fixture of that name, it is an MCP tool's
    if "returns" in written:
        entry["returns"] = dict.fromkeys(named_tools([entry["tool"]]), written["returns"])
    return entry


def _expectations(written: JsonObject, find: Find) -> Expectations:
    checks = list(_checks(written, find))
    if "unchanged" not in written:
        return Expectations(checks)
    return Expectations(checks, unchanged=lambda: find(written["unchanged"])())


def _checks(written: JsonObject, find: Find) -> Iterator[Callable[[Trace], object]]:
    if "calls" in written:
        calls = [expected_call_from(call, "expect") for call in written["calls"]]
        options = {key: written[key] for key in ("ordered", "at_least") if key in written}
        yield methodcaller("expect", *calls, **options)
    if "answer" in written:
        parts = expected_value_from(written["answer"], "expect")
        yield methodcaller("expect_answer", *(parts if isinstance(parts, list) else [parts]))
    if "never" in written:
        yield methodcaller("expect_never", *written["never"])
    if "grounded" in written:
        yield Trace.expect_grounded
    for options in written.get("from_receipt", ()):
        yield methodcaller("expect_from_receipt", **options)
    for key in sorted(written.keys() & _WITH_A_VALUE):
        yield methodcaller(f"expect_{key}", written[key])
    for key in sorted(written.keys() & _WITH_KEYWORDS):
        yield methodcaller(f"expect_{key}", **written[key])
    if state := written.get("state"):
        yield partial(_expect_state, state["read"], expected_value_from(state["equals"], "expect"), find)


def _expect_state(reader: str, expected: Json, find: Find, _trace: Trace) -> None:
    require(state_differences(expected, find(reader)(), "the state is not as expected"))
