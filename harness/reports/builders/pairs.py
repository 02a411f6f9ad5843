"""The cases of a report of `compare`. Each is a case that both runs have scored."""

from collections.abc import Sequence

from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.reports.builders.answers import expected_of, findings_of, side_of
from harness.reports.cases import case, tools_in

_Samples = Sequence[JsonObject]


def pair_case(pair: JsonObject, base: _Samples, new: _Samples, redact: Redactor) -> JsonObject:
    samples = [*new, *base]
    return case(
        pair["case"],
        "comparison",
        "unchanged" if pair["change"] == "same" else pair["change"],
        _findings(pair["change"], base, new),
        tools=tools_in(*(sample[key] for sample in samples for key in ("expected", "calls"))),
        summary=_summary(base, new),
        prompt=next((sample["prompt"] for sample in samples if sample["prompt"]), ""),
        expected=expected_of(samples),
        sides=[side_of("Base run", base, redact), side_of("New run", new, redact)],
    )


def _summary(base: _Samples, new: _Samples) -> str:
    before, now = (sum(sample["passed"] for sample in side) for side in (base, new))
    if len(base) > 1 or len(new) > 1:
        return f"passed {before:,} of {len(base):,} trials in the base run, and {now:,} of {len(new):,} now"
    if before != now:
        return "passed in the base run, and fails now" if before else "failed in the base run, and passes now"
    if now:
        return "passes in both runs" + ("" if base[0]["calls"] == new[0]["calls"] else ", with different calls")
    is_alike = all(base[0][key] == new[0][key] for key in ("calls", "message"))
    return f"fails in both runs, in {'the same way' if is_alike else 'different ways'}"


def _findings(change: str, base: _Samples, new: _Samples) -> list[JsonObject]:
    """The failure of a case that is no worse than before is shown, but does not count as a problem."""
    if change == "mended":
        return [_not_counted(found, "in the base run") for found in findings_of(_most_telling(base))]
    sample = _most_telling(new)
    if change == "broken" or sample["passed"]:
        return findings_of(sample)
    earlier = [_gist(found) for one in base if one["calls"] == sample["calls"] for found in findings_of(one)]
    return [
        _not_counted(found, "as in the base run" if _gist(found) in earlier else "in the new run")
        for found in findings_of(sample)
    ]


def _most_telling(samples: _Samples) -> JsonObject:
    """The first that failed, or else the first with a warning."""
    return min(samples, key=lambda sample: (sample["passed"], sample["passed"] and not sample["findings"]))


def _gist(found: JsonObject) -> list[str | None]:
    return [found.get(key) for key in ("rule", "message", "expected", "actual")]


def _not_counted(found: JsonObject, note: str) -> JsonObject:
    return found | {"was_expected": True, "place": f"{found['place']}, {note}" if found["place"] else note}
