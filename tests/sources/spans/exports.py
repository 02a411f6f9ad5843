"""One conversation as spans, written by each convention and put in each container."""

import json
from base64 import b64encode
from datetime import UTC, datetime
from itertools import count

START = 1_780_000_000
SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
TOOLS = [
    {"name": name, "description": "For one order.", "parameters": SCHEMA} for name in ("get_order", "cancel_order")
]
CANCELLED = '{"status": "success", "order": 7}'
_numbers = count(1)


def asks(name, call_id, arguments='{"order": 7}'):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "tool_calls": [call]}


def told(call_id, text):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def chat(outcome=CANCELLED, first_result_id="c1", arguments='{"order": 7}'):
    return [
        {"role": "user", "content": "Cancel order 7."},
        asks("get_order", "c1"),
        told(first_result_id, '{"order": 7, "item": "kettle"}'),
        asks("cancel_order", "c2", arguments),
        told("c2", outcome),
        {"role": "assistant", "content": "Your order has been cancelled."},
    ]


def faulty_chat():
    return chat("Error: the order has shipped", "wrong")


def span(attributes, start, *, name="chat", trace=1, parent=None, seconds=1, error=None, events=()):
    fields = {"name": name, "trace": trace, "id": next(_numbers), "parent": parent and parent["id"], "error": error}
    return fields | {"start": START + start, "end": START + start + seconds, "attributes": attributes, "events": events}


def spans_of(messages, convention=None, trace=1, start=0, **fields):
    """A span for each of the model's messages, ten seconds for each message apart. With no trace, each has its own."""
    write, spans = convention or current, []
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            attributes = write(messages[:index], message)
            own = {"trace": trace or 10**6 + next(_numbers), "events": attributes.pop("events", ())}
            spans.append(span(attributes, start + 10 * index, **own, **fields))
    return spans


def cancel_span(value=CANCELLED, start=32, arguments='{"order": 7}', call_id="c2", **fields):
    said = {"name": "cancel_order", "call.id": call_id, "call.arguments": arguments, "call.result": value}
    attributes = {f"gen_ai.tool.{key}": each for key, each in said.items() if each is not None}
    fields.setdefault("name", "execute_tool cancel_order")
    return span({"gen_ai.operation.name": "execute_tool", **attributes}, start, **fields)


def _calls(message):
    return [{"id": call["id"], **call["function"]} for call in message.get("tool_calls", ())]


