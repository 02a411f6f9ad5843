"""The order desk's request in each wire format: its path and its body, before the call or after its result."""

import json

from orders import SYSTEM, TOOLS

_FUNCTION = TOOLS[0]["function"]
_NAME, _DESCRIPTION, _SCHEMA = _FUNCTION["name"], _FUNCTION["description"], _FUNCTION["parameters"]
_ON_BEDROCK = "/model/anthropic.claude-sonnet-4-5-20250929-v1:0"


def _chat(prompt, call, is_streamed):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
    if call:
        function = {"name": _NAME, "arguments": json.dumps(call["arguments"])}
        messages += [
            {"role": "assistant", "tool_calls": [{"id": call["id"], "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(call["result"])},
        ]
    return "/v1/chat/completions", {"model": "gpt-4o-mini", "messages": messages, "tools": TOOLS, "stream": is_streamed}


def _responses(prompt, call, is_streamed):
    items = [{"role": "user", "content": prompt}]
    if call:
        items += [
            {"type": "function_call", "call_id": call["id"], "name": _NAME, "arguments": json.dumps(call["arguments"])},
            {"type": "function_call_output", "call_id": call["id"], "output": json.dumps(call["result"])},
        ]
    body = {"instructions": SYSTEM, "input": items, "tools": [{"type": "function", **_FUNCTION}]}
    return "/v1/responses", {"model": "gpt-4o-mini", **body, "stream": is_streamed}


def _messages(prompt, call):
    messages = [{"role": "user", "content": prompt}]
    if call:
        use = {"type": "tool_use", "id": call["id"], "name": _NAME, "input": call["arguments"]}
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": json.dumps(call["result"])}
        messages += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    tools = [{"name": _NAME, "description": _DESCRIPTION, "input_schema": _SCHEMA}]
    return {"max_tokens": 1024, "system": SYSTEM, "messages": messages, "tools": tools}


def _anthropic(prompt, call, is_streamed):
    return "/v1/messages", {"model": "claude-sonnet-4-5", **_messages(prompt, call), "stream": is_streamed}


def _bedrock_anthropic(prompt, call, is_streamed):
    return f"{_ON_BEDROCK}/invoke", {"anthropic_version": "bedrock-2023-05-31", **_messages(prompt, call)}


def _bedrock(prompt, call, is_streamed):
    messages = [{"role": "user", "content": [{"text": prompt}]}]
    if call:
        use = {"toolUse": {"toolUseId": call["id"], "name": _NAME, "input": call["arguments"]}}
        result = {"toolResult": {"toolUseId": call["id"], "content": [{"text": json.dumps(call["result"])}]}}
        messages += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    tools = [{"toolSpec": {"name": _NAME, "description": _DESCRIPTION, "inputSchema": {"json": _SCHEMA}}}]
    body = {"system": [{"text": SYSTEM}], "messages": messages, "toolConfig": {"tools": tools}}
    return f"{_ON_BEDROCK}/{'converse-stream' if is_streamed else 'converse'}", body


def _gemini(prompt, call, is_streamed):
    contents = [{"role": "user", "parts": [{"text": prompt}]}]
    if call:
        named = {"name": _NAME, **({"id": call["id"]} if call["id"] else {})}
        contents += [
            {"role": "model", "parts": [{"functionCall": {**named, "args": call["arguments"]}}]},
            {"role": "user", "parts": [{"functionResponse": {**named, "response": call["result"]}}]},
        ]
    tools = [{"functionDeclarations": [_FUNCTION]}]
    body = {"systemInstruction": {"parts": [{"text": SYSTEM}]}, "contents": contents, "tools": tools}
    action = "streamGenerateContent?alt=sse" if is_streamed else "generateContent"
    return f"/v1beta/models/gemini-2.5-flash:{action}", body


def _ollama(prompt, call, is_streamed):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
    if call:
        function = {"name": _NAME, "arguments": call["arguments"]}
        messages += [
            {"role": "assistant", "content": "", "tool_calls": [{"function": function}]},
            {"role": "tool", "tool_name": _NAME, "content": json.dumps(call["result"])},
        ]
    return "/api/chat", {"model": "llama3.2", "messages": messages, "tools": TOOLS, "stream": is_streamed}


FORMATS = {
    "chat": _chat,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "bedrock": _bedrock,
    "bedrock-anthropic": _bedrock_anthropic,
    "ollama": _ollama,
}
