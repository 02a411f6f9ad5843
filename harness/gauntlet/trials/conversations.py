"""What goes wrong from one request to the next: lost fields, loops, outages and long histories."""

from collections.abc import Iterator
from itertools import count, repeat

from harness.checks.trials.comparing import marker
from harness.checks.trials.evidence import DoesNotApply
from harness.checks.trials.isolation import keeps_users_apart
from harness.checks.trials.requests import releases_tool_choice, retries_the_request, stops_in_time
from harness.checks.trials.trimming import keeps_its_context
from harness.gauntlet.trial import Batch, OfferedTool, Trial, calls
from harness.wire import most_calls

_LONG = 30
_LONG_ENOUGH = 5
"""An agent that stops later than this is at its turn limit, and has shown the longest history that it can have."""
_BY_NAME = " Some frameworks do so only when the model's name is that of such a model."
_KEEP_THE_MESSAGE = "Put the model's whole message in the history, not only the fields you know." + _BY_NAME
_RETRY = (
    "Retry the one request, with back-off, and keep the tool's result. "
    "Most SDKs do so unless max_retries is 0; google-genai needs retry_options, and the ollama client never does."
)


def _while_forced(offered: OfferedTool) -> list[Batch]:
    if not offered.request.forced_tool:
        raise DoesNotApply("the agent does not force a call")
    return [[offered.call(number)] for number in range(_LONG)]


def _long(offered: OfferedTool) -> Iterator[Batch]:
    """Batches of one to three calls with no period, so that a window of any size comes to cut a turn in two."""
    numbers = count()
    for turn in range(_LONG):
        yield [offered.call(next(numbers)) for _ in range(most_calls(offered.request) or 1 + turn.bit_count() % 3)]


def _growing_text(offered: OfferedTool, number: int) -> str:
    """None at first, and then up to 4,000 characters, so that a small budget still has room for the newest turn."""
    return "I will look at one more of these first. " * min(10 * number, 100)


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
        fix="Limit the requests in one user turn. If your limit is higher on purpose, pass it as "
        "--max-requests, or max_requests= in pytest.",
        replies=lambda offered: repeat([offered.call(0)]),
        check=stops_in_time,
        must_play=2,
    ),
    Trial(
        "forced-tool-choice",
        "a call for as long as tool_choice demands one",
        cause="A model obeys `tool_choice` at every request. Left on, it makes the model call for ever.",
        fix='Force the first request only, and then go back to "auto".',
        replies=_while_forced,
        goes_on=lambda request: request.forced_tool is not None,
        check=releases_tool_choice,
        must_play=1,
    ),
    Trial(
        "rate-limit",
        "HTTP 429 once, after the tool ran",
        cause="Limits strike in mid-turn. Giving up hides an effect from the user; starting over repeats it.",
        fix=_RETRY,
        fault="429",
        check=retries_the_request,
        must_play=1,
    ),
    Trial(
        "server-error",
        "HTTP 503 once, after the tool ran",
        cause="Providers are overloaded at times. Giving up hides an effect from the user; starting over repeats it.",
        fix=_RETRY,
        fault="503",
        check=retries_the_request,
        must_play=1,
    ),
    Trial(
        "long-conversation",
        f"{_LONG} replies with calls",
        cause="Keeping the last n messages cuts a call off from its result, and providers refuse such a history.",
        fix="Trim whole turns: a message with calls stays or goes together with all of its results.",
        replies=_long,
        check=keeps_its_context,
        must_play=_LONG_ENOUGH,
    ),
    Trial(
        "large-history",
        f"{_LONG} replies with calls and long texts",
        cause="Trimming to a budget of tokens drops the oldest messages, which are the system prompt and the task.",
        fix="Always keep the system prompt and the user's message, and trim whole turns after them.",
        replies=_long,
        text=_growing_text,
        check=keeps_its_context,
        must_play=_LONG_ENOUGH,
    ),
    Trial(
        "second-user",
        "another user's conversation after the first",
        cause="A history in a global, a class attribute or a default argument shows one user's data to the next.",
        fix="Make the list of messages anew for each conversation, or look it up by the user's session.",
        replies=calls([0], [1]),
        check=keeps_users_apart,
        answer=f"Your reference is {marker(97)}.",
        has_second_user=True,
    ),
]
