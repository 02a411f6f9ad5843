"""Sort what went wrong by its plain cause, in the order in which to look."""

from collections.abc import Iterator, Sequence

from harness.base.jsonvalues import JsonObject
from harness.checks.findings import Cause
from harness.checks.registry import BUILT_IN
from harness.reports.cases import FAILING, problems_of, summary_line

NO_RULE = "(no rule)"
_NOT_RUN, _TOOL_TEST, _OTHER = "could not run", "tool test failed", "test failed"
_CAUSES = [_NOT_RUN, _TOOL_TEST, *Cause, _OTHER]
_STAGE_FROM: dict[str, str] = {
    _NOT_RUN: "The run itself",
    _TOOL_TEST: "The tool itself",
    Cause.PERMISSION: "Permissions",
    Cause.ERROR_SWALLOWED: "The receipt",
    Cause.HISTORY_DAMAGED: "The history and the log",
    Cause.TOOL_NOT_CALLED: "The model's choice",
    Cause.TOOL_DEFINITION: "The tool definitions",
    Cause.PROJECT_RULE: "The project's own rules",
    Cause.TEST_SETUP: "The test",
}
"""A stage lasts from its cause until the next stage's."""

_MODELS_SLIPS = ("expectation", "malformed-arguments", "invalid-arguments")


def triage(cases: Sequence[JsonObject]) -> list[JsonObject]:
    """One row for each cause and rule, with its counts and its first example."""
    rows: dict[tuple[str, str], JsonObject] = {}
    for one in cases:
        for found in _problems(one):
            cause, rule, is_error = found["cause"], found["rule"], found["severity"] == "error"
            blank = {"stage": _stage_of(cause, rule), "cause": cause, "rule": rule, "errors": 0, "warnings": 0}
            row = rows.setdefault((cause, rule), blank)
            if "case" not in row or (is_error and not row["errors"]):
                row |= {"case": one["id"], "message": found["message"].partition("\n")[0]}
            row["errors" if is_error else "warnings"] += 1
    return sorted(rows.values(), key=_rank)


def _rank(row: JsonObject) -> tuple[int, int, int, str]:
    return [*_STAGE_FROM.values()].index(row["stage"]), _CAUSES.index(row["cause"]), -row["errors"], row["rule"]


def _problems(one: JsonObject) -> Iterator[JsonObject]:
    """A failure that no rule explains, such as a plain assert, must not be missing from the triage."""
    findings = problems_of(one)
    yield from findings
    if one["status"] in FAILING and not any(found["severity"] == "error" for found in findings):
        cause = _NOT_RUN if one["status"] == "error" else _TOOL_TEST if one["group"] == "executor" else _OTHER
        yield {"cause": cause, "rule": NO_RULE, "severity": "error", "message": summary_line(one)}


def _stage_of(cause: str, rule: str) -> str:
    """Bad arguments are the tool's fault only if it took them."""
    if cause == Cause.BAD_ARGUMENTS and (rule in _MODELS_SLIPS or rule not in BUILT_IN):
        cause = Cause.MODEL_CHOICE
    return next(_STAGE_FROM[earlier] for earlier in _CAUSES[_CAUSES.index(cause) :: -1] if earlier in _STAGE_FROM)