def current(history, reply):
    def written(message):
        parts = [{"type": "tool_call", **call} for call in _calls(message)]
        if message["role"] == "tool":
            parts = [{"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}]
        return {"role": message["role"], "parts": parts or [{"type": "text", "content": message["content"]}]}

    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps(list(map(written, history))),
        "gen_ai.output.messages": json.dumps([written(reply)]),
        "gen_ai.tool.definitions": json.dumps(TOOLS),
    }


def in_one_event(history, reply):
    details = ("gen_ai.client.inference.operation.details", current(history, reply))
    return {"gen_ai.operation.name": "chat", "events": [details]}


def an_event_a_message(history, reply):
    events = [(f"gen_ai.{each['role']}.message", {"gen_ai.event.content": json.dumps(each)}) for each in history]
    events.append(("gen_ai.choice", {"gen_ai.event.content": json.dumps({"index": 0, "message": reply})}))
    return {"gen_ai.operation.name": "chat", "gen_ai.tool.definitions": json.dumps(TOOLS), "events": events}


def flat(value, prefix):
    if not isinstance(value, dict | list):
        return {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flat(item, f"{prefix}.{name}").items()}


def indexed(history, reply):
    *prompt, completion = [message | {"tool_calls": _calls(message)} for message in (*history, reply)]
    tools = flat([tool | {"parameters": json.dumps(SCHEMA)} for tool in TOOLS], "llm.request.functions")
    return (
        {"llm.request.type": "chat"} | flat(prompt, "gen_ai.prompt") | tools | flat([completion], "gen_ai.completion")
    )


def openinference(history, reply):
    def written(message):
        return {"message": message | {"tool_calls": [{"tool_call": call} for call in message.get("tool_calls", ())]}}

    tools = [{"tool.json_schema": json.dumps({"type": "function", "function": tool})} for tool in TOOLS]
    lists = {"input_messages": list(map(written, history)), "output_messages": [written(reply)], "tools": tools}
    return {"openinference.span.kind": "LLM"} | flat(lists, "llm")


def langfuse(history, reply):
    listed = [{"role": "tool", "content": {"type": "function", "function": tool}} for tool in TOOLS]
    fields = {"type": "generation", "input": json.dumps(history + listed), "output": json.dumps(reply)}
    return flat(fields, "langfuse.observation")


def adk(history, reply):
    names = iter(call["name"] for message in history for call in _calls(message))

    def written(message):
        if message["role"] == "tool":
            answer = {"id": message["tool_call_id"], "name": next(names), "response": {"result": message["content"]}}
            return {"role": "user", "parts": [{"function_response": answer}]}
        calls = [
            {"id": each["id"], "name": each["name"], "args": json.loads(each["arguments"])} for each in _calls(message)
        ]
        parts = [{"function_call": call} for call in calls] or [{"text": message["content"]}]
        return {"role": message["role"].replace("assistant", "model"), "parts": parts}

    request = {"config": {"tools": [{"function_declarations": TOOLS}]}, "contents": list(map(written, history))}
    fields = {"llm_request": json.dumps(request), "llm_response": json.dumps({"content": written(reply)})}
    return flat(fields, "gcp.vertex.agent")


def vercel(history, reply):
    def written(message):
        parts = [{"type": "tool-call", **call} for call in calls(message)]
        if message["role"] == "tool":
            output = {"type": "text", "value": message["content"]}
            parts = [{"type": "tool-result", "toolCallId": message["tool_call_id"], "output": output}]
        return {"role": message["role"], "content": parts or message["content"]}

    def calls(message):
        return [
            {"toolCallId": each["id"], "toolName": each["name"], "input": each["arguments"]} for each in _calls(message)
        ]

    said = (
        {"ai.response.toolCalls": json.dumps(calls(reply))} if calls(reply) else {"ai.response.text": reply["content"]}
    )
    prompt = {
        "ai.prompt.messages": json.dumps(list(map(written, history))),
        "ai.prompt.tools": list(map(json.dumps, TOOLS)),
    }
    return {"ai.operationId": "ai.generateText.doGenerate"} | prompt | said


CONVENTIONS = [current, in_one_event, an_event_a_message, indexed, openinference, langfuse, adk, vercel]


def _iso(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def console_form(each):
    return {
        "name": each["name"],
        "context": {"trace_id": f"0x{each['trace']:032x}", "span_id": f"0x{each['id']:016x}"},
        "parent_id": each["parent"] and f"0x{each['parent']:016x}",
        "start_time": _iso(each["start"]),
        "end_time": _iso(each["end"]),
        "status": {"status_code": "ERROR", "description": each["error"]} if each["error"] else {"status_code": "UNSET"},
        "attributes": each["attributes"],
        "events": [{"name": name, "attributes": attributes} for name, attributes in each["events"]],
    }


def console(spans):
    return "".join(json.dumps(console_form(each)) + "\n" for each in spans)


def indented_console(spans):
    return "".join(json.dumps(console_form(each), indent=4) + "\n" for each in spans)


def _typed(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(_typed, value))}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": _pairs(value)}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def _pairs(attributes):
    return [{"key": key, "value": _typed(value)} for key, value in attributes.items()]


def _otlp_form(each, spell=bytes.hex):
    return {
        "traceId": spell(each["trace"].to_bytes(16)),
        "spanId": spell(each["id"].to_bytes(8)),
        "parentSpanId": spell(each["parent"].to_bytes(8)) if each["parent"] else "",
        "name": each["name"],
        "startTimeUnixNano": str(int(each["start"] * 10**9)),
        "endTimeUnixNano": str(int(each["end"] * 10**9)),
        "attributes": _pairs(each["attributes"]),
        "events": [{"name": name, "attributes": _pairs(attributes)} for name, attributes in each["events"]],
        "status": {"code": 2, "message": each["error"]} if each["error"] else {},
    }


def otlp(spans, indent=2):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": list(map(_otlp_form, spans))}]}]}, indent=indent)


def otlp_lines(spans):
    return "\n".join(otlp([each], None) for each in spans)


def otlp_logs(spans):
    """The spans' events as log records."""
    records = [
        {"eventName": name, "attributes": _pairs(attributes), "timeUnixNano": form["startTimeUnixNano"]}
        | {"traceId": form["traceId"], "spanId": form["spanId"]}
        for each, form in zip(spans, map(_otlp_form, spans), strict=True)
        for name, attributes in each["events"]
    ]
    return json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]})


def snake_case_otlp(spans):
    text = otlp(spans)
    for name in (
        "resource_spans",
        "scope_spans",
        "trace_id",
        "span_id",
        "parent_span_id",
        "string_value",
        "array_value",
    ):
        first, *others = name.split("_")
        text = text.replace(f'"{first}{"".join(map(str.title, others))}"', f'"{name}"')
    return text.replace("TimeUnixNano", "_time_unix_nano").replace('"code": 2', '"code": "STATUS_CODE_ERROR"')


def tempo(spans):
    forms = [_otlp_form(each, lambda data: b64encode(data).decode()) for each in spans]
    return json.dumps({"batches": [{"instrumentationLibrarySpans": [{"spans": forms}]}]})


def jaeger(spans):
    def tags(attributes):
        return [{"key": key, "value": json.dumps(v) if isinstance(v, list) else v} for key, v in attributes.items()]

    def written(each):
        failure = {"error": True, "otel.status_description": each["error"]} if each["error"] else {}
        return {
            "traceID": f"{each['trace']:x}",
            "spanID": f"{each['id']:x}",
            "operationName": each["name"],
            "references": [{"refType": "CHILD_OF", "spanID": f"{each['parent']:x}"}] if each["parent"] else [],
            "startTime": each["start"] * 10**6,
            "duration": (each["end"] - each["start"]) * 10**6,
            "tags": tags(each["attributes"] | failure),
            "logs": [{"fields": tags({"event": name, **attributes})} for name, attributes in each["events"]],
        }

    return json.dumps({"data": [{"traceID": "1", "spans": list(map(written, spans))}]})


CONTAINERS = [console, indented_console, otlp, otlp_lines, snake_case_otlp, tempo, jaeger]
