"""The comparisons of many cassettes as a short summary. What the model does comes before what it says."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from harness.base.jsonvalues import MISSING, Difference, Json, JsonObject
from harness.base.text import clip, count, printable, show, some
from harness.base.word_diff import word_diff
from harness.model.cassettes.behaviour.pairing import overlap
from harness.model.cassettes.behaviour.reading import words_of
from harness.model.cassettes.mismatches.value_changes import excerpts

_LONGEST_VALUE = 120
_LONGEST_TEXT = 400
_LONGEST_ARGUMENT = 80
_LONGEST_CALL = 600
_ALIKE = 0.4
_TEXT_KINDS = ("answer", "remark")


def summary_lines(comparisons: Sequence[JsonObject], limit: int | None = 20) -> list[str]:
    """`limit` is the most changes to list."""
    found = [(each["cassette"], change) for each in comparisons for change in each["changes"]]
    found.sort(key=lambda each: is_about_text(each[1]))
    lines = []
    for (name, is_text), group in groupby(found[:limit], key=lambda each: (each[0], is_about_text(each[1]))):
        lines.append(f"{name}, in what the model says" if is_text else name)
        lines += [f"  {place_of(change)}: {words_for(change)}" for _, change in group]
    if limit is not None and len(found) > limit:
        lines.append(f"and {count(len(found) - limit, 'more change')}; `harness cassettes diff` lists them all")
    for status, words in (("added", "only in the new recording"), ("removed", "only in the old recording")):
        if names := [each["cassette"] for each in comparisons if each["status"] == status]:
            lines.append(f"{words}: {some(names, len(names) if limit is None else 3)}")
    lines += [f"not compared: {each['cassette']}: {problem}" for each in comparisons for problem in each["unread"]]
    return [printable(line) for line in [*lines, headline(comparisons), *totals_lines(comparisons)]]


def is_about_text(change: JsonObject) -> bool:
    return change["kind"] in _TEXT_KINDS


def headline(comparisons: Sequence[JsonObject]) -> str:
    statuses = Counter(each["status"] for each in comparisons)
    compared = count(statuses["changed"] + statuses["same"], "cassette")
    parts = [f"{statuses[status]:,} {status}" for status in ("added", "removed") if statuses[status]]
    if statuses["changed"]:
        in_words = sum(all(map(is_about_text, each["changes"])) for each in comparisons if each["changes"])
        only_words = f" ({in_words:,} only in what it says)" if in_words else ""
        parts.insert(0, f"the model behaves differently in {statuses['changed']:,} of {compared}{only_words}")
    else:
        parts.insert(0, f"the model behaves the same in {compared}" if statuses["same"] else "no cassette to compare")
    return "; ".join(parts)


def totals_lines(comparisons: Sequence[JsonObject]) -> list[str]:
    """Over the cassettes that both sides have."""
    both = [each for each in comparisons if each["old"] and each["new"]]
    lines = []
    old, new = (sorted({model for each in both for model in each[side]["models"]}) for side in ("old", "new"))
    if old != new:
        lines.append(f"model: {some(old) or 'none'} -> {some(new) or 'none'}")
    tokens = []
    for direction in ("input", "output"):
        counts = [(each["old"][f"{direction}_tokens"], each["new"][f"{direction}_tokens"]) for each in both]
        known = [pair for pair in counts if None not in pair]
        before, after = sum(pair[0] for pair in known), sum(pair[1] for pair in known)
        if before != after:
            tokens.append(f"{direction} {before:,} -> {after:,}" + (f" ({after / before - 1:+.1%})" if before else ""))
    return [*lines, f"tokens: {', '.join(tokens)}"] if tokens else lines


def place_of(change: JsonObject) -> str:
    conversation = f"conversation {change['conversation']}, " if change["conversation"] else ""
    return f"{conversation}turn {change['turn']}"


def words_for(change: JsonObject) -> str:
    kind, tool = change["kind"], change["tool"]
    old, new = change.get("old", MISSING), change.get("new", MISSING)
    if kind == "call-added":
        return f"call added: {_call(tool, new)}"
    if kind == "call-dropped":
        return f"call dropped: {_call(tool, old)}"
    if kind == "call-moved":
        return f"call moved here from turn {change['old_turn']}: {_call(tool, change['arguments'])}"
    if kind == "call-reordered":
        side = "before" if "before" in change else "after"
        other = _call(tool, change["other_arguments"]) if change[side] == tool else change[side]
        return f"call reordered: {_call(tool, change['arguments'])} now comes {side} {other}"
    if kind == "call-regrouped":
        now = f"is now parallel to {change['with']}" if "with" in change else f"now waits for {change['after']}"
        return f"call regrouped: {_call(tool, change['arguments'])} {now}"
    subject = {"arguments": tool, "remark": "text beside calls"}.get(kind, kind)
    if "path" not in change:
        return f"{subject} added: {show(new)}" if old is MISSING else f"{subject} dropped: {show(old)}"
    return f"{' '.join(filter(None, [subject, change['path']]))}: {_from_to(old, new)}"


def _call(tool: str, arguments: Json) -> str:
    """Where it is long, each argument is cut by itself, so that a note does not hide the amount after it."""
    if isinstance(arguments, dict) and show(arguments).endswith("..."):
        parts = [f"{show(name)}: {show(value, _LONGEST_ARGUMENT)}" for name, value in arguments.items()]
        return f"{tool}({{{clip(', '.join(parts), _LONGEST_CALL)}}})"
    return f"{tool}({'' if arguments == {} else show(arguments)})"


def _from_to(old: Json, new: Json) -> str:
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > _LONGEST_VALUE - 2:
        return _changed_words(old, new)
    return " -> ".join(repr(value) if value is MISSING else show(value, _LONGEST_VALUE) for value in (old, new))


def _changed_words(old: str, new: str) -> str:
    """Two texts that have little in common are easier to read side by side, from where they part."""
    if overlap(words_of(old), words_of(new)) < _ALIKE:
        return " -> ".join(excerpts(Difference((), old, new), _LONGEST_TEXT // 2))
    return word_diff(old, new)
