"""Cases of three calls in any order. One output in five is wrong: a value, a tool's name, or a missing call.

The harness reads both files inside the meter. The peers get their inputs in memory, already in their own shape.
"""

import csv
import json
import random
from pathlib import Path


def write(size):
    cases, outputs = (Path(name) for name in _files(size))
    with cases.open("w") as case_file, outputs.open("w") as output_file:
        for number, (expected, made) in enumerate(_pairs(size)):
            case = {"id": f"case-{number}", "prompt": f"Refund order SO{number:06} and text me", "expect": expected}
            print(json.dumps(case), file=case_file)
            print(json.dumps({"id": case["id"], "tool_calls": list(map(_as_sent, made))}), file=output_file)


def with_function(size, meter):
    import harness

    cases, outputs = _files(size)
    with meter():
        frame = harness.score(cases, outputs=outputs)
    assert list(frame["passed"]) == _truth(size)


def with_command(size, meter):
    from harness.cli.main import main

    cases, outputs = _files(size)
    with meter():
        status = main(["score", cases, "--outputs", outputs, "--out", "scored"])
    assert status == 0
    with Path("scored/results.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["passed"] == "true" for row in csv.DictReader(file)] == _truth(size)


def with_agentevals(size, meter):
    from agentevals.trajectory.match import create_trajectory_match_evaluator

    def as_messages(calls):
        sent = [{"id": f"call_{n}", "type": "function", "function": _as_sent(call)} for n, call in enumerate(calls)]
        return [{"role": "assistant", "content": "", "tool_calls": sent}]

    pairs = [(as_messages(expected), as_messages(made)) for expected, made in _pairs(size)]
    evaluate = create_trajectory_match_evaluator(trajectory_match_mode="unordered")
    with meter():
        passed = [evaluate(outputs=made, reference_outputs=expected)["score"] for expected, made in pairs]
    assert passed == _truth(size)


def with_tool_scorer(size, meter):
    from toolscore import evaluate

    def renamed(calls):
        return [{"tool": call["name"], "args": call["arguments"]} for call in calls]

    pairs = [(renamed(expected), renamed(made)) for expected, made in _pairs(size)]
    with meter():
        passed = [evaluate(expected, made).argument_f1 == 1 for expected, made in pairs]
    assert passed == _truth(size)


def _files(size):
    return f"cases-{size}.jsonl", f"outputs-{size}.jsonl"


def _truth(size):
    return [number % 5 != 1 for number in range(size)]


def _pairs(size):
    chance = random.Random(0)
    for number, is_right in enumerate(_truth(size)):
        order = f"SO{number:06}"
        expected = [
            {"name": "query_order", "arguments": {"order_id": order}},
            {"name": "refund_order", "arguments": {"order_id": order, "amount": chance.randint(1, 500)}},
            {"name": "send_sms", "arguments": {"phone": f"555-01{number % 100:02}", "text": f"{order} is refunded"}},
        ]
        made = chance.sample(expected, 3)
        if not is_right:
            last = made.pop()
            wrong_value = {**last, "arguments": dict.fromkeys(last["arguments"], "wrong")}
            made += chance.choice([[wrong_value], [{**last, "name": "cancel_order"}], []])
        yield expected, made


def _as_sent(call):
    return {"name": call["name"], "arguments": json.dumps(call["arguments"])}
