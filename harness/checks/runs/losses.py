"""A result that has lost what the tool returned: all of it, or its end."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, Json, leaves_of
from harness.base.snapshots import Opaque
from harness.checks.findings import Severity
from harness.checks.runs.quotes import Content, content_of_run, content_told, is_stock_word, value_of
from harness.checks.runs.tokens import decoded, phrase, tokens_of
from harness.trace.steps import Run, Step

_PAYLOAD_KEYS = {"data", "result", "results", "output", "content", "text", "value", "payload", "response", "body"}
_PLACEHOLDER = re.compile(
    r"\W*(?:null|none|nil|undefined|empty|n/a"
    r"|(?:no|empty) (?:result|output|data|content|response|value)(?: returned)?)?\W*",
    re.IGNORECASE,
)
_ADDRESS_ONLY = re.compile(
    r"\s*(?:<[\w.<>]+ object at 0x[0-9a-f]+>|<Future at 0x[\w =]+>|\[object (?:Object|Promise)\])\s*", re.IGNORECASE
)
_NOTE_OF_A_CUT = re.compile(
    r"\.\.\.|…|trunc|\bcut\b|clip|trim|omit|more|partial|preview|excerpt|snip|first \d|total|remain|next|offset"
    r"|too (?:long|large|big)|截断|省略|更多",
    re.IGNORECASE,
)
_CLOSING = re.compile(r"(?:</[\w:-]+>|[\s\"'`)\]}])*")
_SAY_SO = "where a result is cut, say so in it"
_SHORTEST_CUT, _SHORTEST_CUT_BETWEEN_WORDS = 8, 40


class Loss(NamedTuple):
    how: str
    """Completes "but the model ..."."""
    severity: Severity
    hint: str = "send the value whatever it is: 0, False and an empty list are answers too"


def loss_in(step: Step, run: Run, *, only_reads: bool) -> Loss | None:
    """A tool that changes something may be answered with a bare "ok". One that `only_reads` may not."""
    loss = _loss_in(step, run, only_reads)
    if loss and run._other_form is not MISSING:
        other = _loss_in(step, replace(run, returned=run._other_form), only_reads)
        return other if other is None or other.severity == "warning" else loss
    return loss


def _loss_in(step: Step, run: Run, only_reads: bool) -> Loss | None:
    value, told = value_of(run), decoded(step.receipt)
    if value is None or value == "" or not step.result or step.result.attachments:
        return None
    if isinstance(told, str) and told != value and _ADDRESS_ONLY.fullmatch(told):
        return Loss("was told only the name of its type", "error")
    if isinstance(value, Opaque):
        return None
    if value in ([], {}):
        return Loss("was told nothing", "warning") if not step.result.text.strip() else None
    own, said = content_of_run(run), content_told(step)
    if said.quotes(own) and not is_empty(told):
        return None
    return (
        _emptied(value, told, own, said, step, only_reads)
        or _emptied_field(value, told)
        or _only_keys(value, said)
        or _cut(value, told)
        or _cut_of_list(value, told)
        or _unrelated(own, said)
    )


def is_empty(told: Json) -> bool:
    """Whether it is blank, a placeholder such as "None", or an envelope with nothing in the place for the value."""
    if isinstance(told, dict):
        payloads = [value for key, value in told.items() if key in _PAYLOAD_KEYS]
        return not told or (bool(payloads) and all(map(is_empty, payloads)))
    if isinstance(told, list):
        return all(map(is_empty, told))
    return told is None or (isinstance(told, str) and bool(_PLACEHOLDER.fullmatch(told)))


def _emptied(value: Json, told: Json, own: Content, said: Content, step: Step, only_reads: bool) -> Loss | None:
    if is_empty(value) and value not in (0, False):
        return None
    asked = set(tokens_of(step.call.arguments))
    substance = {token for _, leaf in leaves_of(value) for token in tokens_of(leaf)} - asked
    is_scalar = not isinstance(value, dict | list | str)
    is_envelope = isinstance(told, dict) and bool(told)
    if is_empty(told) and not is_envelope:
        return Loss("was told nothing", "error")
    if value is not False and all(map(is_stock_word, substance)):
        return None
    if is_empty(told) and (is_scalar or not any(said.holds(fact) for fact in own.facts if fact.is_distinctive)):
        return Loss("was told nothing of it", "error")
    is_bare = all(map(is_stock_word, said.tokens - asked)) and not said.tokens & substance
    if only_reads and is_bare and not isinstance(value, bool) and not said.tokens & {"true", "false"} - _flags(told):
        return Loss("was told nothing of it", "error")
    return None


def _flags(told: Json) -> set[str]:
    """A `true` that only says that the call worked, unlike one that sums up its value."""
    return {"true"} if any(key in ("ok", "success") and leaf is True for key, leaf in leaves_of(told)) else set()


def _emptied_field(value: Json, told: Json) -> Loss | None:
    """As `value or ""` does to 0 and False."""
    returned, said = _values_by_key(value), _values_by_key(told)
    for key, leaves in returned.items():
        if key and all(leaf == 0 for leaf in leaves) and key in said and all(leaf in ("", None) for leaf in said[key]):
            return Loss(f"was told that {key} is empty", "error")
    return None


def _values_by_key(value: Json) -> dict[str, list[Json]]:
    found = defaultdict(list)
    for key, leaf in leaves_of(value):
        found[key].append(leaf)
    return found


def _only_keys(value: Json, said: Content) -> Loss | None:
    """As joining a dict does. Its keys may also be the data, such as the names in a table."""
    if isinstance(value, dict) and len(value) > 1 and said.text == phrase(tokens_of(list(value))):
        is_a_record = not any(isinstance(item, dict | list) for item in value.values())
        return Loss("was told only its keys", "error" if is_a_record else "warning", "send the values too")
    return None


def _cut_of_list(value: Json, told: Json) -> Loss | None:
    """The first few may be the best few, so this is only doubt."""
    if isinstance(value, list) and isinstance(told, list) and told == value[: len(told)] != value:
        return Loss(f"got only the first {len(told)} of {len(value)} items, with no note of that", "warning", _SAY_SO)
    return None


def _cut(value: Json, told: Json) -> Loss | None:
    texts = [leaf for _, leaf in leaves_of(value) if isinstance(leaf, str)]
    longest = max(texts, key=len, default="")
    is_mostly_text = len(longest) >= 0.8 * sum(len(str(leaf)) for _, leaf in leaves_of(value))
    pieces = [leaf for _, leaf in leaves_of(told) if isinstance(leaf, str)]
    for piece in pieces:
        beside = " ".join(f"{key} {leaf}" for key, leaf in leaves_of(told) if leaf is not piece and leaf)
        if isinstance(value, dict | list) and _unclosed(piece) > max(0, _unclosed("".join(texts))):
            notes = _notes_in(f"{beside} {piece}") - _notes_in(str(value))
            has_a_note = notes or piece.rstrip().endswith(("...", "…"))
            if not has_a_note and set(tokens_of(piece)) & set(tokens_of(value)):
                return Loss("got it cut off, with no note of that", "error", _SAY_SO)
        if is_mostly_text and (severity := _cut_of_text(longest, piece, beside)):
            return Loss("got only its beginning, with no note of that", severity, _SAY_SO)
        if len(pieces) > 20:
            break
    return None


def _cut_of_text(whole: str, piece: str, beside: str) -> Severity | None:
    """To keep the first lines or sentences may be a summary. To stop inside one is not."""
    whole = whole.strip()
    start = piece.find(whole[:_SHORTEST_CUT])
    if start < 0:
        return None
    kept = os.path.commonprefix([whole, piece[start:]])  # noqa: RUF071  these are texts, not paths
    after = piece[start + len(kept) :]
    if kept == whole or not _CLOSING.fullmatch(after) or _notes_in(f"{beside} {piece[:start]}"):
        return None
    around = whole[len(kept.rstrip(" ")) - 1 :][:2]
    if around.isalnum():
        return "error"
    is_inside_a_sentence = not re.search(r"[\n.!?;,:。；，]", around)
    return "error" if is_inside_a_sentence and len(kept) >= _SHORTEST_CUT_BETWEEN_WORDS else "warning"


def _unclosed(text: str) -> int:
    return sum(map(text.count, "{[")) - sum(map(text.count, "}]"))


def _notes_in(text: str) -> set[str]:
    return {note.lower() for note in _NOTE_OF_A_CUT.findall(text)}


def _unrelated(own: Content, said: Content) -> Loss | None:
    """It may be a summary in other words, so this is only doubt."""
    hint = "check that the result is built from what the tool returned"
    is_rich = sum(fact.is_distinctive for fact in own.facts) > 1
    if is_rich and not own.tokens & said.tokens:
        return Loss("was told nothing that resembles it", "warning", hint)
    return None
