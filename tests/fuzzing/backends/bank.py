"""Plain functions in an Executor, with random ids, a call log and a clock. It is sound while BUGS is empty."""

import time
import uuid
from typing import Annotated, Literal

from pydantic import Field

from harness import Executor, ToolError, tool

BUGS = set()
ACCOUNTS, CARDS, CALLS = {}, {}, []
TOTALS = {"paid_in": 0, "n": 0}
Amount = Annotated[int, Field(ge=1, le=10_000)]

# bug: (rule, the tools of the shortest sequence)
SEQUENCE_BUGS = {
    "debit before the look-up": ("invariant-broken", ["open_account", "transfer"]),
    "closed twice": ("invariant-broken", ["open_account", "close_account", "close_account"]),
    "fee for a refusal": ("refusal-changed-state", ["open_account", "withdraw"]),
    "limit adds up": ("not-idempotent", ["open_account", "set_limit", "set_limit"]),
    "card outlives account": ("tool-crashed", ["open_account", "issue_card", "close_account", "pay_by_card"]),
}


def reset():
    for table in (ACCOUNTS, CARDS, CALLS):
        table.clear()
    TOTALS["paid_in"] = 0


def money_is_conserved():
    held = sum(account["balance"] + account["fees"] for account in ACCOUNTS.values())
    assert held == TOTALS["paid_in"], f"the accounts hold {held} of {TOTALS['paid_in']}"


def account_for(tool_name, account_id, *, may_be_closed=False):
    CALLS.append(tool_name)
    TOTALS["n"] += 1
    if account_id not in ACCOUNTS:
        raise ToolError("NO_SUCH_ACCOUNT", f"we have no account {account_id}")
    account = ACCOUNTS[account_id]
    account["checked"] = time.time()
    if account["status"] == "closed" and not may_be_closed:
        raise ToolError("CLOSED", "that account was closed")
    return account


def take(account, amount):
    if amount > account["balance"]:
        raise ToolError("INSUFFICIENT_FUNDS", "the balance is too low")
    account["balance"] -= amount


@tool(side_effects=True)
def open_account(kind: Literal["current", "savings"] = "current") -> dict:
    account_id = f"acc_{uuid.uuid4().hex[:8]}"
    ACCOUNTS[account_id] = {"id": account_id, "kind": kind, "status": "open", "balance": 50, "fees": 0, "limit": 0}
    TOTALS["paid_in"] += 50
    return {"account": {"id": account_id}}


@tool
def statement(account_id: str) -> dict:
    return {**ACCOUNTS.get(account_id, {}), "n": TOTALS["n"], "recent": CALLS[-3:]} if account_id in ACCOUNTS else {}


@tool(side_effects=True)
def withdraw(account_id: str, amount: Amount) -> dict:
    account = account_for("withdraw", account_id)
    if "fee for a refusal" in BUGS and amount > account["balance"]:
        account["balance"], account["fees"] = account["balance"] - 1, account["fees"] + 1
    take(account, amount)
    TOTALS["paid_in"] -= amount
    return {"balance": account["balance"]}


@tool(side_effects=True)
def transfer(source: str, target: str, amount: Amount) -> dict:
    payer = account_for("transfer", source)
    if source == target:
        raise ToolError("SAME_ACCOUNT", "the two accounts are one")
    if "debit before the look-up" not in BUGS:
        account_for("transfer", target)
    take(payer, amount)
    account_for("transfer", target)["balance"] += amount
    return {"moved": amount}


@tool(side_effects=True, idempotent=True)
def set_limit(account_id: str, limit: Amount) -> dict:
    account = account_for("set_limit", account_id)
    was_changed = account["limit"] != limit
    account["limit"] = limit + (account["limit"] if "limit adds up" in BUGS else 0)
    return {"changed": was_changed and not BUGS, "request_id": uuid.uuid4().hex}


@tool(side_effects=True)
def issue_card(account_id: str) -> str:
    account_for("issue_card", account_id)
    card = f"card-{uuid.uuid4().int % 10**6}"
    CARDS[card] = account_id
    return card


@tool(side_effects=True, idempotency_key="reference")
def pay_by_card(card: str, amount: Amount, reference: str = "") -> dict:
    if card not in CARDS:
        raise ToolError("NO_SUCH_CARD", "the card was declined")
    account = account_for("pay_by_card", CARDS[card], may_be_closed="card outlives account" in BUGS)
    limit = account["limit"]
    take(account, amount)
    TOTALS["paid_in"] -= amount
    return {"limit": limit}


@tool(side_effects=True)
def close_account(account_id: str) -> dict:
    account = account_for("close_account", account_id, may_be_closed="closed twice" in BUGS)
    paid_out = account.setdefault("paid_out", account["balance"])
    account.pop("limit", None)
    account.update(status="closed", balance=0)
    TOTALS["paid_in"] -= paid_out
    return {"status": "closed", "paid_out": paid_out}


EXECUTOR = Executor([close_account, pay_by_card, transfer, withdraw, set_limit, issue_card, statement, open_account])
OPTIONS = {
    "target": EXECUTOR,
    "allow_side_effects": True,
    "sequences": True,
    "reset": reset,
    "invariant": money_is_conserved,
}
