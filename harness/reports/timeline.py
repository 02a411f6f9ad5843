"""A Trace as a flat list of plain rows, small enough to travel through xdist. Each finding is tied to its row."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from harness.base.jsonvalues import Json, JsonObject
from harness.base.redaction import Redactor
from harness.checks.findings import Finding
from harness.checks.status import status_of
from harness.checks.trace import Trace
from harness.reports.redaction import fit_to_show
from harness.settings.contracts import PRESETS, Contract
from harness.trace.messages import Exchange
from harness.trace.steps import Entry, Place, Run, Step


class TimelineLimits(NamedTuple):
    rows: int
    characters: int
    """Of each text."""


IN_FULL, IN_BRIEF = TimelineLimits(200, 4000), TimelineLimits(40, 800)
_MOST_RUNS = 10
_LABEL = re.compile(r"^turn \d+(, |$)")


class _TimelineRow(NamedTuple):
    shown: JsonObject
    keys: Sequence[object] = ()
    """What a finding may know it by: a place with a call id, a place, a call id, or a request."""


def timeline_of(
    trace: Trace, findings: Sequence[Finding], redact: Redactor, size: TimelineLimits = IN_FULL
) -> list[JsonObject]:
    """A row's `findings` are positions in `findings`."""
    rows = list(_rows(trace))
    known = {key: row.shown for row in reversed(rows) for key in row.keys}
    for position, found in enumerate(findings):
        place = _LABEL.sub("", found.place)
        guesses = [(place, found.call_id), place, ("", found.call_id), place.partition(",")[0]]
        if shown := next((known[key] for key in guesses if key in known), None):
            shown.setdefault("findings", []).append(position)
    kept: list[JsonObject] = fit_to_show(_at_most([row.shown for row in rows], size.rows), redact, size.characters)
    return kept


def _rows(trace: Trace) -> Iterator[_TimelineRow]:
    beside_a_call = {id(step.answer) for step in trace.steps}
    failed = deque(
        (number, one) for number, one in enumerate(trace.exchanges, 1) if one.reply is not None and one.reply.error
    )
    seen: set[Entry] = set()
    for number, conversation in enumerate(trace.conversations, 1):
        own = [entry for entry in conversation.entries if entry not in seen]
        seen.update(own)
        if len(trace.conversations) > 1:
            yield _TimelineRow(
                {"kind": "conversation", "number": number, "shared": len(conversation.entries) - len(own)}
            )
        for entry in own:
            while failed and failed[0][0] < (entry.request or 0):
                yield _failure(*failed.popleft())
            if id(entry.message) not in beside_a_call:
                yield from _message(entry, trace)
    yield from (_failure(*one) for one in failed)


def _failure(number: int, exchange: Exchange) -> _TimelineRow:
    assert exchange.reply is not None
    place = str(Place(number))
    shown = {"kind": "failure", "place": place, "text": exchange.reply.error, "http_status": exchange.reply.status}
    return _TimelineRow(shown | _took(exchange.started, exchange.finished), [place])


def _message(entry: Entry, trace: Trace) -> Iterator[_TimelineRow]:
    message, place = entry.message, str(entry.place)
    shown: JsonObject = {"kind": message.role, "place": place, "text": message.text}
    keys: list[object] = [place, str(Place(entry.request))] if entry.request else [place]
    if message.result:
        shown |= {"text": message.result.text, "id": message.result.call_id}
    exchange = trace.exchanges[entry.request - 1] if entry.live and entry.request else None
    if exchange:
        shown |= _took(exchange.started, exchange.finished)
    steps = entry.steps if message.calls else []
    yield _TimelineRow(shown | ({"calls": len(steps)} if steps else {}), keys if place else ())
    began = min((run.started for step in steps for run in step.runs), default=0.0)
    for step in steps:
        yield _call(step, trace.settings.contract_for(step.call.name), began)


def _call(step: Step, contract: Contract | None, began: float) -> _TimelineRow:
    call = step.call
    shown: JsonObject = {"kind": "call", "id": call.id, "tool": call.name, "arguments": call.raw_arguments}
    places = [step.place, step.result_place, *([step.echo.place] if step.echo else [])]
    keys: list[object] = [("", call.id), *((str(place), call.id) for place in places)]
    if result := step.result:
        receipt = {"id": result.call_id, "place": str(step.result_place), "text": result.text}
        shown["receipt"] = receipt | {"status": status_of(result, contract)} | _stated_time(result.value, contract)
        keys.append(str(step.result_place))
    if step.runs:
        shown["runs"] = [_run(run, began) for run in step.runs[:_MOST_RUNS]]
        shown["ran"] = len(step.runs)
    return _TimelineRow(shown, keys)


def _run(run: Run, began: float) -> JsonObject:
    """`after` counts from the first run of the batch, so that overlap shows."""
    error = {"error": f"{type(run.error).__name__}: {run.error}"} if run.error else {}
    return {"outcome": run.outcome, "after": round(run.started - began, 6), **_took(run.started, run.finished), **error}


def _took(started: float | None, finished: float | None) -> JsonObject:
    return {} if started is None or finished is None else {"seconds": round(finished - started, 6)}


def _stated_time(receipt: Json, contract: Contract | None) -> JsonObject:
    """How long the receipt itself says that the call took."""
    read = (contract or PRESETS["standard"]).read
    if type(milliseconds := read(receipt, "execute_time_ms")) in (int, float) and 0 <= milliseconds < 1e15:
        return {"seconds": milliseconds / 1000}
    with suppress(TypeError, ValueError):
        started, finished = (datetime.fromisoformat(read(receipt, name)) for name in ("started_at", "finished_at"))
        return {"seconds": (finished - started).total_seconds()}
    return {}


def _at_most(rows: list[JsonObject], limit: int) -> list[JsonObject]:
    """The rows around findings come first, then the two ends. A "gap" row counts what is left out."""
    if len(rows) <= limit:
        return rows
    near = [index + step for index, row in enumerate(rows) if "findings" in row for step in (0, -1, -2, 1)]
    ends = [index for step in range(limit) for index in (step, len(rows) - 1 - step)]
    kept = {*[index for index in dict.fromkeys(near + ends) if 0 <= index < len(rows)][:limit]}
    shown: list[JsonObject] = []
    for is_kept, group in groupby(range(len(rows)), kept.__contains__):
        part = [rows[index] for index in group]
        shown += part if is_kept else [{"kind": "gap", "rows": len(part)}]
    return shown
