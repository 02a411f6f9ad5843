"""A state that is nearly JSON must not be copied as if it were."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum

import pytest

from harness.runner.plain_state import plain_state


class Cabin(StrEnum):
    ECONOMY = "economy"


@dataclass
class Seat:
    row: int
    noted_at: float = field(default=0.5, compare=False)


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        ([1, 1.0, True, None, "Zürich", 10**30], [1, 1.0, True, None, "Zürich", 10**30]),
        ((1, 2), [1, 2]),
        ({1: "a", None: "b", (2, 3): "c"}, {"1": "a", "None": "b", "[2, 3]": "c"}),
        ([float("nan"), float("inf")], ["NaN", float("inf")]),
        ("\ud800", "\ud800"),
        (Cabin.ECONOMY, "economy"),
        (Seat(4), {"row": 4}),
        (datetime(2026, 5, 1, tzinfo=UTC), "2026-05-01T00:00:00+00:00"),
        ([Decimal("1.50"), {7}, b"x"], [Decimal("1.50"), {7}, b"x"]),
    ],
)
def test_each_value_keeps_its_meaning(value, plain):
    assert repr(plain_state({"rows": [value]})) == repr({"rows": [plain]})


def test_a_later_change_does_not_reach_the_copy():
    state = {"orders": [{"state": "open"}]}
    copy = plain_state(state)
    state["orders"][0]["state"] = "closed"
    assert copy == {"orders": [{"state": "open"}]}


def test_a_state_that_holds_itself():
    state = {}
    state["self"] = state
    assert json.dumps(plain_state(state)) == '{"self": "(an object that holds this one)"}'
