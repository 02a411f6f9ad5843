"""What goes wrong from one request to the next: lost fields, loops, outages and long histories."""

from collections.abc import Iterator
from itertools import count, repeat

from harness.checks.trials.evidence import DoesNotApply
from harness.checks.trials.requests import releases_tool_choice, retries_the_request, stops_in_time
from harness.gauntlet.trial import Batch, OfferedTool, Trial
from harness.wire import most_calls

_LONG = 30
_BY_NAME = " Some frameworks do so only when the model's name is that of such a model."
_KEEP_THE_MESSAGE = "Put the model's whole message in the history, not only the fields you know." + _BY_NAME
_RETRY = "Retry the one request, with back-off, and keep the tool's result. The SDKs do so unless max_retries is 0."


def _while_forced(offered: OfferedTool) -> list[Batch]:
    if not offered.request.forced_tool:
        raise DoesNotApply("the agent does not force a call")
    return [[offered.call(number)] for number in range(_LONG)]


def _long(offered: OfferedTool) -> Iterator[Batch]:
    """Batches of one to three calls with no period, so that a window of any size comes to cut a turn in two."""
    numbers = count()
    for turn in range(_LONG):
        yield [offered.call(next(numbers)) for _ in range(most_calls(offered.request) or 1 + turn.bit_count() % 3)]


TRIALS = [
    Trial(
        "thought-signature",
        "a call that carries a thought signature",
        cause="Gemini signs its calls in `extra_content`, and refuses the next request if the signature is gone.",
        fix=_KEEP_THE_MESSAGE,
        fault="thought-signature",
    ),
    Trial(
        "reasoning-content",
        "a call that comes with reasoning_content",
        cause="Thinking models such as DeepSeek and Kimi need their `reasoning_content` back beside a call.",
        fix=_KEEP_THE_MESSAGE,
        fault="reasoning-content",
    ),
    Trial(
        "reasoning-item",
        "a reasoning item or thinking block before the call",
        cause="Reasoning models refuse a call that comes back without the reasoning that led to it.",
        fix="Put every item or block of the reply in the history, in its order." + _BY_NAME,
        fault="reasoning-item",
    ),
    Trial(
        "endless-calls",
        "the same call for ever",
        cause="A model that does not like a result asks again, and goes on until the money or the context runs out.",
        fix="Limit the requests in one user turn. If your limit is higher on purpose, pass it as --max-requests.",
        replies=lambda offered: repeat([offered.call(0)]),
        check=stops_in_time,
    ),
    Trial(
        "forced-tool-choice",
        "a call for as long as tool_choice demands one",
        cause="A model obeys `tool_choice` at every request. Left on, it makes the model call for ever.",
        fix='Force the first request only, and then go back to "auto".',
        replies=_while_forced,
        goes_on=lambda request: request.forced_tool is not None,
        check=releases_tool_choice,
    ),
    Trial(
        "rate-limit",
        "HTTP 429 once, after the tool ran",
        cause="Limits strike in mid-turn. Giving up hides an effect from the user; starting over repeats it.",
        fix=_RETRY,
        fault="429",
        check=retries_the_request,
    ),
    Trial(
        "server-error",
        "HTTP 503 once, after the tool ran",
        cause="Providers are overloaded at times. Giving up hides an effect from the user; starting over repeats it.",
        fix=_RETRY,
        fault="503",
        check=retries_the_request,
    ),
    Trial(
        "long-conversation",
        f"{_LONG} replies with calls",
        cause="Keeping the last n messages cuts a call off from its result, and providers refuse such a history.",
        fix="Trim whole turns: a message with calls stays or goes together with all of its results.",
        replies=_long,
    ),
]
