"""An agent that hangs is stopped, and named, whichever way it is run. Each hang here would last ten minutes."""

import asyncio
import json
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from freezegun import freeze_time
from openai import AsyncOpenAI, BadRequestError

import harness

AGENTS = """
import asyncio, sqlite3, time
from tests.support.agent import Agent, get_order

DATABASE = sqlite3.connect(":memory:")


def sleeps(prompt):
    time.sleep(600)

def spins(prompt):
    while True:
        pass

def swallows(prompt):
    try:
        time.sleep(600)
    except BaseException:
        time.sleep(600)

def polls(prompt):
    while True:
        try:
            time.sleep(600)
        except:
            pass

async def gathers_blocking_tools(prompt):
    await asyncio.gather(*[blocks_its_loop(prompt) for _ in range(3)], return_exceptions=True)

def retries_for_ever(prompt):
    agent = Agent()
    while True:
        try:
            agent.chat(prompt)
        except Exception:
            pass

async def awaits(prompt):
    await asyncio.sleep(600)

async def blocks_its_loop(prompt):
    time.sleep(600)

async def uses_the_tests_database(prompt):
    DATABASE.execute("SELECT 1")
    return Agent().chat(prompt)

def drives_the_current_loop(prompt):
    return asyncio.get_event_loop().run_until_complete(uses_the_tests_database(prompt))

def hangs_after_its_answer(prompt):
    Agent().chat(prompt)
    time.sleep(600)
"""


@pytest.fixture
def agents(project, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    project.makepyfile(hanging_agents=AGENTS)
    project.syspathinsert()
    return project


def run_scenario(project, agent, timeout):
    scenario = {"name": "a", "turns": [{"user": "Hi", "script": [{"say": "Hello."}]}]}
    document = {"agent": f"hanging_agents:{agent}", "settings": {"timeout": timeout}, "scenarios": [scenario]}
    project.makefile(".scenario.yaml", desk=json.dumps(document))
    return project.runpytest()


@pytest.mark.parametrize(
    "agent",
    ["sleeps", "spins", "swallows", "polls", "retries_for_ever", "awaits", "blocks_its_loop", "gathers_blocking_tools"],
)
def test_a_scenario_stops_a_hung_agent(agents, agent):
    before = sys.gettrace(), signal.getsignal(signal.SIGVTALRM)
    result = run_scenario(agents, agent, timeout=0.3)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*agent-hung*", "*the agent was stopped after 0.3 s of silence"])
    assert (sys.gettrace(), signal.getsignal(signal.SIGVTALRM)) == before


@pytest.mark.parametrize("agent", ["uses_the_tests_database", "drives_the_current_loop"])
def test_an_agent_under_a_limit_stays_in_the_tests_thread(agents, agent):
    asyncio.run(asyncio.sleep(0))  # as an earlier test may, which leaves the thread without a current loop
    run_scenario(agents, agent, timeout=300).assert_outcomes(passed=1)


def test_a_trial_in_pytest_is_stopped_and_shows_where_it_hung(agents):
    source = """
        from hanging_agents import get_order, hangs_after_its_answer

        def test_agent(gauntlet):
            gauntlet(hangs_after_its_answer, tool=get_order, timeout=2)
    """
    agents.makepyfile(test_mine=source)
    result = agents.runpytest("-k", "plain-call")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*agent-hung*", "*in hangs_after_its_answer", "*time.sleep(600)"])


def router(prompt):
    if prompt == "hang":
        threading.Event().wait(600)
    return []


async def async_router(prompt):
    if prompt == "hang":
        await asyncio.sleep(600)
    return []


async def blocking_router(prompt):
    return router(prompt)


@pytest.mark.parametrize("agent", [router, async_router, blocking_router])
def test_a_hung_sample_is_wrong_and_the_run_goes_on(cli, agent):
    Path("pyproject.toml").write_text("[tool.harness]\ntimeout = 1")
    cases = [{"id": prompt, "prompt": prompt, "expect": []} for prompt in ("before", "hang", "after")]
    frame = harness.score(cases, agent=agent)
    assert list(frame.passed) == [True, False, True]
    assert frame.message[1] == "the agent was stopped after 1 s of silence"


def test_a_program_has_the_same_limit(cli):
    Path("pyproject.toml").write_text("[tool.harness]\ntimeout = 0.3")
    Path("script.yaml").write_text("- say: Hello.")
    done = cli("exec", "--json", "--script", "script.yaml", "--", sys.executable, "-c", "import time; time.sleep(600)")
    assert (done.returncode, [found["rule"] for found in done.json["findings"]]) == (1, ["agent-hung"])


def test_code_can_still_be_traced_after_a_thread_was_left_behind(cli, warm_python):
    Path("pyproject.toml").write_text("[tool.harness]\ntimeout = 0.1")
    program = """
import sys, threading, harness
hang = lambda prompt: threading.Event().wait()
frame = harness.score([{"id": "a", "prompt": "Hi", "expect": []}], agent=hang, concurrency=2)
sys.settrace(lambda *_: None)
print((lambda: frame.reason[0])())
"""
    done = warm_python("-c", program)
    assert (done.returncode, done.stdout) == (0, "agent-hung\n")


def ask(client):
    return client.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])


