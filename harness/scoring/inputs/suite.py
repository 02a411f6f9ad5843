"""A suite: cases, with the tools, variants and request parameters that go with them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.base.documents import check_document, published_schema
from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.tables import Table, read_table, table_of
from harness.base.text import count, some, unknown
from harness.scoring.inputs.adk import as_table_of_cases, is_eval_set, with_exact_arguments
from harness.scoring.inputs.bfcl import is_bfcl, read_bfcl, refuse_unsupported_file
from harness.scoring.inputs.cases import case_from, plain_tag
from harness.scoring.inputs.tools import ToolsByName, given_tools, written_tools
from harness.scoring.records import Case


@dataclass(frozen=True, slots=True)
class Suite:
    source: str
    cases: list[Case]
    settings: JsonObject
    """The keys of the suite file other than `cases` and `tools`."""
    tools: ToolsByName | None = None
    """Those that the cases share. With toolsets, a case that has none of its own gets them only from its variant."""
    agent: str | None = None
    """That of a scenario file."""


def load_suite(cases: Path | str | Sequence[JsonObject], tools: object = None, *, has_toolsets: bool = False) -> Suite:
    """`tools`, where given, replace those of the suite file."""
    if isinstance(cases, str | Path):
        path = Path(cases)
        if path.name.lower().endswith((".scenario.yaml", ".scenario.yml")):
            return _suite_of_scenarios(path, tools, has_toolsets)
        table, folder = _open(path), path.parent
    else:
        path = None
        table, folder = table_of(list(cases), "cases"), Path()
    source, settings = table.source, {} if path and is_eval_set(table) else table.suite
    if path and "scenarios" in settings:
        return _suite_of_scenarios(path, tools, has_toolsets)
    if settings:
        # The cases are left out of this check: `case_from` checks each, and much faster.
        outline = {**settings, "cases": []} if isinstance(settings.get("cases"), list) else settings
        check_document(outline, published_schema("cases"), source, yaml_text=table.yaml_text)
        if isinstance(settings["cases"], str):
            path = folder / settings["cases"]
            table = _open(path)
            if table.suite and not is_eval_set(table):
                raise UsageError(f"{path}: is a suite itself; `cases` must name a plain file of cases")
    if path and is_bfcl(table):
        offered, loaded = None, read_bfcl(table, path)
    else:
        offered = _suite_tools(settings, source, folder) if tools is None else given_tools(tools)
        shared = None if has_toolsets or "toolsets" in settings else offered
        if path and is_eval_set(table):
            table = as_table_of_cases(table, path)
            loaded = with_exact_arguments(_native_cases(table, offered, shared, folder, settings.get("setup")), path)
        else:
            loaded = _native_cases(table, offered, shared, path.parent if path else folder, settings.get("setup"))
    _refuse_repeated_ids(loaded, table)
    others = {key: value for key, value in settings.items() if key not in ("cases", "tools")}
    return Suite(source, loaded, others, offered)


def chosen(kind: str, wanted: str | Sequence[str] | None, known: Collection[str]) -> set[str]:
    """The names asked for, or all of them."""
    names = {wanted} if isinstance(wanted, str) else set(wanted or known)
    if unknown_names := names - set(known):
        raise UsageError(unknown(kind, min(unknown_names), known))
    return names


def select_cases(suite: Suite, tags: str | Sequence[str] | None, shard: str | None) -> list[Case]:
    """Shard i of n is every n-th case from the i-th on, with all its variants and trials."""
    cases = suite.cases
    if tags:
        asked = [plain_tag(tag) for tag in ([tags] if isinstance(tags, str) else tags)]
        wanted = chosen("tag", asked, {tag for case in cases for tag in case.tags})
        cases = [case for case in cases if not wanted.isdisjoint(case.tags)]
    if shard is None:
        return cases
    numbers = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", str(shard))
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise UsageError(f"a shard is written I/N, from 1/N to N/N, not {shard!r}")
    part, parts = int(numbers[1]), int(numbers[2])
    if part > len(cases):
        raise UsageError(f"{suite.source}: shard {shard} is empty, with {count(len(cases), 'case')} to share")
    return cases[part - 1 :: parts]


def _suite_of_scenarios(path: Path, tools: object, has_toolsets: bool) -> Suite:
    from harness.runner.scenario_files import read_scenario_file
    from harness.scoring.inputs.scenarios import case_of_scenario

    tasks, settings = read_scenario_file(path)
    if "setup" in settings:
        raise UsageError(f"{path}: score: `setup` belongs at the top of the file, or in a scenario")
    if "cases" in settings:
        raise UsageError(f"{path}: score: `cases` has no place here, since the scenarios are the cases")
    check_document(settings | {"cases": []}, published_schema("cases"), f"{path}: score")
    offered = _suite_tools(settings, str(path), path.parent) if tools is None else given_tools(tools)
    shared = None if has_toolsets or "toolsets" in settings else offered
    others = {key: value for key, value in settings.items() if key != "tools"}
    return Suite(str(path), [case_of_scenario(task, shared) for task in tasks], others, offered, tasks[0].agent)


def _open(path: Path) -> Table:
    refuse_unsupported_file(path)
    return read_table(path)


def _suite_tools(settings: JsonObject, source: str, folder: Path) -> ToolsByName | None:
    try:
        return written_tools(settings["tools"], folder, None) if "tools" in settings else None
    except UsageError as error:
        raise UsageError(f"{source}: {error}") from None


def _native_cases(
    table: Table, offered: ToolsByName | None, shared: ToolsByName | None, folder: Path, setup: str | None
) -> list[Case]:
    loaded: dict[str, ToolsByName] = {}

    def own_tools(written: Json) -> ToolsByName:
        if (key := repr(written)) not in loaded:
            loaded[key] = written_tools(written, folder, offered)
        return loaded[key]

    return table.read(lambda row: case_from(row, shared, own_tools, setup))


def _refuse_repeated_ids(cases: list[Case], table: Table) -> None:
    seen: set[str] = set()
    repeated: dict[str, int] = {}
    for index, case in enumerate(cases):
        if case.id in seen:
            repeated.setdefault(case.id, index)
        seen.add(case.id)
    if repeated:
        raise UsageError(f"{table.place(min(repeated.values()))}: repeated case id: {some(list(repeated))}")
