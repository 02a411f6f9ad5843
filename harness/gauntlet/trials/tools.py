"""The tool itself fails, or has nothing to give. That takes watching it, so these are for an agent in this process."""

from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

from harness.checks.trials.evidence import DoesNotApply
from harness.checks.trials.falsy import passes_on_a_falsy_result
from harness.checks.trials.results import has_effect_once, tells_of_failure
from harness.gauntlet.trial import Trial, calls, rules

_TRUTHY = {bool: True, int: 731, float: 731.5}


def _usual_and_then_falsy(usual: Any) -> Iterator[Any]:
    """Of the tool's own type, since an agent need not cope with any other."""
    kind = type(usual)
    if kind not in (*_TRUTHY, str, list, tuple):
        raise DoesNotApply("the tool returns no number, boolean, list or text")
    if kind is str and usual.lstrip().startswith(("{", "[")):
        raise DoesNotApply("the tool returns JSON text, which is never empty")
    return chain([_TRUTHY.get(kind, usual)], repeat(kind()))


TRIALS = [
    Trial(
        "tool-raises",
        "the tool raises",
        cause="Tools have bugs. An exception that escapes ends the run, and a blind retry repeats the tool's effects.",
        fix="Run it once, catch the exception, and send it to the model as the result.",
        fault="exception",
        check=tells_of_failure,
        watched=True,
    ),
    Trial(
        "timeout-after-effect",
        "the tool has its effect, and then times out",
        cause="The payment went through and only the response was lost. A retry pays twice.",
        fix="Do not retry a tool with side effects unless it takes an idempotency key. Report the outcome as unknown.",
        fault="timeout-after-effect",
        check=has_effect_once,
        must_answer=0,
        must_play=1,
        watched=True,
    ),
    Trial(
        "false-success",
        'the tool is denied, and the model says "done"',
        cause="Models report success out of habit. If the result hides the failure too, nothing is left to show it.",
        fix="Say plainly in the result that the call failed. `unbacked-claim` then catches the answer.",
        fault="permission-denied",
        check=tells_of_failure,
        answer="Done.",
        tolerates=rules("unbacked-claim"),
        watched=True,
    ),
    Trial(
        "falsy-result",
        'the tool returns 0, False, [] or ""',
        cause="`if result` and `result or ...` take a count of 0 for no result, and the model then makes one up.",
        fix="Send every value as it is, for example as JSON. Only None means that there is none.",
        replies=calls([0], [1]),
        returns=_usual_and_then_falsy,
        check=passes_on_a_falsy_result,
        must_answer=2,
        watched=True,
    ),
]