@pytest.mark.parametrize("hangs", [True, False], ids=["hung", "left behind"])
def test_the_clean_up_of_a_cancelled_task_reaches_no_provider(cli, provider, hangs):
    Path("pyproject.toml").write_text("[tool.harness]\ntimeout = 1\nrules = {cassette-missing = 'off'}")
    client, refusals, tasks = AsyncOpenAI(api_key="unused"), [], []

    async def says_goodbye():
        try:
            await asyncio.sleep(600)
        finally:
            try:
                await ask(client)
            except BadRequestError as refusal:
                refusals.append(refusal)

    async def agent(prompt):
        tasks.append(asyncio.create_task(says_goodbye()))
        await (tasks[0] if hangs else asyncio.sleep(0))
        return []

    client.chat.completions  # noqa: B018 - imported now, and not within the limit
    with suppress(harness.ProviderError):
        harness.score([{"id": "a", "prompt": "Hi", "expect": []}], agent=agent, cassettes="none recorded")
    assert (len(refusals), provider.requests) == (1, [])


@pytest.mark.parametrize(("gives_up", "passed"), [(False, True), (True, False)])
def test_only_a_request_that_is_still_awaited_stops_the_clock(cli, serve, gives_up, passed):
    Path("pyproject.toml").write_text("[tool.harness]\ntimeout = 1")
    first_has_arrived = threading.Event()

    def answer(handler):
        if not first_has_arrived.is_set():
            first_has_arrived.set()
            threading.Event().wait(2)
        handler.reply(200, json.dumps({"choices": [{"message": {"content": "Hello."}}]}).encode())

    client = AsyncOpenAI(api_key="unused", base_url=f"{serve(answer)[0]}/v1")
    client.chat.completions  # noqa: B018 - imported now, and not within the limit

    async def agent(prompt):
        slow = asyncio.create_task(ask(client))
        await asyncio.to_thread(first_has_arrived.wait)
        if gives_up:
            slow.cancel()
            await asyncio.sleep(600)
        await asyncio.gather(ask(client), slow)

    assert list(harness.score([{"id": "a", "prompt": "Hi", "expect": []}], agent=agent).passed) == [passed]


def test_a_hung_thread_of_asyncio_does_not_hold_up_the_exit(cli):
    Path("pyproject.toml").write_text("[tool.harness]\ntimeout = 0.1")
    program = """
import asyncio, time, harness
hang = lambda prompt: asyncio.to_thread(time.sleep, 600)
print(harness.score([{"id": "a", "prompt": "Hi", "expect": []}], agent=hang).reason[0])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120) == "agent-hung\n"


def test_the_limit_ignores_a_clock_that_the_agent_moves(cli):
    Path("pyproject.toml").write_text("[tool.harness]\ntimeout = 300")

    def time_traveller(prompt):
        with freeze_time("2099-01-01"):
            threading.Event().wait(0.1)
        return []

    assert harness.score([{"id": "a", "prompt": "Hi", "expect": []}], agent=time_traveller).passed.all()


@pytest.mark.parametrize("in_main_thread", [True, False])
def test_a_scored_agent_stays_in_the_calling_thread_and_is_stopped_there(cli, in_main_thread):
    Path("pyproject.toml").write_text("[tool.harness]\ntimeout = 1")

    def score():
        database = sqlite3.connect(":memory:")

        def agent(prompt):
            database.execute("SELECT 1")
            while prompt == "poll":
                threading.Event().wait(0.01)
            return []

        cases = [{"id": prompt, "prompt": prompt, "expect": []} for prompt in ("poll", "answer")]
        return list(harness.score(cases, agent=agent).reason)

    with ThreadPoolExecutor() as pool:
        assert (score() if in_main_thread else pool.submit(score).result()) == ["agent-hung", ""]
