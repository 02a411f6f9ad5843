"""Sort what went wrong by its plain cause, in the order in which to look."""

from collections.abc import Iterator, Sequence

from harness.base.jsonvalues import JsonObject
from harness.checks.findings import Cause
from harness.checks.registry import BUILT_IN
from harness.reports.cases import finding_line, is_gate, is_unexplained_failure, problems_of, summary_line

NO_RULE = "(no rule)"

# The causes of failures that no rule explains.
_COULD_NOT_RUN = "could not run"
_TOOL_TEST_FAILED = "tool test failed"
_TEST_FAILED = "test failed"

# Closer causes than those that the findings name.
_NOT_CHECKED = "not readable by the harness"
_BLOCKED = "connection blocked"
_WRONG_RESULT = "wrong result returned"
_GAVE_UP = "agent stopped early"
_WRONG_STATE = "wrong end state"
_WRONG_ANSWER = "wrong final answer"
_GATE_MISSED = "gate missed"
_CAUSE_OF_RULE = {
    "blocked-connection": _BLOCKED,
    "unsupported-api": _NOT_CHECKED,
    "unread-style": _NOT_CHECKED,
    "wrong-result": _WRONG_RESULT,
    "script-unused": _GAVE_UP,
    "no-retry": _GAVE_UP,
}

_CAUSES_BY_STAGE: dict[str, list[str]] = {
    "The run itself": [_COULD_NOT_RUN, _BLOCKED, _NOT_CHECKED],
    "The tool itself": [_TOOL_TEST_FAILED, Cause.TOOL_BROKE, Cause.BAD_ARGUMENTS, Cause.TIMEOUT, Cause.REPEATED],
    "Permissions": [Cause.PERMISSION],
    "The receipt": [
        Cause.ERROR_SWALLOWED,
        Cause.STATUS_DIFFERS,
        Cause.RECEIPT_INCOMPLETE,
        Cause.RESULT_NOT_RETURNED,
        _WRONG_RESULT,
    ],
    "The history and the log": [Cause.HISTORY_DAMAGED, Cause.LOG],
    "The model's choice": [Cause.TOOL_NOT_CALLED, Cause.MODEL_CHOICE],
    "The outcome": [_GAVE_UP, _WRONG_STATE, _WRONG_ANSWER],
    "The gates": [_GATE_MISSED, Cause.BUDGET, Cause.NOT_MEASURED],
    "The tool definitions": [Cause.TOOL_DEFINITION],
    "The project's own rules": [Cause.PROJECT_RULE],
    "The test": [Cause.TEST_SETUP, _TEST_FAILED],
}
"""The headings of the triage, and the causes under each, in the order in which to look."""
_STAGE_OF = {cause: stage for stage, causes in _CAUSES_BY_STAGE.items() for cause in causes}

_RULES_ABOUT_THE_MODEL = ("expectation", "malformed-arguments", "invalid-arguments")


def triage(cases: Sequence[JsonObject]) -> list[JsonObject]:
    """One row for each cause and rule, with its counts and an example: its first error, or else its first warning."""
    rows: dict[tuple[str, str], JsonObject] = {}
    for case in cases:
        for found in problems_by_cause(case):
            cause, rule, is_error = found["cause"], found["rule"], found["severity"] == "error"
            blank = {"stage": _stage_of(cause, rule), "cause": cause, "rule": rule, "errors": 0, "warnings": 0}
            row = rows.setdefault((cause, rule), blank)
            is_first_error = is_error and not row["errors"]
            if "case" not in row or is_first_error:
                row |= {"case": case["id"], "message": finding_line(found)}
            row["errors" if is_error else "warnings"] += 1
    return sorted(rows.values(), key=_rank)


def _rank(row: JsonObject) -> tuple[int, int, int, str]:
    stage_position = list(_CAUSES_BY_STAGE).index(row["stage"])
    cause_position = list(_STAGE_OF).index(row["cause"])
    return stage_position, cause_position, -row["errors"], row["rule"]


def problems_by_cause(case: JsonObject) -> Iterator[JsonObject]:
    """A failure that no rule explains, such as a plain assert, must not be missing from the triage."""
    for found in problems_of(case):
        is_missed_gate = is_gate(case) and _STAGE_OF.get(found["cause"]) != _STAGE_OF[_GATE_MISSED]
        yield found | {"cause": _GATE_MISSED if is_missed_gate else cause_of(found)}
    if not is_unexplained_failure(case):
        return
    if case["status"] == "error":
        cause = _COULD_NOT_RUN
    elif case["group"] == "executor":
        cause = _TOOL_TEST_FAILED
    else:
        cause = _TEST_FAILED
    yield {"cause": cause, "rule": NO_RULE, "severity": "error", "message": summary_line(case)}


def cause_of(found: JsonObject) -> str:
    """An edited report may name a cause that this version does not have."""
    if found["rule"] == "expectation" and found["cause"] == Cause.STATUS_DIFFERS:
        return _WRONG_STATE
    if found["rule"] == "expectation" and "final answer" in found["message"] and found["cause"] == Cause.MODEL_CHOICE:
        return _WRONG_ANSWER
    cause = _CAUSE_OF_RULE.get(found["rule"], found["cause"])
    return str(cause if cause in _STAGE_OF else Cause.PROJECT_RULE)


def _stage_of(cause: str, rule: str) -> str:
    """Bad arguments are the tool's fault only if it accepted them. Otherwise they are the model's."""
    if cause == Cause.BAD_ARGUMENTS and (rule in _RULES_ABOUT_THE_MODEL or rule not in BUILT_IN):
        return _STAGE_OF[Cause.MODEL_CHOICE]
    return _STAGE_OF[cause]
