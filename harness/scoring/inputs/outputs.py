"""Saved outputs: one sample a row. A score run writes its own samples in the same form."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.tables import Table, read_table, table_of
from harness.base.text import show, some
from harness.checks.scores import scores_from
from harness.scoring.conversations import read_conversations
from harness.scoring.costs import COST_KEYS, read_cost
from harness.scoring.findings import read_findings
from harness.scoring.inputs.bfcl import as_output_row
from harness.scoring.inputs.cases import read_history
from harness.scoring.inputs.fields import id_of, optional, refuse_misspelt
from harness.scoring.records import DEFAULT_VARIANT, KeptGrade, Sample, SampleFailure
from harness.scoring.store import SAMPLES, samples_path
from harness.trace.messages import Call, call_from_object

_EXTRAS = {
    "text": str,
    "cut_off": str,
    "rejected_call": str,
    "crash": str,
    "inference_error": str,
    "input_tokens": int,
    "output_tokens": int,
    "latency": float,
}
_BASIC_KEYS = frozenset({"id", "tool_calls"})
_KEYS = _BASIC_KEYS | {"variant", "trial", "error"}
_KEYS_OF_A_RUN = _BASIC_KEYS | {"variant", "trial", "passed"}
Outputs = Path | str | Sequence[Path | str] | Sequence[JsonObject]


def load_outputs(outputs: Outputs) -> list[Sample]:
    """From files, folders of score runs, or rows."""
    samples: dict[tuple[str, str, int], Sample] = {}
    for table in _tables(outputs):
        repeated: dict[str, int] = {}
        read = table.read(sample_from)
        if Path(table.source).name == SAMPLES:
            read_conversations(Path(table.source).parent, read)
        for index, sample in enumerate(read):
            key = (sample.variant, sample.case, sample.trial)
            if key in samples:
                repeated.setdefault(sample.case, index)
            samples[key] = sample
        if repeated:
            place = table.place(min(repeated.values()))
            hint = 'give each output of one case its own "trial" or "variant"'
            raise UsageError(f"{place}: repeated output id: {some(list(repeated))}; {hint}")
    return list(samples.values())


def sample_from(row: JsonObject) -> Sample:
    if "custom_id" in row and "tool_calls" not in row:
        from harness.scoring.inputs.batches import sample_from_batch

        return sample_from_batch(row)
    if "result" in row and "tool_calls" not in row:
        row = as_output_row(row)
    if "tool_calls" not in row and not row.get("error"):
        refuse_misspelt(tuple(row), _KEYS)
        raise UsageError('"tool_calls" is missing; write [] where no call was made')
    sample = Sample(id_of(row), DEFAULT_VARIANT, 1, calls_from(optional(row, "tool_calls", list) or ()))
    if not row.keys() <= _BASIC_KEYS:
        _read_optional_keys(row, sample)
    return sample


def _read_optional_keys(row: JsonObject, sample: Sample) -> None:
    refuse_misspelt(tuple(row), _KEYS)
    sample.variant = optional(row, "variant", str) or DEFAULT_VARIANT
    if (trial := optional(row, "trial", int)) is not None:
        sample.trial = trial
    if error := row.get("error"):
        sample.error = error if isinstance(error, str) else show(error)
    for key, kind in _EXTRAS.items():
        if key in row:
            setattr(sample, key, optional(row, key, kind))
    if isinstance(reason := row.get("finish_reason"), str):
        _read_finish_reason(reason, sample)
    if not 0 <= (sample.latency or 0) < math.inf:
        raise UsageError(f'"latency" must be a number of seconds, not {sample.latency}')
    if not COST_KEYS.isdisjoint(row):
        read_cost(row, sample)
    # An empty list says that the rules have run only in a score run's own row. Elsewhere it may be the user's.
    if row.get("findings") or row.keys() >= _KEYS_OF_A_RUN:
        sample.findings = read_findings(row.get("findings"))
    if row.keys() >= _KEYS_OF_A_RUN and isinstance(row.get("reason"), str):
        sample.earlier_reason = row["reason"]
    if row.keys() >= _KEYS_OF_A_RUN and isinstance(texts := row.get("tool_descriptions"), dict):
        sample.tool_descriptions = {name: text for name, text in texts.items() if isinstance(text, str)}
    if row.keys() >= _KEYS_OF_A_RUN:
        sample.checked, sample.scores = optional(row, "checked", str), scores_from(row.get("checks"))
    if "kept_grade" in row:
        sample.kept = _kept_grade(row["kept_grade"])


def _read_finish_reason(reason: str, sample: Sample) -> None:
    from harness.scoring.endings import note_ending
    from harness.wire.endings import ending_named

    note_ending(sample, ending_named(reason), reason)


def _kept_grade(written: Json) -> KeptGrade:
    try:
        failure = written["failure"] and SampleFailure(*(str(written["failure"][key]) for key in SampleFailure._fields))
        return KeptGrade(str(written["answer_key"]), failure or None, bool(written["right_tools"]))
    except (KeyError, TypeError):
        raise UsageError('"kept_grade" is not as a score run writes it') from None


def calls_from(written: Sequence[Json]) -> list[Call]:
    return [_call_from(one) for one in written]


def _call_from(written: Json) -> Call:
    if not isinstance(written, dict) or not isinstance(written.get("name"), str):
        if isinstance(written, dict) and "function" in written:
            [call] = read_history([{"role": "assistant", "tool_calls": [written]}])[0].calls
            return call
        raise UsageError(f'a call is written {{"name": ..., "arguments": ...}}, not {show(written, 60)}')
    arguments = written.get("arguments", "")
    if isinstance(arguments, dict):
        try:
            return call_from_object(written["name"], arguments)
        except (RecursionError, ValueError):  # the second is for an object that holds itself
            raise UsageError(f"the arguments of {written['name']} are nested too deeply") from None
    if "arguments" not in written and (others := written.keys() - {"name", "id", "type"}):
        raise UsageError(f'the call to {written["name"]} has {min(others)!r} but no "arguments"')
    return Call("", written["name"], arguments if isinstance(arguments, str) else json.dumps(arguments))


def _tables(outputs: Outputs) -> list[Table]:
    given = [outputs] if isinstance(outputs, str | Path) else list(outputs)
    paths = [Path(one) for one in given if isinstance(one, str | Path)]
    if not paths or len(paths) < len(given):
        return [table_of(given, "outputs")]
    filled = [path for path in paths if not path.is_file() or path.stat().st_size]  # a batch may have no errors
    return [read_table(samples_path(path) if path.is_dir() else path) for path in filled or paths]
