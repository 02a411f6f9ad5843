"""The eval sets of Google's Agent Development Kit. Each turn is a case, with the turns before it as its history."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.files import read_json
from harness.base.jsonvalues import Json, JsonObject
from harness.base.tables import Table
from harness.base.text import show, some, unknown
from harness.checks.matching.loading import with_matchers_escaped
from harness.scoring.inputs.cases import ExpectedAnswers
from harness.scoring.inputs.fields import refuse_misspelt
from harness.scoring.records import Case

_MATCH_TYPES = ("EXACT", "IN_ORDER", "ANY_ORDER")
"""In the order of their numbers."""
_FRAMEWORKS_OWN_CALLS = ("adk_request_confirmation", "adk_request_credential")
_TURN_KEYS = ("user_content", "final_response", "intermediate_data")
_STEP_KEYS = ("tool_uses", "tool_responses", "intermediate_responses", "invocation_events")


class _Criterion(NamedTuple):
    match_type: str = "EXACT"
    ignores_arguments: bool = False


class _AdkTurn(NamedTuple):
    user_parts: list[JsonObject]
    calls: list[JsonObject]
    results: list[JsonObject]
    answer: str


def is_eval_set(table: Table) -> bool:
    first: Json = table.suite or next(iter(table.rows), {})
    if not isinstance(first, dict) or "expect" in first or "cases" in first:
        return False
    is_early_case = "name" in first and isinstance(first.get("data"), list)
    is_early_turn = "query" in first and ("expected_tool_use" in first or "reference" in first)
    return is_early_case or is_early_turn or any(key in _by_snake_case(first) for key in ("eval_cases", "eval_id"))


def as_table_of_cases(table: Table, path: Path) -> Table:
    criterion = _criterion_beside(path)
    rows: list[Json] = []
    simulated = []
    for index, written in enumerate(_eval_cases(table, path)):
        place = f"eval_cases[{index}]"
        try:
            case = _fields(written, "an eval case")
            name = case.get("eval_id", case.get("name"))
            if not name or type(name) not in (str, int):
                raise UsageError('"eval_id" is missing')
            place = f"eval case {name}"
            if case.get("conversation_scenario") and not case.get("conversation"):
                simulated.append(str(name))
            else:
                rows += _rows_of(str(name), _turns_of(case), criterion)
        except UsageError as error:
            raise UsageError(f"{path}: {place}: {error}") from None
    if simulated:
        problem = f"{path}: an eval case with a simulated user expects no calls, and is left out: {some(simulated)}"
        if not rows:
            raise UsageError(problem)
        warnings.warn(problem, stacklevel=1)
    return Table(table.source, rows, lambda index: f"{path}: eval case {rows[index]['id']}")


def with_exact_arguments(cases: list[Case], path: Path) -> list[Case]:
    """ADK fails a call for an argument that the eval set does not have."""
    if not _criterion_beside(path).ignores_arguments:
        for case in cases:
            assert isinstance(case.key, ExpectedAnswers)
            case.key = replace(case.key, exact_arguments=True)
    return cases


def _eval_cases(table: Table, path: Path) -> list[Json]:
    rows = [table.suite] if table.suite else list(table.rows)
    if "query" in rows[0]:  # an early test file, which is one conversation
        return [{"name": re.sub(r"(\.test|\.evalset)?\.\w+$", "", path.name), "data": rows}]
    try:
        documents = [_fields(row, "an eval case") for row in rows]
        return [case for each in documents for case in (_list(each, "eval_cases") if "eval_cases" in each else [each])]
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _turns_of(case: JsonObject) -> list[_AdkTurn]:
    key, read = ("data", _early_turn) if "data" in case else ("conversation", _turn)
    turns = []
    for index, written in enumerate(_list(case, key)):
        try:
            turns.append(read(_fields(written, "a turn")))
        except UsageError as error:
            raise UsageError(f"{key}[{index}]: {error}") from None
    if not turns:
        raise UsageError(f'"{key}" holds no turn')
    return turns


def _early_turn(turn: JsonObject) -> _AdkTurn:
    refuse_misspelt(tuple(turn), frozenset({"query", "expected_tool_use"}))
    if not isinstance(turn.get("query"), str):
        raise UsageError('"query" is missing')
    uses = [_fields(use, "a call") for use in _list(turn, "expected_tool_use")]
    calls = [{"name": use.get("tool_name"), "args": use.get("tool_input")} for use in uses]
    results = [
        {"name": use.get("tool_name"), "response": {"result": use["mock_tool_output"]}}
        for use in uses
        if "mock_tool_output" in use
    ]
    return _AdkTurn([{"text": turn["query"]}], list(map(_call, calls)), results, str(turn.get("reference") or ""))


def _turn(turn: JsonObject) -> _AdkTurn:
    refuse_misspelt(tuple(turn), frozenset(_TURN_KEYS))
    steps = _fields(turn.get("intermediate_data") or {}, '"intermediate_data"')
    if others := steps.keys() - set(_STEP_KEYS):
        raise UsageError(f"intermediate_data: {unknown('key', min(others), _STEP_KEYS)}")
    calls, results = list(_list(steps, "tool_uses")), list(_list(steps, "tool_responses"))
    for event in _list(steps, "invocation_events"):
        for part in _parts(_fields(event, "an event"), "content"):
            calls += filter(None, [part.get("function_call")])
            results += filter(None, [part.get("function_response")])
    if not (user_parts := _parts(turn, "user_content")):
        raise UsageError('"user_content" is missing')
    chosen = [call for call in map(_call, calls) if call["name"] not in _FRAMEWORKS_OWN_CALLS]
    results = [_fields(result, "a tool's response") for result in results]
    return _AdkTurn(user_parts, chosen, results, _text_of(_parts(turn, "final_response")))


def _call(written: Json) -> JsonObject:
    call = _fields(written, "a call")
    if not isinstance(call.get("name"), str) or not isinstance(call.get("args", {}), dict):
        raise UsageError(f"a call needs a name, and an object as its arguments: {show(written, 60)}")
    if "args" not in call and (others := call.keys() - {"name", "id"}):
        raise UsageError(f'the call to {call["name"]} has {min(others)!r} but no "args"')
    return call


def _rows_of(name: str, turns: list[_AdkTurn], criterion: _Criterion) -> Iterator[JsonObject]:
    history: list[JsonObject] = []
    for number, turn in enumerate(turns, 1):
        said = {"role": "user", "parts": turn.user_parts}
        is_text = all("text" in part for part in turn.user_parts)
        yield {
            "id": name if len(turns) == 1 else f"{name}-turn-{number}",
            "prompt": _text_of(turn.user_parts) if is_text else None,
            "history": history if is_text else [*history, said],
            "expect": [_expected(call, criterion) for call in turn.calls],
            "ordered": criterion.match_type != "ANY_ORDER",
            "allow_extra": criterion.match_type != "EXACT",
        }
        history = [*history, said, *_models_side(turn)]


def _expected(call: JsonObject, criterion: _Criterion) -> JsonObject:
    return {
        "name": call["name"],
        "arguments": {} if criterion.ignores_arguments else with_matchers_escaped(call.get("args", {})),
    }


def _models_side(turn: _AdkTurn) -> Iterator[JsonObject]:
    """In Gemini's format. No provider takes a call without its result, so such a call is left out."""
    results = list(turn.results)
    for call in turn.calls:
        named = [result for result in results if result.get("name") == call["name"]]
        if result := max(named, key=lambda result: result.get("id") == call.get("id"), default=None):
            results.remove(result)
            response = {"name": call["name"], "response": result.get("response", {})}
            yield {"role": "model", "parts": [{"functionCall": {"name": call["name"], "args": call.get("args", {})}}]}
            yield {"role": "user", "parts": [{"functionResponse": response}]}
    if turn.answer:
        yield {"role": "model", "parts": [{"text": turn.answer}]}


