"""A sample's findings, and the answers of two runs to one case, which a report puts side by side."""

from collections.abc import Sequence

from harness.base.jsonvalues import JsonObject
from harness.base.redaction import Redactor
from harness.checks.expectations.calls import CAUSES
from harness.checks.findings import Cause
from harness.reports.timeline import saved_timeline


def findings_of(sample: JsonObject) -> list[JsonObject]:
    """Those of the rules, after the wrong answer if there is one."""
    findings = list(map(_with_known_cause, sample["findings"]))
    return [_wrong_answer(sample), *findings] if has_wrong_answer(sample) else findings


def has_wrong_answer(sample: JsonObject) -> bool:
    """Whether the sample failed for another reason than one of its findings."""
    reason = "expectation" if sample["reason"].startswith("unmet ") else sample["reason"]
    return bool(reason) and all(found["rule"] != reason for found in sample["findings"])


def side_of(label: str, samples: Sequence[JsonObject], redact: Redactor) -> JsonObject:
    """What one run answered to a case. Trials that gave the same answer count as one, and wrong answers come first."""
    answers: dict[tuple[str, ...], JsonObject] = {}
    for sample in sorted(samples, key=lambda sample: bool(sample["passed"])):
        key = (sample["calls"], sample["text"], sample["reason"], sample["message"])
        if key not in answers:
            answers[key] = _answer(sample, redact)
        answers[key]["times"] += 1
    return {"label": label, "answers": list(answers.values())}


def expected_of(samples: Sequence[JsonObject]) -> str:
    """The calls that the case expects. A task that failed for another expectation has that one in their place."""
    about_calls = (sample for sample in samples if sample["passed"] or has_wrong_answer(sample))
    return next((sample["expected"] for sample in about_calls if sample["expected"]), "")


def _answer(sample: JsonObject, redact: Redactor) -> JsonObject:
    details = {key: sample[key] for key in ("calls", "text", "reason", "message")}
    details["timeline"] = saved_timeline(sample["conversation"], (), redact)
    return {"passed": sample["passed"], "times": 0, **{key: value for key, value in details.items() if value}}


def _wrong_answer(sample: JsonObject) -> JsonObject:
    """As a finding, whose rule is the scorer's reason."""
    cause = CAUSES.get(sample["reason"], Cause.MODEL_CHOICE).value
    texts = {key: sample[key] for key in ("message", "expected", "actual")}
    return {"rule": sample["reason"], "severity": "error", "cause": cause, "place": sample.get("path", ""), **texts}


def _with_known_cause(found: JsonObject) -> JsonObject:
    """A report sorts by cause, and a saved finding may name one that this version does not have."""
    return found if found["cause"] in list(Cause) else found | {"cause": Cause.PROJECT_RULE.value}
