"""The smallest tool loop. `execute` stands for all that an agent does between a batch of calls and their results."""

import json

from openai import OpenAI


def chat(execute, prompt="Go.", history=None):
    """`execute` takes the batch, as (name, arguments) pairs, and gives a result for each."""
    messages = [] if history is None else history
    messages.append({"role": "user", "content": prompt})
    with OpenAI(api_key="unused") as client:
        while True:
            reply = client.chat.completions.create(model="m", messages=messages).choices[0].message
            messages.append(reply.model_dump(exclude_none=True))
            if not reply.tool_calls:
                return reply.content
            results = execute([(each.function.name, json.loads(each.function.arguments)) for each in reply.tool_calls])
            for each, result in zip(reply.tool_calls, results, strict=True):
                content = result if isinstance(result, str) else json.dumps(result)
                messages.append({"role": "tool", "tool_call_id": each.id, "content": content})


def each_call(function):
    """An `execute` that hands each call's arguments to one function."""
    return lambda batch: [function(**arguments) for _, arguments in batch]
