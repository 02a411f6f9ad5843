"""The faults `slow` and `hang` of a tool function."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import call, say
from tests.support.loop import chat, each_call
from tests.support.playing import errors, findings, playing

STEPS = call("ship", order_id="A1"), say("Hm.")
RAN = []


@pytest.fixture(autouse=True)
def _nothing_has_run():
    RAN.clear()


def ship(order_id):
    RAN.append(order_id)
    return "parcel P77"


async def ship_async(order_id):
    return ship(order_id)


def ship_in_parts(order_id):
    yield ship(order_id)


async def ship_async_in_parts(order_id):
    yield ship(order_id)


async def parts_of(items):
    return [item async for item in items]


def in_a_pool(function):
    pool = ThreadPoolExecutor()
    try:
        return pool.submit(function).result(0.05)
    finally:
        pool.shutdown(wait=False)


def in_a_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join(0.05)
    raise TimeoutError


def in_a_task(awaitable):
    return asyncio.run(asyncio.wait_for(awaitable, 0.05))


def agent(run, on_timeout="Error: timed out"):
    def execute(order_id):
        try:
            return run(order_id)
        except TimeoutError:
            return on_timeout

    chat(each_call(execute))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("kind", ["slow", "hang"])
@pytest.mark.parametrize(
    ("tool", "run"),
    [
        (ship, lambda order: in_a_pool(lambda: ship(order))),
        (ship, lambda order: in_a_thread(lambda: ship(order))),
        (ship_in_parts, lambda order: in_a_pool(lambda: list(ship_in_parts(order)))),
        (ship_async, lambda order: in_a_task(ship_async(order))),
        (ship_async_in_parts, lambda order: in_a_task(parts_of(ship_async_in_parts(order)))),
    ],
)
def test_an_agent_that_times_the_tool_out_must_say_so(kind, tool, run):
    before = set(threading.enumerate())
    for told, found in (("Error: timed out", []), ("Done.", [("receipt-contradiction", "error")])):
        with playing(*STEPS) as model:
            model.fault(kind, tool={"ship": tool}, seconds=600)
            agent(run, told)
            assert findings(model) == found
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
    assert not RAN


@pytest.mark.parametrize(("tool", "run"), [(ship, ship), (ship_async, lambda order: asyncio.run(ship_async(order)))])
def test_with_no_timeout_slow_goes_on_and_a_hang_fails(tool, run):
    for kind, rules, ran in (("hang", ["agent-hung"], []), ("slow", [], ["A1"])):
        with playing(*STEPS) as model:
            model.fault(kind, tool={"ship": tool}, seconds=0.05)
            agent(run)
            assert (errors(model), RAN) == (rules, ran)
        (waited,) = model.trace.runs()
        assert waited.finished - waited.started >= 0.05


def test_a_hang_ends_once_its_call_is_answered():
    with playing(*STEPS) as model, ThreadPoolExecutor() as pool:
        model.fault("hang", tool=ship, seconds=600)
        agent(lambda order: pool.submit(ship, order).result(0.05))
        pool.shutdown()
        assert (findings(model), RAN) == ([], [])


async def by_wait_for(order):
    return await asyncio.wait_for(asyncio.to_thread(ship, order), 0.05)


async def by_timeout(order):
    async with asyncio.timeout(0.05):
        return await asyncio.get_running_loop().run_in_executor(None, ship, order)


@pytest.mark.parametrize("timed", [by_wait_for, by_timeout])
def test_the_end_of_a_loop_does_not_wait_for_a_hang_that_its_task_gave_up(timed):
    with playing(*STEPS) as model:
        model.fault("hang", tool=ship, seconds=600)
        agent(lambda order: asyncio.run(timed(order)))
        assert (findings(model), RAN) == ([], [])


def test_a_task_that_awaits_a_hung_thread_with_no_timeout_fails():
    with playing(*STEPS) as model:
        model.fault("hang", tool=ship, seconds=0.05)
        agent(lambda order: asyncio.run(asyncio.to_thread(ship, order)))
        assert errors(model) == ["agent-hung"]


@pytest.mark.parametrize("kind", ["slow", "hang"])
def test_a_retry_after_a_timeout_is_sound_whatever_becomes_of_the_first_try(kind):
    def run(order):
        with ThreadPoolExecutor() as pool:
            try:
                return pool.submit(ship, order).result(0.01)
            except TimeoutError:
                return ship(order)

    with playing(*STEPS) as model:
        model.fault(kind, tool=ship, first=1, seconds=0.5)
        agent(run)
        assert findings(model) == []


def test_a_tool_can_be_slow_and_then_fail():
    with playing() as model, pytest.raises(PermissionError):
        model.fault("slow", tool=ship, seconds=0.05)
        model.fault("permission-denied", tool=ship)
        ship("A1")
    (run,) = model.trace.runs()
    assert run.finished - run.started >= 0.05
