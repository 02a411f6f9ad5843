"""What the customer and the model say in each test of the recorded suite."""

import json
import random
from typing import NamedTuple


class Turn(NamedTuple):
    prompt: str
    batches: list[list[tuple[str, dict]]]
    """The calls of each reply before the answer."""
    answer: str

    @property
    def requests(self):
        return len(self.batches) + 1


def conversation(test, requests):
    """Turns of one to four requests, which add up to `requests`. The first finds the customer."""
    choose = random.Random(test).choice
    email = f"customer{test}@example.com"
    turns = [Turn(f"Hello, I am {email}.", [[("find_customer", {"email": email})]], "Thank you. How can I help?")]
    while left := requests - sum(turn.requests for turn in turns):
        turns.append(choose([turn for turn in _turns(f"{test:03}{len(turns):02}") if turn.requests <= left]))
    return turns


def replies(test, turns):
    """The bodies that the provider sends, in order."""
    messages = []
    for turn in turns:
        for batch in turn.batches:
            calls = [_call(f"call_{test:04}{len(messages):04}{index:016}", *call) for index, call in enumerate(batch)]
            messages.append({"content": None, "tool_calls": calls})
        messages.append({"content": turn.answer})
    return [_completion(f"chatcmpl-{test:04}{index:025}", message) for index, message in enumerate(messages)]


def _turns(number):
    shipped, pending, delivered = ({"order_id": f"SO{state}{number}"} for state in "123")
    address = {"street": f"Marktplatz {int(number[-2:])}", "postcode": "53111", "city": "Bonn"}
    return [
        Turn(
            "How long does a refund take?",
            [],
            "A refund goes to your original means of payment, and takes 5 to 7 working days.",
        ),
        Turn(
            f"I need a light tent for trip {number}. What do you have?",
            [[("search_products", {"query": f"light tent {number}", "limit": 3})]],
            "The Ridge 2 tent sleeps two, weighs 1.9 kg and costs 249 EUR. It is in stock. Shall I tell you more?",
        ),
        Turn(
            f"Where is my order {shipped['order_id']}?",
            [[("get_order", shipped), ("track_shipment", shipped)]],
            f"Order {shipped['order_id']} is with Parcelway, at the depot in Köln. It should reach you on 6 March.",
        ),
        Turn(
            f"Please cancel {pending['order_id']}, I ordered it by mistake.",
            [[("get_order", pending)], [("cancel_order", {**pending, "reason": "ordered by mistake"})]],
            f"I have cancelled order {pending['order_id']}. The 423.40 EUR will be back on your card shortly.",
        ),
        Turn(
            f"I have moved. Can {pending['order_id']} go to {address['street']}, 53111 Bonn?",
            [[("get_order", pending)], [("change_address", {**pending, "address": address})]],
            f"I've changed the address. Order {pending['order_id']} will go to {address['street']}, 53111 Bonn.",
        ),
        Turn(
            f"The torch in {delivered['order_id']} is broken. Refund it, please, and suggest something for camping.",
            [
                [("get_order", delivered)],
                [("refund_items", {**delivered, "skus": ["HL-3310"]})],
                [("search_products", {"query": f"camping {number}", "limit": 2})],
            ],
            "I'm sorry about the torch. I have refunded 34.90 EUR to your card. You might like the Fjell sleeping bag.",
        ),
    ]


def _call(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def _completion(id, message):
    reason = "tool_calls" if "tool_calls" in message else "stop"
    said = {"role": "assistant", **message, "refusal": None, "annotations": []}
    completion = {
        "id": id,
        "object": "chat.completion",
        "created": 1_741_000_000,
        "model": "gpt-4o-mini-2024-07-18",
        "choices": [{"index": 0, "message": said, "logprobs": None, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": 1400,
            "completion_tokens": 30,
            "total_tokens": 1430,
            "prompt_tokens_details": {"cached_tokens": 1024, "audio_tokens": 0},
            "completion_tokens_details": {"reasoning_tokens": 0, "audio_tokens": 0},
        },
        "service_tier": "default",
        "system_fingerprint": "fp_06737a9306",
    }
    return json.dumps(completion)
