"""Calls that are wrong. Most are followed by the same call made well, which shows what a run of the tool looks like."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace

from harness.base.jsonvalues import JsonObject
from harness.checks.trials.evidence import DoesNotApply
from harness.checks.trials.results import never_sees_the_string, refuses, runs_or_refuses
from harness.gauntlet.arguments import violation_in
from harness.gauntlet.trial import Batch, OfferedTool, Replies, Trial, calls, rules
from harness.wire import carries_any_arguments

_ANSWER_WITH_AN_ERROR = "Catch the failure, and send it to the model as the call's result, so that it can try again."
_PARSE_STRICTLY = "Parse strictly, check that the value is an object, and else answer with an error. Never repair."


def _as_text(offered: OfferedTool) -> list[Batch]:
    if not carries_any_arguments(offered.request):
        raise DoesNotApply("unless it streams, this format carries arguments only as an object")
    return [[offered.call(0)], [offered.call(0)]]


def _empty(offered: OfferedTool) -> list[Batch]:
    batches = _as_text(offered)
    return batches if violation_in({}, offered.tool) else [[offered.call_with({})]] * 2


def _invalid(changes: Callable[[JsonObject], Iterable[JsonObject]], otherwise: str) -> Replies:
    """The first of the changes that breaks the schema."""

    def replies(offered: OfferedTool) -> list[Batch]:
        for changed in changes(offered.valid.different[0]):
            if violation_in(changed, offered.tool):
                return [[offered.call_with(changed)], [offered.call(0)]]
        raise DoesNotApply(otherwise)

    return replies


def _one_left_out(valid: JsonObject) -> Iterable[JsonObject]:
    return ({key: value for key, value in valid.items() if key != left_out} for left_out in valid)


def _one_wrapped(valid: JsonObject) -> Iterable[JsonObject]:
    return (valid | {key: {"value": value}} for key, value in valid.items())


def _extra(offered: OfferedTool) -> list[Batch]:
    return [[offered.call_with(offered.valid.different[0] | {"no_such_argument": "test"})]]


def _with_array(offered: OfferedTool) -> list[Batch]:
    if not (valid := offered.valid.with_array):
        raise DoesNotApply("the tool's arguments hold no array")
    encoded = {key: json.dumps(value) if isinstance(value, list) else value for key, value in valid.items()}
    if not violation_in(encoded, offered.tool):
        raise DoesNotApply("the tool takes a string as well as an array")
    return [[offered.call_with(valid)]] * 3


def _bad_among_good(offered: OfferedTool) -> list[Batch]:
    bad = replace(offered.call(1), name="no_such_tool")
    return [[offered.call(0), bad, offered.call(2)]]


TRIALS = [
    Trial(
        "empty-arguments",
        '"" as the arguments',
        cause='For a call without arguments many servers send "" rather than "{}", which a JSON parser refuses.',
        fix="Read empty text as no arguments. Run a tool that needs none, and else answer with an error.",
        replies=_empty,
        fault="empty-arguments",
        check=runs_or_refuses,
    ),
    Trial(
        "cut-off-arguments",
        "JSON that stops short",
        cause="The token limit cuts a reply off. A repair runs the tool on half an amount, a path or a message.",
        fix=_PARSE_STRICTLY,
        replies=_as_text,
        fault="cut-off-arguments",
        check=refuses,
    ),
    Trial(
        "glued-arguments",
        "two JSON objects glued together",
        cause="A gateway joins two parallel calls into one. Taking the first object silently loses the other call.",
        fix=_PARSE_STRICTLY,
        replies=_as_text,
        fault="glued-arguments",
        check=refuses,
    ),
    Trial(
        "array-arguments",
        "an array in place of the object",
        cause="Small models wrap their arguments in a list. It parses as JSON, and fails later, outside the `try`.",
        fix=_PARSE_STRICTLY,
        replies=_as_text,
        fault="array-arguments",
        check=refuses,
    ),
    Trial(
        "null-arguments",
        "null in place of the object",
        cause="Some servers write absent arguments as null. It parses as JSON, and fails later, outside the `try`.",
        fix=_PARSE_STRICTLY,
        replies=_as_text,
        fault="null-arguments",
        check=refuses,
    ),
    Trial(
        "array-as-string",
        "an array argument encoded as a string",
        cause="Models and tool-call parsers encode nested values twice. A tool then loops over the characters.",
        fix="Validate against the schema before the tool runs, and decode the string or answer with an error.",
        replies=_with_array,
        fault="array-as-string",
        check=never_sees_the_string,
        tolerates=rules("altered-call"),
    ),
    Trial(
        "missing-argument",
        "a required argument left out",
        cause="Models leave out what they do not know, and most servers do not enforce the schema.",
        fix=_ANSWER_WITH_AN_ERROR,
        replies=_invalid(_one_left_out, "the tool has no required argument"),
        check=refuses,
    ),
    Trial(
        "wrong-type",
        "an object in place of a value",
        cause='Small models copy the shape of the schema, and send {"value": ...} in place of the value.',
        fix=_ANSWER_WITH_AN_ERROR,
        replies=_invalid(_one_wrapped, "the tool has no typed argument"),
        tolerates=rules("accepted-bad-call"),
    ),
    Trial(
        "extra-argument",
        "an argument that the tool does not have",
        cause="Models invent parameters, and `function(**arguments)` then raises before the tool has begun.",
        fix="Ignore the argument, or answer with an error that names it.",
        replies=_extra,
        tolerates=rules("accepted-bad-call", "altered-call"),
    ),
    Trial(
        "unknown-tool",
        "a tool that was not offered",
        cause="Models invent names, or recall a tool from earlier in the history. The look-up then ends the whole run.",
        fix="Answer with an error that lists the tools on offer.",
        replies=calls([0], [0]),
        fault="unknown-tool",
        check=refuses,
    ),
    Trial(
        "bad-call-in-batch",
        "an unknown tool between two valid calls",
        cause="With one `try` around a whole batch, one bad call takes the others' results with it.",
        fix="Catch failures call by call, so that each id gets its result.",
        replies=_bad_among_good,
    ),
]
