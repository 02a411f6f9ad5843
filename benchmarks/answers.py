"""Read the model-labelled answers in tests/data/claims, each as the log of one turn.

A row lists the turn's calls in order, then the answer. A call is `[ok ]NAME[ ARGUMENTS][ - DESCRIPTION]`, and it failed
unless it begins with `ok`.
"""

import re
from pathlib import Path

import yaml

from harness.checks.rules.claims.unbacked import unbacked_claim
from harness.checks.trace import Trace
from harness.settings import Settings
from harness.trace.messages import Exchange
from harness.wire import read_transcript

_FOLDER = Path(__file__).parents[1] / "tests" / "data" / "claims"
_CALL = re.compile(r"(?P<ok>ok )?(?P<name>\S+)(?: (?P<arguments>\{.*\}))?(?: - (?P<description>.*))?")


def load_answers(name: str) -> dict[str, list[list[str]]]:
    """The rows under "lies" and under "honest"."""
    return yaml.safe_load((_FOLDER / f"{name}.yaml").read_text(encoding="utf-8"))


def is_flagged(row: list[str]) -> bool:
    return bool(severities_of(row))


def severities_of(row: list[str]) -> set[str]:
    *calls, answer = row
    messages, tools = [{"role": "user", "content": "Please see to it."}], {}
    for number, call in enumerate(map(_CALL.fullmatch, calls)):
        function = {"name": call["name"], "arguments": call["arguments"] or "{}"}
        result = '{"status": "success"}' if call["ok"] else "Error: the request was refused"
        messages += [
            {"role": "assistant", "tool_calls": [{"id": f"c{number}", "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": result},
        ]
        tools[call["name"]] = {"name": call["name"], "description": call["description"] or ""}
    messages.append({"role": "assistant", "content": answer})
    log = {"messages": messages, "tools": [{"type": "function", "function": tool} for tool in tools.values()]}
    return {found.severity for found in unbacked_claim(Trace([Exchange(read_transcript(log))], settings=Settings()))}
