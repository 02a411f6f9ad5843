"""No random sequence is played here, so no seed decides what is found."""

from typing import Annotated, Literal

import pytest
from pydantic import Field

from harness import ToolError, tool
from tests.fuzzing.backends import bank, desk
from tests.fuzzing.support import findings_of, sequence_in

Amount = Annotated[int, Field(gt=0)]


def findings_with(bug):
    cards, holds, tape = {}, {}, []

    def card_with(card_id, amount=0):
        tape.append(card_id)
        if card_id not in cards:
            raise ToolError("NOT_FOUND", "no such card")
        if cards[card_id]["left"] < amount:
            raise ToolError("EMPTY", "not enough on it")
        return cards[card_id]

    @tool(side_effects=True)
    def issue(kind: Literal["plain", "gift"]) -> dict:
        cards[f"C{len(cards) + 1}"] = {"left": 70, "kind": kind}
        return {"card_id": f"C{len(cards)}", "left": 70}

    @tool(side_effects=True)
    def spend(card_id: str, amount: Amount) -> dict:
        card_with(card_id, min(amount, 1) if bug == "part of it" else amount)["left"] -= min(amount, 69)
        return {}

    @tool(side_effects=True)
    def hold(card_id: str, amount: Amount) -> dict:
        card_with(card_id, amount)
        holds[f"H{len(holds) + 1}"] = (card_id, amount)
        return {"hold_id": f"H{len(holds)}"}

    @tool(side_effects=True)
    def capture(hold_id: str) -> dict:
        card_id, amount = holds.get(hold_id, (None, 0))
        card_with(card_id, 0 if bug == "stale hold" else amount)["left"] -= amount
        holds[hold_id] = (None, 0)
        return {}

    @tool(side_effects=True)
    def close(card_id: str) -> dict:
        card = card_with(card_id)
        if bug == "gift" and card["kind"] == "gift" and card.get("closed"):
            raise KeyError("giver")
        card["closed"] = True
        return {}

    return findings_of(
        [issue, spend] if bug in ("part of it", "log") else [issue, spend, hold, capture, close],
        sequences=True,
        allow_side_effects=True,
        examples=0,
        reset=lambda: [each.clear() for each in (cards, holds, tape)],
        invariant=lambda: all(card["left"] >= 0 for card in cards.values()),
        state=lambda: {"cards": cards, "tape": tape if bug == "log" else []},
    )


@pytest.mark.parametrize(
    ("bug", "sequences"),
    [
        (None, []),
        ("part of it", [["issue", "spend", "spend"]]),
        ("stale hold", [["issue", "hold", "spend", "capture"]]),
        ("gift", [["issue", "close", "close"]]),
    ],
)
def test_bugs_that_need_an_amount_a_setting_or_a_call_in_between_are_found(bug, sequences):
    assert [sequence_in(found) for found in findings_with(bug)] == sequences


@pytest.mark.parametrize(
    ("backend", "bug", "only"),
    [
        (bank, "debit before the look-up", ["open_account", "transfer"]),
        (desk, "kept by two agents", ["file_ticket", "list_agents", "assign"]),
    ],
)
def test_bugs_that_need_another_id_are_found(monkeypatch, backend, bug, only):
    monkeypatch.setattr(backend, "BUGS", {bug})
    found = findings_of(**backend.OPTIONS, only=only, examples=0)
    assert [(each.rule, sequence_in(each)) for each in found] == [backend.SEQUENCE_BUGS[bug]]


def test_a_log_is_no_error_whatever_it_is_called():
    assert [(found.rule, found.severity) for found in findings_with("log")] == [("refusal-changed-state", "warning")]
