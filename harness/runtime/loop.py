"""A small reference loop on the openai SDK, for those who have no agent yet."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from harness.base.errors import ProviderError, UsageError
from harness.base.jsonvalues import JsonObject, parse_arguments
from harness.runtime.executor import Executor
from harness.runtime.receipts import Receipt, json_text

if TYPE_CHECKING:
    from openai import OpenAI

DEFAULT_MODEL = "gpt-4o-mini"
MOST_REPEATS = 2
_STUCK = "Stopped: the same call kept giving the same result."


def run_loop(
    prompt: str,
    tools: Executor | Iterable[Callable[..., Any]],
    *,
    client: "OpenAI | None" = None,
    model: str | None = None,
    system: str | None = None,
    history: list[JsonObject] | None = None,
    max_turns: int = 10,
    **options: Any,
) -> str:
    """Answer one user turn over Chat Completions. Where the loop gives up, the answer starts with "Stopped".

    Args:
        client: by default `OpenAI()`, which reads OPENAI_API_KEY and OPENAI_BASE_URL, and retries a 429 or 5xx.
        model: by default OPENAI_MODEL.
        system: the first message of a new conversation.
        history: the messages so far. It grows in place, so pass the same list for the next user turn.
        max_turns: the most requests for this user turn.
        options: more arguments for each request, such as `temperature`. A `tool_choice` that forces a call holds for
            the first request only.
    """
    from openai import OpenAI

    if options.get("stream"):
        raise UsageError("run_loop does not stream; leave out stream=True")
    executor = tools if isinstance(tools, Executor) else Executor(tools)
    messages = [] if history is None else history
    if system and not messages:
        messages.append({"role": "system", "content": system})
    messages.append({"role": "user", "content": prompt})
    options["model"] = model or os.environ.get("OPENAI_MODEL") or DEFAULT_MODEL
    if executor.tools:
        options["tools"] = executor.definitions
    with (
        nullcontext(client) if client else OpenAI() as sdk,
        executor.request(user_input=prompt, model=options["model"]),
    ):
        return _converse(sdk, executor, messages, max_turns, options)


def _converse(
    client: "OpenAI", executor: Executor, messages: list[JsonObject], max_turns: int, options: dict[str, Any]
) -> str:
    streaks: Counter[str] = Counter()
    for _ in range(max_turns):
        message = _ask(client, messages, options)
        if not message.get("tool_calls"):  # finish_reason is no guide: some servers say "stop" beside calls
            messages.append(message)
            return str(message["content"])
        _give_ids(message["tool_calls"], len(messages))
        answered = [_answer(executor, call) for call in message["tool_calls"]]
        streaks = Counter({key: streaks[key] + 1 for key, _ in answered})
        messages += [message, *(_result(receipt, streaks[key] > MOST_REPEATS) for key, receipt in answered)]
        if max(streaks.values()) > MOST_REPEATS:
            return _STUCK
        if options.get("tool_choice") not in ("auto", "none"):
            options.pop("tool_choice", None)
    return f"Stopped: no answer within {max_turns} requests."


def _ask(client: "OpenAI", messages: list[Any], options: dict[str, Any]) -> JsonObject:
    """The model's whole message, since reasoning and signatures must go back in fields that we do not know."""
    completion = client.chat.completions.create(messages=messages, **options)
    if not getattr(completion, "choices", None) or completion.choices[0].message is None:
        raise ProviderError("the reply holds no message; is the base URL that of a Chat Completions API?")
    message: JsonObject = {"role": "assistant", **completion.choices[0].message.to_dict(warnings=False)}
    if not message.get("tool_calls"):  # providers refuse an empty list of calls, and a message with nothing in it
        message.pop("tool_calls", None)
        message["content"] = message.get("content") or message.get("refusal") or ""
    return message


def _give_ids(calls: list[JsonObject], position: int) -> None:
    """Replace empty and duplicate ids, the same way on every run. Nine letters and digits suit every provider."""
    taken = {call.get("id") for call in calls}
    fresh = (name for number in range(position, position + 2 * len(calls)) if (name := f"call{number:05}") not in taken)
    seen = set()
    for call in calls:
        if not call.get("id") or call["id"] in seen:
            call["id"] = next(fresh)
        seen.add(call["id"])


def _answer(executor: Executor, call: JsonObject) -> tuple[str, Receipt]:
    """The receipt, and a key that is the same for the same call with the same result."""
    function = call.get("function") or {}
    sent = function.get("arguments")
    text = sent if isinstance(sent, str) else "" if sent is None else json.dumps(sent)
    receipt = executor.execute(function.get("name") or "", text, call["id"])
    arguments = parse_arguments(text)[0]
    function["arguments"] = text if arguments else "{}"  # some servers refuse a history with malformed arguments
    outcome = [receipt.status, receipt.data, str(receipt.error)]
    return json.dumps([receipt.tool_name, arguments, outcome], sort_keys=True), receipt


def _result(receipt: Receipt, stuck: bool) -> JsonObject:
    """The note tells the model, in a later user turn, why this turn has no answer."""
    content = json_text({**receipt.to_dict(), "note": _STUCK}) if stuck else receipt.to_json()
    return {"role": "tool", "tool_call_id": receipt.call_id, "content": content}
