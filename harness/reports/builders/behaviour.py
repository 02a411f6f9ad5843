"""The headline and the cases of a report of `harness cassettes diff`. A case is a cassette."""

from collections.abc import Sequence
from itertools import chain

from harness.base.jsonvalues import JsonObject, value_text
from harness.base.redaction import Redactor
from harness.checks.trace import Trace
from harness.model.cassettes.behaviour.wording import headline, is_about_text, place_of, totals_lines, words_for
from harness.reports.cases import case
from harness.reports.timeline import timeline_of

_GROUPS = ("calls", "words", "removed", "added", "same", "unreadable")
"""In the order in which they are listed."""
_ONE_SIDED = {"added": "only in the new recording", "removed": "only in the old recording"}


def of_cassettes(data: JsonObject, redact: Redactor) -> JsonObject:
    conversations = {name: _conversations(traces, redact) for name, traces in data["recordings"]}
    cases = [_case(each, conversations.get(each["cassette"], [])) for each in data["cassettes"]]
    cases += [case(problem.partition(": ")[0], "unreadable", "error", message=problem) for problem in data["unread"]]
    words = headline(data["cassettes"]) + (f"; {len(data['unread']):,} not read" if data["unread"] else "")
    return {
        "headline": words[0].upper() + words[1:],
        "notes": totals_lines(data["cassettes"]),
        "cases": sorted(cases, key=lambda each: _GROUPS.index(each["group"])),
    }


def _conversations(traces: Sequence[Trace | None], redact: Redactor) -> list[list[JsonObject]]:
    return [timeline_of(trace, (), redact) for trace in traces if trace is not None]


def _case(comparison: JsonObject, conversations: list[list[JsonObject]]) -> JsonObject:
    """`conversations` are the old one and the new one, or the only one."""
    name, status = comparison["cassette"], comparison["status"]
    latest = conversations[-1] if conversations else None
    changes = sorted(comparison["changes"], key=is_about_text)
    if status in _ONE_SIDED:
        return case(name, status, "changed", message=_ONE_SIDED[status], timeline=latest)
    unread = [f"not compared: {problem}" for problem in comparison["unread"]]
    if unread and not changes:
        return case(name, "unreadable", "error", message="\n".join(unread))
    if not changes:
        return case(name, "same", "unchanged", timeline=latest)
    return case(
        name,
        "words" if all(map(is_about_text, changes)) else "calls",
        "changed",
        tools=[row.get("tool") for row in chain(changes, *conversations)],
        summary=words_for(changes[0]),
        message="\n".join([*(f"{place_of(change)}: {words_for(change)}" for change in changes), *unread]),
        changes=list(map(_change, changes)),
        sides=[
            {"label": label, "answers": [{"times": 1, "timeline": rows}]}
            for label, rows in zip(("Old recording", "New recording"), conversations, strict=False)
        ],
    )


def _change(change: JsonObject) -> JsonObject:
    """With both values whole, where the words have only a part of them."""
    sides: JsonObject = {side: value_text(change[side]) for side in ("old", "new") if side in change}
    tool = {"tool": change["tool"]} if change["tool"] else {}
    return {"kind": change["kind"], "place": place_of(change), "message": words_for(change), **tool, **sides}
