"""A score run on disk: `summary.json`, `results.csv` for people, and `samples.jsonl`, which is what is read back."""

import csv
import io
import json
import re
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.files import MAX_FILE_BYTES, atomic_write, read_json, read_json_lines, read_text
from harness.base.jsonvalues import JsonObject
from harness.base.text import printable
from harness.checks.scores import scores_as_json
from harness.scoring.conversations import CONVERSATIONS, conversation_row
from harness.scoring.costs import USAGE_KEY
from harness.scoring.records import GradedSample, Sample
from harness.trace.messages import Call, arguments_as_given

FORMAT_VERSION = 1
SUMMARY, RESULTS, SAMPLES = "summary.json", "results.csv", "samples.jsonl"
COLUMNS = ("case", "variant", "trial", "passed", "reason", "path", "message", "expected", "actual", "tags", "prompt")
_MEASURES = ("input_tokens", "output_tokens", "cost")
"""The further columns, empty where unknown. The latency is not one, since a replay must write the same file."""
_OPTIONAL_KEYS = (
    *("text", "error", "cut_off", "rejected_call", "crash", "inference_error"),
    *("input_tokens", "output_tokens", "latency", "cost", "checked"),
)
_measures_of = attrgetter(*_MEASURES)
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def save_run(folder: Path, summary: JsonObject, results: Sequence[GradedSample], unanswered: Sequence[Sample]) -> None:
    """All three files are written in full before any replaces an older one."""
    with (
        atomic_write(folder / SUMMARY) as summary_file,
        atomic_write(folder / RESULTS) as results_file,
        atomic_write(folder / SAMPLES) as samples_file,
    ):
        summary_file.write(json.dumps({"version": FORMAT_VERSION, **summary}, ensure_ascii=False, indent=1) + "\n")
        summary_file.flush()
        table = csv.writer(results_file)
        table.writerow([*COLUMNS, *_MEASURES])
        table.writerows(map(_cells, results))
        results_file.flush()
        for row in chain(map(_graded_row, results), map(sample_row, unanswered)):
            samples_file.write(_encode(row) + "\n")
        _save_conversations(folder / CONVERSATIONS, [*(result.sample for result in results), *unanswered])


def _save_conversations(path: Path, samples: Sequence[Sample]) -> None:
    if not any(sample.conversation for sample in samples):
        path.unlink(missing_ok=True)
        return
    with atomic_write(path) as file:
        for sample in samples:
            if sample.conversation:
                file.write(_encode(conversation_row(sample)) + "\n")


def samples_path(folder: Path) -> Path:
    """Checks that the folder is a score run that this version can read."""
    if not (folder / SUMMARY).is_file():
        raise UsageError(f"{folder}: not a score run (no {SUMMARY}); give the folder that `harness score --out` wrote")
    summary = read_json(folder / SUMMARY)
    version = summary.get("version") if isinstance(summary, dict) else None
    if version != FORMAT_VERSION:
        raise UsageError(f"{folder / SUMMARY}: has format version {version}, and this harness reads {FORMAT_VERSION}")
    return folder / SAMPLES


def scored_rows(folder: Path) -> list[JsonObject]:
    """The samples of a saved run, less those that were not scored."""
    path = samples_path(folder)
    rows = list(read_json_lines(path))
    if not rows:
        raise UsageError(f"{path}: holds no rows")
    scored = []
    for line, row in rows:
        if not (isinstance(row, dict) and isinstance(row.get("id"), str) and isinstance(row.get("variant"), str)):
            raise UsageError(f"{path}:{line}: not a sample of a score run")
        was_counted_apart = row.get("error") or (row.get("cut_off") and "passed" not in row)
        if not was_counted_apart:
            if not isinstance(row.get("passed"), bool):
                raise UsageError(f'{path}:{line}: "passed" must be true or false')
            scored.append(row | {"case": row["id"]})
    return scored


def saved_prompts(folder: Path) -> dict[str, str]:
    """By case. Only the table has those of the samples that passed, and its owner may have edited or deleted it."""
    csv.field_size_limit(MAX_FILE_BYTES)
    try:
        rows = csv.DictReader(io.StringIO(read_text(folder / RESULTS)), restval="")
        return {_from_cell(row["case"]): _from_cell(row["prompt"]) for row in rows}
    except (UsageError, KeyError, csv.Error):
        return {}


def saved_calls(row: JsonObject) -> list[Call]:
    """Those of a row that `sample_row` made."""
    written = row.get("tool_calls")
    calls = []
    for call in written if isinstance(written, list) else ():
        if isinstance(call, dict):
            arguments = call.get("arguments", {})
            text = arguments if isinstance(arguments, str) else _encode(arguments)
            calls.append(Call("", str(call.get("name")), text))
    return calls


def sample_row(sample: Sample) -> JsonObject:
    calls = [{"name": call.name, "arguments": arguments_as_given(call)} for call in sample.calls]
    row = {"id": sample.case, "variant": sample.variant, "trial": sample.trial, "tool_calls": calls}
    for key in _OPTIONAL_KEYS:
        if (value := getattr(sample, key)) is not None:
            row[key] = value
    if sample.usage:
        row[USAGE_KEY] = [usage._asdict() for usage in sample.usage]
    if sample.scores:
        row["checks"] = scores_as_json(sample.scores)
    if kept := sample.kept:
        row["kept_grade"] = kept._asdict() | {"failure": kept.failure and kept.failure._asdict()}
    return row


def _graded_row(result: GradedSample) -> JsonObject:
    row = sample_row(result.sample)
    row["passed"] = result.passed
    if failure := result.failure:
        row.update(reason=failure.reason, message=failure.message, expected=failure.expected, actual=failure.actual)
        row["prompt"] = result.case.prompt
    elif result.answer_key:
        row["expected"] = result.answer_key
    if result.sample.tool_descriptions:
        row["tool_descriptions"] = result.sample.tool_descriptions
    if result.sample.findings is not None:
        row["findings"] = [found.to_json() for found in result.sample.findings]
    return row


def _cells(result: GradedSample) -> list[str | float | None]:
    case, sample, failure = result.case, result.sample, result.failure
    if failure:
        texts = (failure.reason, failure.path, failure.message, failure.expected, failure.actual)
        outcome = ["false", *map(_as_text, texts)]
    else:
        outcome = ["true", "", "", "", "", ""]
    tags = _as_text(", ".join(case.tags))
    names = (_as_text(case.id), _as_text(sample.variant), sample.trial)
    return [*names, *outcome, tags, _as_text(case.prompt), *_measures_of(sample)]


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    if not cell.isprintable():
        cell = printable(cell)
    return "'" + cell if _FORMULA.match(cell) else cell


def _from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
