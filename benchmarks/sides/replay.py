"""One cassette of conversations with two requests each: a call, then the answer."""

import json

from orders import answer, ask, client_on, order_ids, question


def record(size):
    from harness import Model

    with Model(cassette=_cassette(size), record="all").intercept() as model:
        _converse(client_on(_canned(size)), size)
    assert model.finish() == []


def with_harness(size, meter):
    from harness import Model

    client = client_on()
    with meter():
        with Model(cassette=_cassette(size)).intercept() as model:
            _converse(client, size)
        findings = model.finish()
    assert findings == []


def _cassette(size):
    return f"replay-{size}.yaml"


def _converse(client, size):
    for order_id in order_ids(size // 2):
        assert ask(client, question(order_id)) == answer(order_id)


def _canned(size):
    """Hands out ready bytes in order, and never looks at a request."""
    import httpx2

    bodies = iter([body for order_id in order_ids(size // 2) for body in _replies(order_id)])
    headers = {"content-type": "application/json"}
    return httpx2.MockTransport(lambda request: httpx2.Response(200, headers=headers, content=next(bodies)))


def _replies(order_id):
    function = {"name": "query_order", "arguments": json.dumps({"order_id": order_id})}
    calling = {"content": None, "tool_calls": [{"id": f"call_{order_id}", "type": "function", "function": function}]}
    for reason, message in (("tool_calls", calling), ("stop", {"content": answer(order_id)})):
        reply = {
            "id": f"chatcmpl-{order_id}-{reason}",
            "object": "chat.completion",
            "created": 1_700_000_000,
            "model": "gpt-4o-mini",
            "choices": [{"index": 0, "finish_reason": reason, "message": {"role": "assistant", **message}}],
            "usage": {"prompt_tokens": 90, "completion_tokens": 20, "total_tokens": 110},
        }
        yield json.dumps(reply).encode()
