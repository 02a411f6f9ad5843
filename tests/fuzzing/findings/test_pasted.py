"""Every regression test that the command prints fails in an empty file, and passes once the tool is fixed."""

import json
import re
import sys
from pathlib import Path

from tests.fuzzing.backends import depot

HALL = """
import secrets
BUGS = {bugs}
HOLDS, FREED = {{}}, []

def seats_are_freed_once():
    assert len(FREED) == len(set(FREED))

def hold_seat() -> str:
    HOLDS[key := "H" + secrets.token_hex(4) + "1"] = [7]
    return f"Your hold is {{key}}."

def release_hold(hold_id: str) -> str:
    if hold_id in HOLDS and (HOLDS[hold_id] or BUGS):
        HOLDS[hold_id].clear()
        FREED.append(hold_id)
    return "Released." if hold_id in HOLDS else "Error: no such hold"

def show_seat(hold_id: str) -> int | str:
    if hold_id not in HOLDS or not (HOLDS[hold_id] or BUGS):
        return "Error: no such hold"
    return HOLDS[hold_id][0]

TOOLS = [hold_seat, release_hold, show_seat]
"""


def save_tools(*, has_bugs):
    bugs = {"gift", "other reason"} if has_bugs else set()
    Path("pasted_depot.py").write_text(Path(depot.__file__).read_text().replace("BUGS = set()", f"BUGS = {bugs}"))
    Path("pasted_hall.py").write_text(HALL.format(bugs=has_bugs))


def test_each_fails_and_then_passes(cli, monkeypatch, output_of_pytest):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    save_tools(has_bugs=True)
    Path("known.jsonl").write_text(json.dumps(depot.KNOWN_CALL))
    findings = []
    for words in (
        "pasted_depot:dispatch --tools pasted_depot:TOOLS --known-calls known.jsonl --reset pasted_depot:reset "
        "--tool place_order --tool cancel_order",
        "pasted_hall:TOOLS --sequences --invariant pasted_hall:seats_are_freed_once",
    ):
        findings += cli("fuzz", *words.split(), "--examples", 0, "--json").json["findings"]
    del sys.modules["pasted_depot"], sys.modules["pasted_hall"]
    sequences = [(found["rule"], [call["name"] for call in found.get("sequence", ())]) for found in findings]
    assert sorted(sequences) == sorted(
        [
            ("invariant-broken", ["hold_seat", "release_hold", "release_hold"]),
            ("accepted-bad-call", []),
            ("accepted-bad-call", ["place_order", "cancel_order"]),
            ("tool-crashed", ["hold_seat", "release_hold", "show_seat"]),
        ]
    )
    for number, found in enumerate(findings):
        Path(f"test_{number}.py").write_text(found["regression_test"])
    before = output_of_pytest(Path.cwd())
    assert "\n4 failed" in before
    assert re.findall(r"^E +\S*CheckFailed: ([a-z-]+)  ", before, re.MULTILINE) == [found["rule"] for found in findings]
    save_tools(has_bugs=False)
    assert "\n4 passed" in output_of_pytest(Path.cwd())
