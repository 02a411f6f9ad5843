"""A small reference loop on the openai SDK, for those who have no agent yet."""

import itertools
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
MAX_REPEATS = 2
_STOPPED_REPEATING = "Stopped: the same call kept giving the same result."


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
    """Answer one user turn over Chat Completions. If the loop gives up, the answer starts with "Stopped".

    Args:
        client: the client. The default, `OpenAI()`, reads OPENAI_API_KEY and OPENAI_BASE_URL, and retries a 429 or 5xx.
        model: the model's name. The default is OPENAI_MODEL, or else gpt-4o-mini.
        system: the system prompt of a new conversation.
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
    repeats: Counter[str] = Counter()
    for _ in range(max_turns):
        message = _ask(client, messages, options)
        if not message.get("tool_calls"):  # finish_reason is no guide: some servers say "stop" beside calls
            messages.append(message)
            return str(message["content"])
        _replace_bad_ids(message["tool_calls"], len(messages))
        executed = [_execute(executor, call) for call in message["tool_calls"]]
        # A call that this batch does not repeat loses its count.
        repeats = Counter({key: repeats[key] + 1 for key, _ in executed})
        messages.append(message)
        for key, receipt in executed:
            messages.append(_tool_message(receipt, is_repeating=repeats[key] > MAX_REPEATS))
        if max(repeats.values()) > MAX_REPEATS:
            return _STOPPED_REPEATING
        if options.get("tool_choice") not in ("auto", "none"):
            options.pop("tool_choice", None)
    return f"Stopped: no answer within {max_turns} requests."


def _ask(client: "OpenAI", messages: list[Any], options: dict[str, Any]) -> JsonObject:
    """The model's whole message, since reasoning and signatures must go back in fields that are unknown here."""
    completion = client.chat.completions.create(messages=messages, **options)
    if not getattr(completion, "choices", None) or completion.choices[0].message is None:
        raise ProviderError("the reply holds no message; is the base URL that of a Chat Completions API?")
    message: JsonObject = {"role": "assistant", **completion.choices[0].message.to_dict(warnings=False)}
    if not message.get("tool_calls"):  # providers refuse an empty list of calls, and a message with nothing in it
        message.pop("tool_calls", None)
        message["content"] = message.get("content") or message.get("refusal") or ""
    return message


def _replace_bad_ids(calls: list[JsonObject], first_number: int) -> None:
    """Replace empty and duplicate ids, the same way on every run. Nine letters and digits suit every provider."""
    taken = {call.get("id") for call in calls}
    candidates = (f"call{number:05}" for number in itertools.count(first_number))
    seen = set()
    for call in calls:
        if not call.get("id") or call["id"] in seen:
            call["id"] = next(candidate for candidate in candidates if candidate not in taken)
        seen.add(call["id"])


def _execute(executor: Executor, call: JsonObject) -> tuple[str, Receipt]:
    """A key that is the same for the same call with the same result, and the receipt."""
    function = call.get("function") or {}
    text = _arguments_text(function.get("arguments"))
    receipt = executor.execute(function.get("name") or "", text, call["id"])
    arguments = parse_arguments(text)[0]
    function["arguments"] = text if arguments else "{}"  # some servers refuse a history with malformed arguments
    key = json.dumps([receipt.tool_name, arguments, receipt.status, receipt.data, str(receipt.error)], sort_keys=True)
    return key, receipt


def _arguments_text(arguments: Any) -> str:
    """Some servers send an object, or nothing, where the API has JSON text."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _tool_message(receipt: Receipt, *, is_repeating: bool) -> JsonObject:
    content = receipt.to_dict()
    if is_repeating:
        content["note"] = _STOPPED_REPEATING  # so that the model knows, in a later turn, why this one has no answer
    return {"role": "tool", "tool_call_id": receipt.call_id, "content": json_text(content)}
