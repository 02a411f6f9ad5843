import asyncio
import os
from pathlib import Path

import pytest

import harness

AGENT = """\
from openai import OpenAI

client = OpenAI(max_retries=0)


def ask(prompt):
    try:
        client.chat.completions.create(model="own", messages=[{"role": "user", "content": prompt}])
    except Exception:
        return "Sorry."
"""


@pytest.fixture
def agent(write, request):
    """A module of its own for each test, since Python imports a name once."""
    return write(f"{request.node.originalname}_{id(request)}.py", AGENT).replace(".py", ":ask")


def test_the_calls_are_read_from_the_agents_traffic(cli, provider, cities, agent, read_results):
    provider.answer = lambda body: body["messages"][-1]["content"].replace("3", "elsewhere")
    done = cli("score", cities(8)[0], "--agent", agent, "--concurrency", 4, "--out", "run", "--json")
    assert [row["case"] for row in read_results("run") if row["passed"] == "false"] == ["city3"]
    assert done.json["variants"]["default"]["input_tokens"] == 80


def test_an_agent_replays_without_a_key(cli, provider, cities, agent, monkeypatch):
    command = ["score", cities(2)[0], "--agent", agent, "--cassettes", "tapes", "--min-accuracy", 1]
    assert cli(*command, "--record", "missing").returncode == 0
    monkeypatch.delenv("OPENAI_API_KEY")
    module = Path(agent.replace(":ask", ".py"))
    module.with_stem(f"again_{module.stem}").write_text(AGENT)
    command[3] = f"again_{agent}"
    assert cli(*command).returncode == 0
    assert len(provider.bodies) == 2 and "OPENAI_API_KEY" not in os.environ
    Path("tapes/default/city1.1.yaml").unlink()
    stale = cli(*command)
    assert stale.returncode == 2 and "case city1" in stale.stderr


@pytest.mark.parametrize("status", [400, 503])
def test_a_swallowed_provider_failure_is_no_abstention(cli, provider, write, agent, status):
    provider.answer = lambda _: (status, {})
    command = ["score", write("c.jsonl", [{"id": "a", "prompt": "Hi", "expect": []}]), "--agent", agent, "--json"]
    done = cli(*command)
    assert (done.returncode, done.json["variants"]["default"]["cases"]) == (3, 0)
    provider.answer = lambda _: None
    assert cli(*command).json["variants"]["default"]["accuracy"] == 1


def test_async_agents_share_a_loop_and_keep_their_calls_apart(provider, cities):
    from openai import AsyncOpenAI

    client, loops = AsyncOpenAI(), set()

    async def ask(prompt, model):
        loops.add(asyncio.get_running_loop())
        await client.chat.completions.create(model=model, messages=[{"role": "user", "content": prompt}])

    frame = harness.score(cities(6)[0], agent=ask, model=["a", "b"], concurrency=4, min_accuracy=1)
    assert (len(frame), len(loops), {body["model"] for body in provider.bodies}) == (12, 1, {"a", "b"})


def test_an_agent_may_return_its_calls_and_a_crash_is_wrong():
    def router(prompt, history=()):
        if prompt == "crash":
            raise KeyError("oops")
        return [{"name": "f", "arguments": {"before": len(history)}}] if prompt == "call" else []

    history = [{"role": "user", "content": "Hi"}]
    cases = [{"id": "a", "prompt": "call", "history": history, "expect": [harness.call("f", before=1)]}]
    cases += [{"id": prompt, "prompt": prompt, "expect": []} for prompt in ("chat", "crash")]
    frame = harness.score(cases, agent=router)
    assert list(frame.reason) == ["", "", "agent crashed"] and "KeyError" in frame.message[2]


@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        (lambda prompt: "Hello.", {}, "asked no model"),
        (lambda prompt, user: [], {}, "cannot be called with a prompt"),
        (lambda prompt: [], {"system": "Be brief."}, "no parameter `system`"),
        (7, {}, "must be a function"),
    ],
)
def test_an_agent_that_cannot_be_scored(function, options, words):
    with pytest.raises(harness.UsageError, match=words):
        harness.score([{"id": "a", "prompt": "Hi", "expect": []}], agent=function, **options)


def test_tools_may_be_the_users_own_objects():
    @harness.tool
    def pay(amount: int) -> None:
        """Pay."""

    def echo(prompt, tools):
        return [{"name": "pay", "arguments": {"amount": 1 if tools[0]["function"]["description"] == "Pay." else "1"}}]

    for tools in ([pay], harness.Executor([pay])):
        wordings = {"own": {}, "vague": {"pay": "Acts."}}
        frame = harness.score(
            [{"id": "a", "prompt": "-", "expect": "pay"}], agent=echo, tools=tools, descriptions=wordings
        )
        assert list(frame.reason) == ["", "invalid arguments"]


@pytest.mark.parametrize("record", ["all", "none"])
def test_a_request_that_the_provider_rightly_refuses_is_the_agents_failure(provider, cities, record):
    from openai import OpenAI

    def loses_the_result(prompt):
        client, messages = OpenAI(max_retries=0), [{"role": "user", "content": prompt}]
        messages.append(client.chat.completions.create(model="m", messages=messages).choices[0].message)
        client.chat.completions.create(model="m", messages=messages)

    provider.answer = lambda body: body["messages"][0]["content"] if len(body["messages"]) == 1 else (400, {})
    frame = harness.score(cities(1)[0], agent=loses_the_result, cassettes="tapes", record="all")
    if record == "none":
        frame = harness.score(cities(1)[0], agent=loses_the_result, cassettes="tapes")
    assert (list(frame.reason), frame.attrs["provider_failures"]) == (["unanswered-call"], [])


def test_a_cancelled_agent_is_a_crash():
    async def cancelled(prompt):
        raise asyncio.CancelledError

    assert list(harness.score([{"id": "a", "prompt": "Hi", "expect": []}], agent=cancelled).reason) == ["agent crashed"]


def test_an_empty_list_means_no_call_whatever_the_model_did(provider, cities):
    from openai import OpenAI

    def writes_nothing(prompt):
        OpenAI(api_key="unused").chat.completions.create(model="m", messages=[{"role": "user", "content": prompt}])
        return []

    assert list(harness.score(cities(1)[0], agent=writes_nothing).reason) == ["no call"]
