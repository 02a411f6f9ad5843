"""An agent with no SDK, which starts quickly."""

import json

import httpx2

URL = "http://127.0.0.1:9/v1/chat/completions"


def definition(name, properties=None, required=None, **schema):
    """With every property required, unless `required` says otherwise."""
    properties = properties or {}
    schema |= {"type": "object", "properties": properties, "required": [*properties] if required is None else required}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def converse(model, tools, run=lambda name, arguments: {"status": "success"}):
    """`tools` is a list of definitions, which `run` serves, or an Executor."""
    messages = [{"role": "user", "content": "Hello"}]
    with httpx2.Client(transport=model.transport()) as client:
        while True:
            body = {"model": "m", "messages": messages, "tools": getattr(tools, "definitions", tools)}
            messages.append(reply := client.post(URL, json=body).json()["choices"][0]["message"])
            if not reply.get("tool_calls"):
                return reply["content"]
            for each in reply["tool_calls"]:
                result = _result(tools, run, each["id"], **each["function"])
                messages.append({"role": "tool", "tool_call_id": each["id"], "content": json.dumps(result)})


def _result(tools, run, call_id, name, arguments):
    if hasattr(tools, "execute"):
        return tools.execute(name, arguments, call_id).to_dict()
    try:
        return run(name, json.loads(arguments))
    except Exception as error:
        return {"error": str(error)}
