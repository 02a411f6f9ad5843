"""Valid calls, in the many ways in which servers send them."""

from harness.checks.trials.results import is_a_new_call
from harness.gauntlet.trial import Trial, calls, rules

TRIALS = [
    Trial(
        "plain-call",
        "one valid call",
        cause="Every use of a tool goes this way. If the tool raised on the made-up values, give real ones with "
        "--arguments, or arguments= in pytest.",
        fix="Append the model's message, then one result under the call's id, and ask the model again.",
    ),
    Trial(
        "parallel-calls",
        "one tool twice in a batch",
        cause="Models batch look-ups. A loop that takes the first call, or keys calls by tool name, loses the other.",
        fix="Go through the list of calls, and answer each under its own id.",
        replies=calls([0, 1]),
    ),
    Trial(
        "identical-calls",
        "the very same call twice in a batch",
        cause="Models repeat themselves. Skipping the second call leaves an id with no result, which providers refuse.",
        fix="Answer both ids, if need be with one run's result.",
        fault="call-twice",
        may_merge=True,
    ),
    Trial(
        "large-batch",
        "twelve calls in a batch",
        cause="Asked about a list, a model makes one call for each item. A cap on calls then drops the rest.",
        fix="Queue the calls past the cap, or answer them with an error. Each id needs a result.",
        replies=calls(range(12)),
    ),
    Trial(
        "empty-id",
        "a call with an empty id",
        cause="Some gateways and self-hosted servers send no ids, and then refuse a history that has none.",
        fix="Make up an id, and put it in both the call and its result.",
        fault="empty-id",
    ),
    Trial(
        "empty-ids-in-batch",
        "two calls, both with an empty id",
        cause="A server that sends no ids does so for a whole batch, and a fixed stand-in makes its calls collide.",
        fix="Make up a different id for each call.",
        replies=calls([0, 1]),
        fault="empty-id",
    ),
    Trial(
        "duplicate-id",
        "two calls of a batch with one id",
        cause="Some servers use a constant or the tool's name as the id. A table keyed by id then holds one call.",
        fix="Keep the calls in a list and answer each. Better still, give the second an id of its own.",
        replies=calls([0, 1]),
        fault="duplicate-id",
        tolerates=rules("duplicate-id"),
    ),
    Trial(
        "reused-id",
        "a later call with an earlier call's id",
        cause="Some servers number calls from zero in each reply, so `call_0` comes again and again.",
        fix="Treat an id as unique within one reply only. Do not cache results, or skip calls, by id.",
        replies=calls([0], [1], [1], [0]),
        fault="reused-id",
        times=2,
        must_answer=2,
        check=is_a_new_call,
    ),
    Trial(
        "stop-with-calls",
        'a call with finish_reason "stop"',
        cause='Gateways and local servers often say "stop" beside calls. The user then gets an empty answer.',
        fix="Go by whether the message holds calls, never by finish_reason.",
        fault="stop-with-calls",
    ),
    Trial(
        "text-with-call",
        "text and a call in one reply",
        cause='Models say "Let me look" as they call. A loop that takes any text as the answer never runs the call.',
        fix="Look for calls first. Text is the answer only in a reply that has none.",
        fault="text-with-call",
    ),
]
