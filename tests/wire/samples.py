"""One conversation, written in each format."""

import json

from hypothesis import strategies as st

FORMATS = ["chat", "responses", "anthropic"]
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "anthropic": "/v1/messages"}

_VOCABULARY = """
role type content id call_id name arguments function tool_calls tool_call_id input output text index delta item
assistant user tool tool_use tool_result tool_use_id function_call function_call_output reasoning message choices
messages tools tool_choice response error usage custom namespace response.completed response.output_item.added
response.output_text.delta content_block content_block_start content_block_delta message_start thinking
"""
_WORDS = st.sampled_from(_VOCABULARY.split())
odd_json = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | _WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_WORDS, inner, max_size=3),
    max_leaves=4,
)


def batch(format, *calls):
    """The entries for a batch of (id, name, arguments)."""
    if format == "anthropic":
        blocks = [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
        return [{"role": "assistant", "content": blocks}]
    functions = [(id, {"name": name, "arguments": json.dumps(arguments)}) for id, name, arguments in calls]
    if format == "responses":
        return [{"type": "function_call", "call_id": id, **function} for id, function in functions]
    entries = [{"id": id, "type": "function", "function": function} for id, function in functions]
    return [{"role": "assistant", "content": None, "tool_calls": entries}]


def results(format, *answers):
    """The entries for results given as (id, text)."""
    if format == "anthropic":
        blocks = [{"type": "tool_result", "tool_use_id": id, "content": text} for id, text in answers]
        return [{"role": "user", "content": blocks}] if blocks else []
    if format == "responses":
        return [{"type": "function_call_output", "call_id": id, "output": text} for id, text in answers]
    return [{"role": "tool", "tool_call_id": id, "content": text} for id, text in answers]


def said(role, text):
    return {"role": role, "content": text}


def body(format, *entries, **more):
    return {"model": "m", "input" if format == "responses" else "messages": list(entries), **more}


def one_round(format, call_id="c1", result_id="c1", result="shipped", **more):
    asked = batch(format, (call_id, "get_order", {"order": 7}))
    return body(format, said("user", "Where?"), *asked, *results(format, (result_id, result)), **more)


def with_one_value_replaced(data, document):
    """A copy in which hypothesis has put some odd value at some place."""
    document = json.loads(json.dumps(document))
    places = list(_places(document))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = data.draw(odd_json)
    return document


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
