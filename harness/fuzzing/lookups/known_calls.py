"""Read calls that are known to work: rows of a name and arguments, or the calls in logs and cassettes."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject, parse_arguments
from harness.base.schemas import BadSchema, validator_for
from harness.base.text import unknown
from harness.checks.status import says_failure
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.sources.files import files_in, label_of, read_values
from harness.sources.protocol import Transcript
from harness.sources.reader import LogReader
from harness.trace.messages import ToolSpec

_NO_MODEL = "holds no request to a model"


class KnownCall(NamedTuple):
    name: str
    arguments: JsonObject
    result: Json = None


def read_known_calls(given: Any, tools: Mapping[str, ToolSpec], settings: Settings) -> list[KnownCall]:
    """`given` is a file or a folder, a call, or a list of either."""
    calls = []
    for index, each in enumerate(given if isinstance(given, list | tuple) else [given]):
        if isinstance(each, str | os.PathLike):
            files = list(files_in(os.fspath(each)))
            in_file = [call for file in files for call in _calls_in(file, tools, settings, is_in_folder=len(files) > 1)]
            if not any(call.name in tools for call in in_file):
                raise UsageError(f"{os.fspath(each)}: holds no successful call to any of these tools")
            calls += in_file
        else:
            calls.append(_call_in_row(each, f"known_calls[{index}]", tools))
    return calls


def _calls_in(
    file: str, tools: Mapping[str, ToolSpec], settings: Settings, *, is_in_folder: bool
) -> Iterator[KnownCall]:
    """A folder of cassettes may have some that hold only the traffic of tools."""
    rows: list[tuple[str, Json]] = []
    for line, value in read_values(file):
        place = f"{label_of(file)}:{line}" if line else label_of(file)
        if isinstance(value, UsageError):
            raise value
        is_list = isinstance(value, list)
        rows += [(f"{place}[{index}]", row) for index, row in enumerate(value)] if is_list else [(place, value)]
    if rows and _is_call(rows[0][1]):
        yield from (_call_in_row(row, place, tools) for place, row in rows)
        return
    reader = LogReader()
    for transcript in reader.read([file]):
        yield from _calls_in_transcript(transcript, settings)
    problems = [each for each in reader.problems if not (is_in_folder and each.endswith(_NO_MODEL))]
    if problems:
        raise UsageError(f'{problems[0]}; known calls are lines of {{"name", "arguments"}}, logs or cassettes')


def _is_call(row: Json) -> bool:
    """As opposed to a row of a log."""
    if not isinstance(row, dict) or "role" in row:
        return False
    return "arguments" in row or row.keys() == {"name"} or isinstance(row.get("function"), dict)


def _call_in_row(row: Any, place: str, tools: Mapping[str, ToolSpec]) -> KnownCall:
    call = row.get("function", row) if isinstance(row, Mapping) else None
    if not isinstance(call, Mapping) or not isinstance(call.get("name"), str):
        raise UsageError(f'{place}: a known call is {{"name": ..., "arguments": {{...}}}}')
    arguments = call.get("arguments", {})
    if isinstance(arguments, str):
        arguments = parse_arguments(arguments)[0]
    if not isinstance(arguments, Mapping):
        raise UsageError(f"{place}: its arguments are not a JSON object")
    if call["name"] not in tools:
        raise UsageError(f"{place}: {unknown('tool', call['name'], tools)}")
    _warn_if_invalid(dict(arguments), tools[call["name"]], place)
    return KnownCall(call["name"], dict(arguments))


def _warn_if_invalid(arguments: JsonObject, tool: ToolSpec, place: str) -> None:
    with suppress(BadSchema):  # which the run reports
        if violations := validator_for(tool.parameters or {}).violations(arguments):
            problem = f"{place}: the call breaks the schema of {tool.name} ({violations[0]})"
            warnings.warn(f"{problem}, so only its valid values are used", stacklevel=1)


def _calls_in_transcript(transcript: Transcript, settings: Settings) -> Iterator[KnownCall]:
    for step in Trace(transcript.exchanges, settings=settings).steps:
        has_failed = step.result and says_failure(step.result, settings.contract_for(step.call.name))
        if step.call.arguments is not None and not has_failed:
            yield KnownCall(step.call.name, step.call.arguments, step.receipt)
