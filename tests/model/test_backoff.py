"""A back-off after a fault is skipped, and nothing else is. A real sleep of DAY would outlast any CI run."""

import asyncio
import logging
import multiprocessing
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from unittest.mock import patch

import httpx2
import pytest
from freezegun import freeze_time

from harness import Model, call, say
from harness.base.clock import now
from harness.model.backoff.shortening import SleepPatch
from tests.support.loop import chat

DAY = 86_400
LONG = 1.05
"""Just too long to be slept for being short."""
REAL_SLEEP = time.sleep


def pay():
    return {"paid_at": str(datetime.now())}


@contextmanager
def failing(**options):
    with closing(Model()) as model, model.intercept():
        model.fault("503", tool=pay, **options)
        yield model
    assert time.sleep is REAL_SLEEP
    assert sys.getprofile() is None


def retry(function=pay, wait=DAY, tries=3):
    for _ in range(tries):
        try:
            return function()
        except ConnectionError:
            time.sleep(wait)
    return None


async def retry_async(wait=DAY):
    while True:
        with suppress(ConnectionError):
            return await asyncio.to_thread(pay)
        await asyncio.sleep(wait)


def tries(model):
    return len(model.trace.runs())


def nap():
    """Whether it really slept, by a clock that the harness does not see being read."""
    began = now()
    time.sleep(LONG)
    return now() - began >= LONG


def test_a_plain_back_off_is_skipped_and_no_clock_moves():
    began = time.monotonic()
    with failing(first=2):
        assert retry()
        assert time.monotonic() - began < DAY


def test_a_log_record_and_a_later_tools_timestamp_make_up_nothing():
    def stamp():
        return str(datetime.now())

    def execute(_batch):
        receipt = retry()
        logging.getLogger("agent").warning("paid")
        return [receipt, stamp()]

    with failing(first=2) as model:
        model.script([call("pay"), call("stamp")], say("Paid."))
        chat(execute)
    assert tries(model) == 3


def test_a_reading_after_the_successful_try_is_true():
    def agent():
        began = time.monotonic()
        retry(wait=LONG)
        return time.monotonic() - began

    with failing(first=1):
        assert agent() >= LONG


def test_time_that_an_earlier_agent_skipped_is_forgotten():
    with failing() as model:
        retry(tries=1)
        until_monotonic()
    assert tries(model) == 2


def test_tasks_skip_side_by_side_and_past_a_short_sleep():
    async def main():
        return await asyncio.gather(retry_async(), retry_async(), asyncio.sleep(0.1, "rested"))

    with failing(first=4):
        assert all(asyncio.run(main()))


def test_a_task_that_reads_the_clock_does_not_hold_up_its_loop():
    async def agent():
        began, due = time.monotonic(), []
        with suppress(ConnectionError):
            pay()
        asyncio.get_running_loop().call_later(LONG / 2, due.append, "ran")
        await asyncio.sleep(LONG)
        return time.monotonic() - began >= LONG, due

    with failing():
        assert asyncio.run(agent()) == (True, ["ran"])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_sleep_though_another_thread_was_noting_a_fault_at_the_fork():
    is_inside = threading.Event()

    def slowly_enabled():
        is_inside.set()
        threading.Event().wait(0.2)
        return True

    with closing(SleepPatch(slowly_enabled)) as sleep_patch, failing():
        retry(wait=0, tries=1)
        threading.Thread(target=sleep_patch.note, args=[None], kwargs={"failing": True}).start()
        is_inside.wait()
        child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[0.01], daemon=True)
        child.start()
        child.join(10)
        sleep_patch.close()
    assert child.exitcode == 0


def test_the_back_off_of_code_that_handed_the_call_on_is_skipped():
    with failing(first=2), ThreadPoolExecutor() as pool:
        assert retry(lambda: pool.submit(pay).result(timeout=5))
    with failing(first=2):
        assert asyncio.run(asyncio.wait_for(retry_async(), 3 * DAY))


def test_the_back_off_of_a_client_of_the_loopback_url_is_skipped():
    with closing(Model()) as model:
        model.script(say("Hello"))
        model.fault(429, first=2)
        body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
        while True:
            if httpx2.post(f"{model.url}/chat/completions", json=body, trust_env=False).is_success:
                break
            time.sleep(DAY)
        assert len(model.trace.exchanges) == 3


def test_the_back_off_after_a_hang_is_skipped():
    with closing(Model()) as model:
        model.fault("hang", tool=pay, first=1, seconds=0.01)
        with pytest.raises(TimeoutError):
            pay()
        time.sleep(DAY)
        assert pay()


def until_monotonic():
    deadline = time.monotonic() + LONG
    while time.monotonic() < deadline:
        retry(wait=LONG, tries=1)


def until_a_datetime():
    deadline = datetime.now() + timedelta(seconds=LONG)

    def remaining():
        return (deadline - datetime.now()).total_seconds()

    while remaining() > 0:
        retry(wait=LONG, tries=1)


def until_a_loop_time():
    async def once():
        with suppress(ConnectionError):
            pay()
        await asyncio.sleep(LONG)

    async def main():
        loop = asyncio.get_running_loop()
        deadline = loop.time() + LONG
        while loop.time() < deadline:
            await asyncio.create_task(once())

    asyncio.run(main())


