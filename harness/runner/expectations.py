"""The `expect` mapping of a scenario, a turn or a case."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import methodcaller
from typing import Any

from harness.base.errors import JUDGE
from harness.base.jsonvalues import Json, JsonObject
from harness.checks.expectations.answers import answer_holds, only_the_models_answer_holds
from harness.checks.expectations.state import require_state
from harness.checks.findings import CheckFailed, require
from harness.checks.matching import expected_call_from, expected_value_from
from harness.checks.matching.values import fits
from harness.checks.observing import is_noting
from harness.checks.scores import CheckScore
from harness.checks.trace import Trace
from harness.model.judge import ask_judge
from harness.model.model import Model, playback_of
from harness.model.own_requests import AssistingModel
from harness.runner.end_state import read_state, read_whole_state
from harness.runner.own_checks import run_check
from harness.runner.scenario import Expectations, KeyedCheck, TaskResult
from harness.runner.user_code import UserCode

StateAfterCalls = Callable[[JsonObject], Any]

# The keys of `expect` whose value goes to the Trace's method of that name: as it is, or as keywords.
_WITH_A_VALUE = ("at_most", "at_once", "error_told", "no_retry_after_permanent_error")
_WITH_KEYWORDS = ("retries", "stops_after")


def expectations_from(written: JsonObject, code: UserCode, model: Model, after_calls: StateAfterCalls) -> Expectations:
    checks = _checks_of_the_trace(written)
    if state := written.get("state"):
        expected = after_calls(state) if "after" in state else expected_value_from(state["equals"], "expect")
        checks.append(("state", partial(_expect_state, expected, state.get("read"), code)))
    checks += _own_checks(written, code)
    checks += [("judge", partial(_expect_judged, judge, model)) for judge in _as_list(written.get("judge", []))]
    unchanged = partial(read_whole_state, written["unchanged"], code) if "unchanged" in written else None
    return Expectations(checks, unchanged)


def result_checks(written: JsonObject, code: UserCode) -> list[KeyedCheck]:
    """Those that need neither a state nor a model."""
    return [*_checks_of_the_trace(written), *_own_checks(written, code)]


def _checks_of_the_trace(written: JsonObject) -> list[KeyedCheck]:
    checks: list[KeyedCheck] = []
    for key, check in trace_checks(written):
        if key == "answer":
            checks.append((key, partial(_expect_answer, _answer_parts(written))))
        else:
            checks.append((key, partial(_on_the_trace, check)))
    return checks


def _own_checks(written: JsonObject, code: UserCode) -> list[KeyedCheck]:
    return [("checks", partial(run_check, check, code)) for check in written.get("checks", ())]


def trace_checks(written: JsonObject) -> Iterator[tuple[str, Callable[[Trace], object]]]:
    """Those that need nothing but the Trace, each with its key."""
    if "calls" in written:
        calls = [expected_call_from(call, "expect") for call in written["calls"]]
        options = {key: written[key] for key in ("ordered", "at_least") if key in written}
        yield "calls", methodcaller("expect", *calls, **options)
    if "answer" in written:
        yield "answer", methodcaller("expect_answer", *_answer_parts(written))
    if "never" in written:
        yield "never", methodcaller("expect_never", *written["never"])
    if "grounded" in written:
        yield "grounded", Trace.expect_grounded
    for options in written.get("from_receipt", ()):
        yield "from_receipt", methodcaller("expect_from_receipt", **options)
    for key in sorted(written.keys() & _WITH_A_VALUE):
        yield key, methodcaller(f"expect_{key}", written[key])
    for key in sorted(written.keys() & _WITH_KEYWORDS):
        yield key, methodcaller(f"expect_{key}", **written[key])


def _on_the_trace(check: Callable[[Trace], object], result: TaskResult) -> None:
    check(result.trace)


def _answer_parts(written: JsonObject) -> list[Any]:
    return _as_list(expected_value_from(written["answer"], "expect"))


def _expect_answer(parts: list[Any], result: TaskResult) -> None:
    """Text that the agent returns may be its answer or a mere status, so the model's answer may do as well."""
    if result.answer and not any(answer_holds(result.answer, parts)):
        return
    result.trace.expect_answer(*parts)
    if result.answer != (result.trace.answer or ""):
        raise CheckFailed([only_the_models_answer_holds(result.answer)])  # a warning, which fails nothing


def _expect_state(expected: Json, reader: str | None, code: UserCode, _result: TaskResult) -> None:
    """Both are plain data already, so a large state that fits need not be converted again."""
    actual = read_state(reader, code)
    if is_noting() or not fits(expected, actual):
        require_state(expected, actual)


def _expect_judged(written: Json, model: Model, result: TaskResult) -> None:
    options: JsonObject = {"criterion": written} if isinstance(written, str) else dict(written)
    criterion, name = options.pop("criterion"), options.pop("name", None)
    opinion = ask_judge(playback_of(model), AssistingModel(JUDGE, **options), criterion, result.trace, result.answers)
    score = CheckScore(opinion.passed, None, opinion.reason, opinion_of=opinion.model)
    result.note_score(name or opinion.criterion, score)
    require(opinion.findings())


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
