"""The conversation behind an agent's sample, as a run saves it in `conversations.jsonl`."""

from collections.abc import Sequence
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.files import read_json_lines
from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor, credentials_in, redacted_value
from harness.checks.findings import Finding
from harness.checks.timeline import timeline_rows
from harness.checks.trace import Trace
from harness.scoring.records import Sample

CONVERSATIONS = "conversations.jsonl"
_TEXTS = ("text", "arguments", "error", "tool")


def conversation_of(trace: Trace, findings: Sequence[Finding], messages: Sequence[JsonObject]) -> list[JsonObject]:
    """A row's `findings` are the rule and the place of each, since they may be graded again. Times are left out."""
    rows = timeline_rows(trace, findings)
    for row in rows:
        row.pop("seconds", None)
        for part in (*row.get("runs", ()), row.get("receipt", {})):
            part.pop("seconds", None)
            part.pop("after", None)
        if "findings" in row:
            row["findings"] = [{"rule": findings[n].rule, "place": findings[n].place} for n in row["findings"]]
    _add_returned_answers(rows, messages)
    return rows


def _add_returned_answers(rows: list[JsonObject], messages: Sequence[JsonObject]) -> None:
    """Text that the agent gave its user, and that its model never said, goes before the user's next message."""
    said = {row.get("text") for row in rows if row["kind"] == "assistant"}
    end = len(rows)
    for message in reversed(messages):
        text = message["content"]
        if message["role"] == "user":
            asked = (n for n in reversed(range(end)) if rows[n]["kind"] == "user" and text in rows[n].get("text", ""))
            end = next(asked, end)
        elif text and text not in said:
            rows.insert(end, {"kind": "assistant", "place": "returned by the agent", "text": text})


def redacted_conversation(rows: list[JsonObject], redact: Redactor) -> list[JsonObject]:
    redact = redact.knowing(credentials_in([row.get("arguments") for row in rows]))
    return [_redacted(row, redact) for row in rows]


def _redacted(part: JsonObject, redact: Redactor) -> JsonObject:
    hidden = {key: redacted_value(value, redact) for key, value in part.items() if key in _TEXTS}
    if "receipt" in part:
        hidden["receipt"] = _redacted(part["receipt"], redact)
    if "runs" in part:
        hidden["runs"] = [_redacted(run, redact) for run in part["runs"]]
    return part | hidden


def conversation_row(sample: Sample) -> JsonObject:
    return {"id": sample.case, "variant": sample.variant, "trial": sample.trial, "conversation": sample.conversation}


def read_conversations(folder: Path, samples: Sequence[Sample]) -> None:
    """Give the samples of a saved run theirs."""
    if saved := saved_conversations(folder):
        for sample in samples:
            sample.conversation = saved.get((sample.case, sample.variant, sample.trial), sample.conversation)


def saved_conversations(folder: Path) -> dict[tuple[str, str, int | None], list[JsonObject]]:
    """By case, variant and trial."""
    if not (folder / CONVERSATIONS).is_file():
        return {}
    saved = {}
    for line, row in read_json_lines(folder / CONVERSATIONS):
        try:
            saved[row["id"], row["variant"], row["trial"]] = row["conversation"]
            if not all(isinstance(each["kind"], str) for each in row["conversation"]):
                raise TypeError
        except (KeyError, TypeError):
            raise UsageError(f"{folder / CONVERSATIONS}:{line}: not a conversation of a score run") from None
    return saved
