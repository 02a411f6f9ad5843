"""Consent and idempotency keys: a side effect happens when it was agreed to, and once."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Executor, ToolError, UsageError, expect_receipt, tool


@pytest.fixture
def paid():
    return []


@pytest.fixture
def careful(paid):
    @tool(needs_consent=True)
    def refund(amount: int):
        paid.append(amount)
        return "refunded"

    return Executor([refund])


def test_a_call_is_held_until_it_is_confirmed_and_then_runs_once(careful, paid):
    held = careful.execute("refund", {"amount": 5}, "c1")
    expect_receipt(held)
    assert (held.status, paid) == ("pending", [])
    assert [(call.id, call.name, call.arguments) for call in careful.pending] == [("c1", "refund", {"amount": 5})]

    done = careful.confirm("c1")
    assert (done.status, done.call_id, paid, careful.pending) == ("success", "c1", [5], [])
    with pytest.raises(UsageError, match="no call is pending"):
        careful.confirm("c1")


def test_a_canceled_call_never_runs(careful, paid):
    careful.execute("refund", {"amount": 5}, "c1")
    careful.execute("refund", {"amount": 6}, "c2")
    receipt = careful.cancel("c1")
    expect_receipt(receipt)
    with pytest.raises(UsageError, match="unknown pending call 'c1'"):
        careful.confirm("c1")
    asyncio.run(careful.aconfirm("c2"))
    assert (receipt.status, paid) == ("canceled", [6])


def test_consent_to_one_call_does_not_release_another_with_its_id(careful, paid):
    careful.execute("refund", {"amount": 5}, "c1")
    assert careful.execute("refund", {"amount": 500}, "c1").error.code == "ALREADY_PENDING"
    careful.confirm("c1")
    assert paid == [5]


def test_the_user_is_not_asked_about_an_invalid_call(careful):
    assert careful.execute("refund", {"amount": "all"}).error.code == "INVALID_ARGUMENTS"
    assert careful.pending == []


def till(paid, *, before=lambda: None, after=lambda: None):
    @tool(side_effects=True, idempotency_key="key")
    def pay(amount: int, key: str = ""):
        before()
        paid.append(amount)
        after()
        return {"payment": len(paid)}

    return Executor([pay])


def test_a_repeated_key_gets_the_first_result_under_its_own_call_id(paid):
    executor = till(paid)
    executor.execute("pay", {"amount": 5, "key": "a"}, "c1").data.clear()
    again = executor.execute("pay", '{"key": "a", "amount": 5.0}', "c2")
    assert (again.call_id, again.data, paid) == ("c2", {"payment": 1}, [5])
    assert executor.execute("pay", {"amount": 6, "key": "a"}).error.code == "IDEMPOTENCY_CONFLICT"


def test_only_calls_with_the_same_key_are_duplicates(paid):
    executor = till(paid)
    for key in ("", "", "a", "b"):
        executor.execute("pay", {"amount": 1, "key": key})
    for _ in range(2):
        executor.execute("pay", {"amount": 2}, idempotency_key="from the caller")
    assert paid == [1, 1, 1, 1, 2]


def test_concurrent_duplicates_wait_for_the_first(paid):
    together = threading.Barrier(9)
    executor = till(paid, before=together.wait, after=lambda: threading.Event().wait(0.05))

    def in_a_thread(_):
        together.wait()
        return executor.execute("pay", {"amount": 5, "key": "a"})

    async def in_tasks():
        return await asyncio.gather(*(executor.aexecute("pay", {"amount": 5, "key": "a"}) for _ in range(8)))

    with ThreadPoolExecutor(8) as pool:
        threads = pool.map(in_a_thread, range(8))
        receipts = [*asyncio.run(in_tasks()), *threads]
    assert ([receipt.data for receipt in receipts], paid) == ([{"payment": 1}] * 16, [5])


@pytest.mark.parametrize(("error", "runs"), [(TimeoutError(), 1), (KeyError(), 1), (ToolError("NO_FUNDS", "none"), 2)])
def test_a_key_is_freed_only_by_a_refusal(paid, error, runs):
    def fail():
        raise error

    executor = till(paid, after=fail)
    assert all(executor.execute("pay", {"amount": 5, "key": "a"}).error for _ in range(2))
    assert len(paid) == runs


def test_a_duplicate_is_not_left_waiting_when_the_first_caller_is_cancelled():
    async def scenario():
        started = asyncio.Event()

        async def pay():
            started.set()
            await asyncio.Event().wait()

        executor = Executor([pay])
        first, second = (asyncio.create_task(executor.aexecute("pay", idempotency_key="a")) for _ in range(2))
        await started.wait()
        first.cancel()
        return await asyncio.wait_for(second, 10)

    assert asyncio.run(scenario()).status == "canceled"
