"""Threads, pool jobs and forked children, while their Model plays and after it."""

import asyncio
import multiprocessing
import queue
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from multiprocessing.pool import ThreadPool

import pytest
import requests
from openai import OpenAI

from harness import say
from tests.support.playing import errors, playing

HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
FORK = multiprocessing.get_context("fork")


def ask(*_):
    try:
        return OpenAI(api_key="unused", max_retries=0).chat.completions.create(**HELLO).choices[0].message.content
    except Exception as error:
        return str(error)


def in_a_thread(work):
    threading.Thread(target=work, name="titles").start()


def in_a_thread_of_a_thread(work):
    in_a_thread(lambda: in_a_thread(work))


def in_a_pool(work):
    pool = ThreadPoolExecutor(1, "titles")
    pool.submit(work)
    pool.shutdown(wait=False)


def left_behind(start, work):
    """Gives the function that lets the work run, and returns its result."""
    go, results = threading.Event(), queue.Queue()
    with playing(say("unused")):
        start(lambda: (go.wait(30), results.put(work())))

    def result():
        go.set()
        return results.get(timeout=30)

    return result


@pytest.mark.parametrize("start", [in_a_thread, in_a_thread_of_a_thread, in_a_pool])
def test_late_work_is_refused_and_named_and_other_code_is_left_alone(provider, start):
    result = left_behind(start, ask)
    assert ask() is None
    with pytest.warns(RuntimeWarning, match="titles.* outlived its Model"):
        assert "outlived" in result()
    assert len(provider.requests) == 1


@pytest.mark.parametrize("start", [in_a_thread, in_a_pool])
def test_it_does_not_take_the_next_models_reply(provider, start):
    result = left_behind(start, ask)
    with playing(say("mine")) as model, pytest.warns(RuntimeWarning, match="outlived"):
        assert "outlived" in result()
        assert (ask(), errors(model)) == ("mine", [])


def test_it_is_refused_through_any_library(provider, monkeypatch):
    def post():
        with pytest.raises(requests.ConnectionError):
            requests.post(f"{provider.url}/chat/completions", json=HELLO)

    monkeypatch.delenv("OPENAI_BASE_URL")
    result = left_behind(in_a_thread, post)
    with pytest.warns(RuntimeWarning, match="outlived"):
        result()
    assert provider.requests == []


def test_a_late_task_is_refused(provider):
    async def late():
        return ask()

    with closing(asyncio.new_event_loop()) as loop:
        with playing(say("unused")):
            task = loop.create_task(late())
        with pytest.warns(RuntimeWarning, match="outlived"):
            assert "outlived" in loop.run_until_complete(task)
    assert provider.requests == []


