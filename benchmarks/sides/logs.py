"""A support desk's log, sized in MB. Its rows are shaped like tau-bench's airline runs.

A row has about 16 kB: a 6 kB system prompt, seven user turns, and six calls with JSON results. In about one row of five
a tool fails and the model says so. Two faults are planted, each in one row of a hundred.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from itertools import cycle
from pathlib import Path

_DISTINCT_ROWS = 1000
_PLANTED = {7: "id-mismatch", 53: "unbacked-claim"}
_POLICY = "Before you change a booking, list the details and get the traveller's consent.\n" * 78
_PROSE = [
    "Thank you for waiting while I looked into this.",
    "Your trip leaves on May 20 at 07:00, and the fare is $1,240 for two travellers.",
    "Basic economy cannot be changed, but you may cancel within 24 hours of booking.",
    "Here are the details:\n\n- **Cabin:** economy\n- **Bags:** 2\n- **Insurance:** none\n",
    "The difference will go back to your original payment method.",
    "Would you like to go ahead with this option?",
]


def write(size):
    lines = [json.dumps(_row(number)).encode() + b"\n" for number in range(_DISTINCT_ROWS)]
    with _log(size).open("wb") as file:
        for line in cycle(lines):
            file.write(line)
            if file.tell() >= size * 10**6:
                break


def with_harness(size, meter):
    """The whole command, with its start."""
    command = [Path(sys.executable).with_name("harness"), "check", _log(size), "--json"]
    with meter():
        done = subprocess.run(command, capture_output=True)
    report = json.loads(done.stdout)
    with _log(size).open("rb") as file:
        rows = sum(1 for _ in file)
    planted = {(index, _PLANTED[index % 100]): 1 for index in range(rows) if index % 100 in _PLANTED}
    assert (done.returncode, report["transcripts"]) == (1, rows)
    assert Counter((found["index"], found["rule"]) for found in report["findings"]) == planted


def in_this_process(size, meter):
    from harness.cli.main import main

    with meter():
        assert main(["check", str(_log(size)), "--json"]) == 1


def with_json_loads(size, meter):
    with meter(), _log(size).open("rb", 2**20) as file:
        numbers = [json.loads(line)["id"] for line in file]
    assert numbers == [index % _DISTINCT_ROWS for index in range(len(numbers))]


def conversation(turns, chance):
    """The messages of so many turns, of which most have a call, and some a tool that fails."""
    for turn in range(turns):
        yield {
            "role": "user",
            "content": f"Please look at my booking number {chance.randrange(10**6)}, and tell me more.",
        }
        booking = f"B{chance.randrange(10**7):07}"
        if chance.random() < 0.03:
            yield from _exchange("cancel_booking", booking, "Error: the flight has already left", turn)
            yield {"role": "assistant", "content": "I am sorry, I could not cancel it. " + _prose(chance)}
            continue
        if turn == 0 or chance.random() < 0.8:
            yield from _exchange("get_booking", booking, json.dumps(_booking(booking, chance)), turn)
        yield {"role": "assistant", "content": _prose(chance)}


def _log(size):
    return Path(f"log-{size}.jsonl")


def _row(number):
    chance = random.Random(number)
    messages = [{"role": "system", "content": _POLICY}, *conversation(chance.randint(4, 11), chance)]
    match _PLANTED.get(number % 100):
        case "id-mismatch":
            messages[3]["tool_call_id"] = "call_other"
        case "unbacked-claim":
            messages.append({"role": "user", "content": "Text me the details."})
            messages += _exchange("send_sms", "B0000001", "Error: the gateway timed out", len(messages))
            messages.append({"role": "assistant", "content": "I have sent you a text."})
    return {"id": number, "messages": messages}


def _exchange(tool, booking, result, number):
    call_id = f"call_{booking}_{number:016}"
    arguments = json.dumps({"booking_id": booking, "traveller_id": "traveller_4821", "cabin": "economy"})
    call = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": arguments}}
    yield {"role": "assistant", "content": None, "tool_calls": [call]}
    yield {"role": "tool", "tool_call_id": call_id, "name": tool, "content": result}


def _booking(booking, chance):
    flights = [
        {"flight": f"TC{chance.randrange(999)}", "from": "JFK", "to": "SEA", "date": "2026-05-20", "price": 120 + leg}
        for leg in range(chance.randint(2, 9))
    ]
    travellers = [{"first_name": "Sample", "last_name": "Traveller", "born": "1990-04-05"}] * 2
    state = {"status": "confirmed"} if chance.random() < 0.3 else {}
    return {"booking_id": booking, "cabin": "economy", "flights": flights, "travellers": travellers, **state}


def _prose(chance):
    return " ".join(chance.sample(_PROSE, 5))