def _criterion_beside(path: Path) -> _Criterion:
    config = path.with_name("test_config.json")
    if not config.is_file():
        return _Criterion()
    document = read_json(config)
    try:
        criteria = _fields(_fields(document, "the file").get("criteria", {}), '"criteria"')
        written = criteria.get("tool_trajectory_avg_score")
        criterion = _by_snake_case(written) if isinstance(written, dict) else {}
        match_type = criterion.get("match_type", 0)
        if type(match_type) is int and 0 <= match_type < len(_MATCH_TYPES):
            match_type = _MATCH_TYPES[match_type]
        if (name := re.sub(r"[- ]", "_", str(match_type).strip().upper())) not in _MATCH_TYPES:
            raise UsageError(unknown("match_type", match_type, _MATCH_TYPES))
    except UsageError as error:
        raise UsageError(f"{config}: {error}") from None
    return _Criterion(name, criterion.get("ignore_args") is True)


def _parts(holder: JsonObject, key: str) -> list[JsonObject]:
    content = holder.get(key, {})
    if isinstance(content, str):
        return [{"text": content}]
    parts = (_fields(part, "a part") for part in _list(_fields(content, f'"{key}"'), "parts"))
    return [part for part in parts if part and not part.get("thought")]


def _text_of(parts: list[JsonObject]) -> str:
    return "\n".join(str(part["text"]) for part in parts if "text" in part)


def _list(holder: JsonObject, key: str) -> list[Json]:
    value = holder.get(key, [])
    if not isinstance(value, list):
        raise UsageError(f'"{key}" must be a list, not {show(value, 60)}')
    return value


def _fields(value: Json, what: str) -> JsonObject:
    if not isinstance(value, dict):
        raise UsageError(f"{what} must be an object, not {show(value, 60)}")
    return _by_snake_case(value)


def _by_snake_case(fields: JsonObject) -> JsonObject:
    """ADK takes both spellings of a key, and writes null for all that is not set."""
    filled = {str(key): value for key, value in fields.items() if value is not None}
    return {re.sub(r"(?<=[a-z])([A-Z])", r"_\1", key).lower(): value for key, value in filled.items()}