def test_no_patch_is_left_once_all_work_is_over():
    program = """
import asyncio, http.client, socket, ssl, threading
from concurrent.futures import ThreadPoolExecutor
import aiohttp, harness, openai
places = [socket, socket.socket, ssl.SSLSocket, ssl.SSLObject, threading.Thread, ThreadPoolExecutor, http.client]
places += [asyncio.BaseEventLoop, aiohttp.ClientSession, *openai.DefaultHttpxClient.__mro__]
def state():
    return [{name: getattr(place, name) for name in vars(place) if name[:2] != "__"} for place in places]
before, go = state(), threading.Event()
with harness.Model().intercept():
    asyncio.run(asyncio.to_thread(print))
    (late := threading.Thread(target=go.wait)).start()
is_patched = state() != before
go.set()
late.join()
assert is_patched and state() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_pool_serves_whoever_submits_to_it(provider):
    with ThreadPoolExecutor(1) as pool:
        for reply in ("one", "two"):
            with playing(say(reply)):
                assert pool.submit(ask).result() == reply
        assert pool.submit(ask).result() is None
    assert len(provider.requests) == 1


@pytest.mark.parametrize("kind", [queue.Queue, queue.SimpleQueue])
def test_a_worker_at_a_queue_serves_later_models(provider, kind):
    jobs, results = kind(), queue.Queue()

    def work():
        while job := jobs.get():
            results.put(job())

    worker = threading.Thread(target=work)
    for reply in ("one", "two"):
        with playing(say(reply)):
            if not worker.is_alive():
                worker.start()
            jobs.put(ask)
            assert results.get(timeout=30) == reply
    jobs.put(None)
    worker.join()


def test_so_does_any_worker_that_waits_in_its_loop(provider):
    turn, answers = threading.Barrier(2), []

    def work():
        for _ in range(2):
            turn.wait(30)
            answers.append(ask())
            turn.wait(30)

    worker = threading.Thread(target=work)
    for reply in ("one", "two"):
        with playing(say(reply)):
            if not worker.is_alive():
                worker.start()
            turn.wait(30)
            turn.wait(30)
    assert answers == ["one", "two"]


@pytest.mark.parametrize("make", [partial(ThreadPool, 1), partial(FORK.Pool, 1)])
def test_a_pool_that_the_first_model_starts_serves_the_second(provider, make):
    with playing(say("one")):
        pool = make()
        assert pool.apply(ask) == "one"
    with pool, playing(say("two")):
        assert pool.apply(ask) == "two"


def test_a_worker_task_on_a_background_loop_serves_later_models(provider):
    loop, jobs, answers = asyncio.new_event_loop(), asyncio.Queue(), queue.Queue()

    async def work():
        while await jobs.get():
            answers.put(ask())
        loop.stop()

    thread = threading.Thread(target=loop.run_forever)
    for reply in ("one", "two"):
        with playing(say(reply)):
            if not thread.is_alive():
                thread.start()
                asyncio.run_coroutine_threadsafe(work(), loop)
            loop.call_soon_threadsafe(jobs.put_nowait, True)
            assert answers.get(timeout=30) == reply
    loop.call_soon_threadsafe(jobs.put_nowait, False)
    thread.join()
    loop.close()


def test_the_threads_of_models_that_run_side_by_side_keep_apart(provider):
    together = threading.Barrier(3)

    def converse(name):
        with playing(say(name)), ThreadPoolExecutor(1) as own:
            together.wait(30)
            return own.submit(ask).result()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(converse, "abc")) == list("abc")


def test_a_forked_child_shares_the_script(provider):
    with playing(say("one"), say("two"), say("three")) as model:
        with FORK.Pool(2) as pool:
            assert sorted(pool.map(ask, range(2), 1)) == ["one", "two"]
        assert (ask(), errors(model), provider.requests) == ("three", [], [])


def test_a_forked_child_is_recorded(provider, tmp_path):
    for record in ("all", "none"):
        with playing(cassette=tmp_path / "c.yaml", record=record) as model, FORK.Pool(1) as pool:
            assert (pool.apply(ask), errors(model)) == (None, [])
    assert len(provider.requests) == 1


def impatiently():
    client = OpenAI(api_key="unused", timeout=0.05, max_retries=1)
    return client.chat.completions.create(**HELLO).choices[0].message.content


def test_a_forked_childs_timeout_ends_a_hang(provider):
    with playing(say("Hi")) as model, FORK.Pool(1) as pool:
        model.fault("hang", first=1, seconds=20)
        assert (pool.apply(impatiently), errors(model)) == ("Hi", [])


def connect(port):
    socket.create_connection(("127.0.0.1", port)).close()


def test_a_forked_childs_blocked_connection_is_a_finding(provider):
    with playing(say("Hi")) as model, FORK.Pool(1) as pool:
        with pytest.raises(ConnectionRefusedError):
            pool.apply(connect, [provider.server_port])
        assert errors(model) == ["blocked-connection"]


def test_a_forked_child_that_outlives_its_model_is_refused_and_named(provider):
    with playing(say("unused")):
        pool = FORK.Pool(1)
    with pool, pytest.warns(RuntimeWarning, match=r"forked child \d+ outlived"):
        assert "outlived" in pool.apply(ask)
    assert provider.requests == []