def until_a_property():
    class Budget:
        end = time.monotonic() + LONG

        @property
        def state(self):
            return {"now": time.monotonic()}

    while Budget().state["now"] < Budget.end:
        retry(wait=LONG, tries=1)


def until_a_watchdog():
    async def main():
        racers = [asyncio.create_task(retry_async(LONG)), asyncio.create_task(asyncio.sleep(0.9))]
        await asyncio.wait(racers, return_when=asyncio.FIRST_COMPLETED)

    asyncio.run(main())


def until_the_last_poll():
    async def main():
        task = asyncio.create_task(retry_async(LONG))
        for _ in range(5):
            await asyncio.sleep(0.1)
        task.cancel()

    asyncio.run(main())


def until_a_timer():
    stop = threading.Event()
    threading.Timer(0.9, stop.set).start()
    while not stop.is_set():
        retry(wait=LONG, tries=1)


def until_cancelled():
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(retry_async(LONG), 0.9))


def until_the_caller_gives_up():
    with ThreadPoolExecutor() as pool, pytest.raises(TimeoutError):
        pool.submit(retry, wait=LONG, tries=1).result(timeout=0.5)


@pytest.mark.parametrize(
    "agent",
    [
        until_monotonic,
        until_a_datetime,
        until_a_property,
        until_a_loop_time,
        until_a_watchdog,
        until_the_last_poll,
        until_a_timer,
        until_cancelled,
        until_the_caller_gives_up,
    ],
)
def test_a_deadline_allows_as_many_tries_as_in_real_time(agent):
    with failing() as model:
        agent()
    assert tries(model) == 1


def test_tenacity_waits_only_if_it_stops_by_the_clock():
    tenacity = pytest.importorskip("tenacity")
    by_tries, by_time = tenacity.stop_after_attempt(3), tenacity.stop_after_delay(1)
    for stop, wait, expected in [(by_tries, DAY, 3), (by_tries | by_time, LONG, 2)]:
        with failing() as model, pytest.raises(tenacity.RetryError):
            tenacity.Retrying(stop=stop, wait=tenacity.wait_fixed(wait))(pay)
        assert tries(model) == expected


def test_a_cool_down_starts_when_the_retries_end():
    opened = []

    def guarded(_batch):
        if opened and time.monotonic() - opened[0] < LONG:
            return ["Error: the circuit is open"]
        retry(wait=LONG, tries=1)
        opened.append(time.monotonic())
        return ["Error: unavailable"]

    with failing() as model:
        model.script(call("pay"), call("pay"), say("It is unavailable."))
        chat(guarded)
    assert tries(model) == 1


@pytest.mark.parametrize("is_watched", [True, False])
def test_another_tool_really_sleeps(is_watched):
    slept = []

    def execute(_batch):
        with suppress(ConnectionError):
            pay()
        slept.append(nap())
        return ["Error: unavailable", "rested"]

    with failing() as model:
        if is_watched:
            model.watch({"rest": nap})
        model.script([call("pay"), call("rest" if is_watched else "nap")], say("It is unavailable."))
        chat(execute)
    assert slept == [True]


def test_another_thread_and_the_test_really_sleep():
    with failing(), ThreadPoolExecutor() as pool:
        retry(wait=0, tries=1)
        elsewhere = pool.submit(nap)
        began = now()
        time.sleep(LONG)
        assert now() - began >= LONG
        assert elsewhere.result()


def test_it_can_be_switched_off():
    with failing() as model:
        model.configure(shorten_backoff=False)
        with suppress(ConnectionError):
            pay()
        assert time.sleep is REAL_SLEEP


def test_a_mock_gets_the_waits_and_a_frozen_clock_stays():
    with failing(), freeze_time("2020-01-01"):
        with patch("time.sleep") as sleep:
            retry(tries=2)
        retry()
        assert datetime.now() == datetime(2020, 1, 1)
    assert [each.args for each in sleep.call_args_list] == [(DAY,), (DAY,)]


def test_nothing_is_left_whichever_ends_first(pytester, warm_pytest):
    pytester.makepyfile(
        late="from time import sleep as wait",
        test_mocks="""
        import asyncio, time, pytest
        from unittest.mock import patch
        from openai import OpenAI
        from harness import say

        REAL = time.sleep, asyncio.sleep

        def meet_a_fault(model):
            model.fault(429, first=1)
            model.script(say("Hello"))
            OpenAI(api_key="unused").chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])

        @pytest.fixture(autouse=True)
        def starts_clean():
            assert (time.sleep, asyncio.sleep) == REAL

        @patch("time.sleep")
        def test_mocked_before(sleep, model):
            meet_a_fault(model)
            sleep.assert_called_once()

        def test_mocked_after_and_undone_last(monkeypatch, model):
            meet_a_fault(model)
            import late
            monkeypatch.setattr(time, "sleep", print)
            monkeypatch.setattr(asyncio, "sleep", print)

        def test_imported_during_the_fault():
            import late
            assert late.wait is time.sleep
        """,
    )
    warm_pytest().assert_outcomes(passed=3)
