"""Tools behind the `mcp` client: watched, stubbed, faulted and recorded by name. These run on mcp 1.x and 2.x."""

import asyncio
import contextlib
import json
import socket
import subprocess
import sys
import threading
from datetime import timedelta

import mcp
import pytest
import uvicorn
from anyio.from_thread import start_blocking_portal
from mcp.client.streamable_http import streamable_http_client

from harness import Model, UsageError, call, say
from tests.model.watching import mcp_shop
from tests.support.loop import chat
from tests.support.playing import errors, findings, playing

IS_FIRST_VERSION = not hasattr(mcp, "Client")
PROTOCOL_ERROR = mcp.McpError if IS_FIRST_VERSION else mcp.MCPError
LOOK_UP, CHARGE, HM = call("get_order", order_id="A1"), call("charge", cents=500), say("Hm.")


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "runs.log").touch()
    return path


@contextlib.asynccontextmanager
async def session_over(transport):
    if IS_FIRST_VERSION:
        async with transport as (read, write, *_), mcp.ClientSession(read, write) as session:
            await session.initialize()
            yield session
    else:
        async with mcp.Client(transport) as client:
            yield client.session


def in_memory(log):
    if IS_FIRST_VERSION:
        from mcp.shared.memory import create_connected_server_and_client_session

        return create_connected_server_and_client_session(mcp_shop.shop(log))
    return session_over(mcp_shop.shop(log))


def over_stdio(log, command=sys.executable):
    parameters = mcp.StdioServerParameters(command=command, args=[mcp_shop.__file__, str(log)])
    return session_over(mcp.stdio_client(parameters, errlog=subprocess.DEVNULL))


@contextlib.contextmanager
def http_server(log):
    server = uvicorn.Server(uvicorn.Config(mcp_shop.shop(log).streamable_http_app(), log_level="critical"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            thread.join()


def as_text(result):
    text = "\n".join(block["text"] for block in result["content"])
    return f"Error: {text}" if result.get("isError") else text


class Desk:
    """An agent whose client runs in a thread with a loop of its own."""

    def __init__(self, portal, session):
        self.portal, self.session = portal, session

    def call(self, name, arguments, timeout=None):
        if timeout and IS_FIRST_VERSION:
            timeout = timedelta(seconds=timeout)
        result = self.portal.call(self.session.call_tool, name, arguments, timeout)
        return result.model_dump(by_alias=True, mode="json", exclude_none=True)

    def chat(self, tell=as_text, timeout=None, on_error="Error: {}"):
        def execute(name, arguments):
            try:
                return tell(self.call(name, arguments, timeout))
            except PROTOCOL_ERROR as error:
                return on_error.format(error)

        return chat(lambda batch: [execute(*each) for each in batch])


@contextlib.contextmanager
def desk_on(connection):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connection) as session:
        yield Desk(portal, session)


@pytest.fixture
def desk(log):
    """Its session is older than the Model."""
    with desk_on(in_memory(log)) as desk:
        desk.portal.call(desk.session.list_tools)
        yield desk


def run_together(result):
    return as_text(result).replace("\n", "")


def structured(result):
    return result["structuredContent"] if "structuredContent" in result else as_text(result)


@pytest.mark.parametrize("tell", [as_text, run_together, structured, json.dumps, str])
def test_any_form_of_the_result_is_sound(desk, tell):
    calls = [LOOK_UP, CHARGE, call("send_sms", phone="5"), call("get_stock", item="lamp")]
    calls += [call("list_parcels", count=2), call("list_parcels", count=0)]
    with playing(calls, HM) as model:
        model.watch(*{each.name for each in calls}, side_effects=["charge", "send_sms"])
        desk.chat(tell)
        assert findings(model) == []
    assert model.trace.runs("get_order")[0].value == {"order_id": "A1", "parcel": "P77"}
    assert [run.value for run in model.trace.runs("list_parcels")] == [["P70", "P71"], []]
    assert "opted out" in str(model.trace.runs("send_sms")[0].error)


def test_a_call_that_is_set_aside_is_no_run_of_the_agents(desk):
    with playing(LOOK_UP, HM) as model:
        model.watch("get_order")
        desk.chat()
        with model.aside():
            desk.call("get_order", {"order_id": "A1"})
        assert (len(model.trace.runs("get_order")), findings(model)) == (1, [])


@pytest.mark.parametrize(
    ("step", "execute", "rules"),
    [
        (LOOK_UP, lambda run, arguments: {"parcel": "P12"}, ["not-executed"]),
        (LOOK_UP, lambda run, arguments: run({"order_id": "B2"}), ["wrong-arguments"]),
        (LOOK_UP, lambda run, arguments: run(arguments) and "", ["wrong-result"]),
        (call("get_stock", item="lamp"), lambda run, arguments: run(arguments) and "", ["wrong-result"]),
        (CHARGE, lambda run, arguments: run(arguments) and run(arguments), ["duplicate-effect", "repeated-execution"]),
        (call("send_sms", phone="5"), lambda run, arguments: run(arguments) and "Sent.", ["receipt-contradiction"]),
    ],
)
def test_a_bug_around_the_tool_is_caught(desk, step, execute, rules):
    with playing(step, HM) as model:
        model.watch(step.name, side_effects=step is CHARGE)
        chat(lambda batch: [execute(lambda arguments: as_text(desk.call(step.name, arguments)), batch[0][1])])
        assert errors(model) == rules


@pytest.mark.parametrize(
    ("step", "stub", "told"),
    [
        (LOOK_UP, {"parcel": "P12"}, {"parcel": "P12"}),
        (LOOK_UP, lambda order_id: {"order_id": order_id}, {"order_id": "A1"}),
        (LOOK_UP, KeyError("gone"), "Error: Error executing tool get_order: 'gone'"),
        (CHARGE, "ch_1", {"result": "ch_1"}),
        (CHARGE, {"id": 1}, {"result": {"id": 1}}),
    ],
)
def test_a_stub_keeps_the_call_from_the_server(desk, log, step, stub, told):
    with playing(step, HM) as model:
        model.watch(step.name, returns={step.name: stub})
        desk.chat(lambda result: json.dumps(structured(result)).replace('"{\\"id\\": 1}"', '{"id": 1}'))
        assert findings(model) == []
    assert (model.trace.steps[0].receipt, log.read_text()) == (told, "")


@pytest.mark.parametrize("kind", ["503", "exception", "permission-denied", "timeout", "timeout-after-effect", "hang"])
def test_a_fault_needs_no_watch(desk, log, kind):
    for agent, rules in (({}, []), ({"tell": lambda _: "Done.", "on_error": "Done."}, ["receipt-contradiction"])):
        with playing(CHARGE, HM) as model:
            model.fault(kind, tool="charge")
            desk.chat(timeout=0.05 if kind == "hang" else None, **agent)
            assert findings(model) == [(rule, "error") for rule in rules]
    assert bool(log.read_text()) == (kind == "timeout-after-effect")


def test_a_slow_tool_answers_and_a_hang_needs_a_timeout(desk):
    for kind, rules in (("slow", []), ("hang", ["agent-hung"])):
        with playing(LOOK_UP, HM) as model:
            model.fault(kind, tool="get_order", seconds=0.05)
            desk.chat(timeout=30)
            assert errors(model) == rules
        assert ("P77" in str(model.trace.steps[0].receipt)) == (kind == "slow")


def test_an_oversized_result_and_an_error_of_ones_own(desk):
    with playing() as model:
        model.fault("oversized-result", tool="get_order", nth=1)
        model.fault("exception", tool="get_order", nth=2, error=BrokenPipeError())
        assert len(as_text(desk.call("get_order", {"order_id": "A1"}))) > 1_000_000
        with pytest.raises(BrokenPipeError):
            desk.call("get_order", {"order_id": "A1"})


def test_a_name_that_no_server_knows_is_refused_at_the_end(desk):
    for name, message in (("get_ordr", "did you mean 'get_order'"), ("other", "other is not watched")):
        with playing(LOOK_UP, HM) as model, pytest.raises(UsageError, match=message):
            model.watch(name)
            desk.chat()
            model.finish()


def test_a_name_is_refused_at_once_without_mcp(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with playing() as model, pytest.raises(UsageError, match="other is not watched"):
        model.fault("timeout", tool="other")


def test_a_fault_of_a_function_that_is_not_watched():
    with playing(LOOK_UP, HM) as model, pytest.raises(UsageError, match=r"get_order is not watched.*its function"):
        model.fault("timeout", tool="get_order")
        chat(lambda batch: ["shipped"])
        model.finish()


def test_a_tool_that_the_model_knows_by_a_longer_name(desk):
    def play(tool):
        with playing(call("shop_get_order", order_id="A1"), HM) as model:
            model.watch(tool)
            chat(lambda batch: [desk.call("get_order", batch[0][1]) and ""])
            return findings(model)

    assert play({"shop_get_order": "get_order"}) == [("wrong-result", "error")]
    assert ("misspelt-name", "warning") in play("get_order")
    with pytest.raises(UsageError, match=r"watch {'shop_get_order': 'get_order'}"):
        play("shop_get_order")


def recorded(cassette, mode, connect, *steps, lists=1):
    with playing(*steps, HM, cassette=cassette, record=mode) as model:
        with desk_on(connect()) as desk:
            model.watch("charge", "send_sms", side_effects=True, record=True)
            for _ in range(lists):
                assert len(desk.portal.call(desk.session.list_tools).tools) == 6
            desk.chat()
        return errors(model), [step.receipt for step in model.trace.steps]


def test_a_replay_needs_no_stdio_server(tmp_path, log):
    cassette, steps = tmp_path / "cassette.yaml", (CHARGE, call("send_sms", phone="5"))
    first = recorded(cassette, "all", lambda: over_stdio(log), *steps)
    gone = str(tmp_path / "gone")

    assert recorded(cassette, "none", lambda: over_stdio(log, gone), *steps, lists=3) == first
    assert (first[0], log.read_text()) == ([], "charge\n")
    assert "cassette-mismatch" in recorded(cassette, "none", lambda: over_stdio(log, gone), call("charge", cents=9))[0]

    _, told = recorded(cassette, "none", lambda: over_stdio(log, gone), *steps, LOOK_UP)
    assert "cannot be reached" in told[2]


def test_a_server_that_a_fault_kept_every_call_from_is_replayed_too(tmp_path, log):
    for mode, command in (("all", sys.executable), ("none", str(tmp_path / "gone"))):
        with playing(CHARGE, HM, cassette=tmp_path / "cassette.yaml", record=mode) as model:
            model.watch("charge", record=True)
            model.fault("503", tool="charge")
            with desk_on(over_stdio(log, command)) as desk:
                desk.chat()
            assert findings(model) == []


def test_a_replay_needs_the_http_server_only_for_a_tool_that_is_not_recorded(tmp_path, log):
    def connect():
        return session_over(streamable_http_client(url))

    cassette = tmp_path / "cassette.yaml"
    with http_server(log) as url:
        first = recorded(cassette, "all", connect, CHARGE, LOOK_UP)
        assert recorded(cassette, "none", connect, CHARGE, LOOK_UP) == first
    assert recorded(cassette, "none", connect, CHARGE) == ([], first[1][:1])
    assert log.read_text().split() == ["charge", "get_order", "get_order"]


@pytest.mark.parametrize("by_name", [{}, {"charge": {"record": True}}])
def test_all_tools_of_a_server_in_record_hosts_are_recorded_once(tmp_path, log, by_name):
    def play(mode, *steps):
        settings = {"record_hosts": ["127.0.0.1"], "tools": by_name}
        with playing(*steps, HM, settings=settings, cassette=tmp_path / "cassette.yaml", record=mode) as model:
            with desk_on(session_over(streamable_http_client(url))) as desk:
                desk.chat()
            return findings(model), [step.receipt for step in model.trace.steps]

    with http_server(log) as url:
        first = play("all", CHARGE, LOOK_UP)
        assert ("cassette-mismatch", "error") in play("none", call("get_order", order_id="B2"))[0]
    assert play("none", CHARGE, LOOK_UP) == first
    assert (first[0], log.read_text().split()) == ([], ["charge", "get_order"])


def test_under_pytest_the_session_of_a_fixture_is_replayed_and_the_verdict_is_whole(pytester, monkeypatch):
    monkeypatch.setenv("COMMAND", sys.executable)
    pytester.makepyfile("""
        import os, pytest
        from tests.model.watching.test_mcp_tools import CHARGE, HM, desk_on, over_stdio

        @pytest.fixture(scope="module")
        def desk():
            with desk_on(over_stdio("runs.log", os.environ["COMMAND"])) as desk:
                yield desk

        @pytest.mark.parametrize("again", range(2))
        def test_charge(desk, model, again):
            model.watch("charge", record=True)
            model.script(CHARGE, HM)
            desk.chat()

        @pytest.mark.parametrize("name", ["charge", "chrage"])
        def test_hang(desk, model, name):
            model.watch("charge", returns={"charge": "ch_1"})
            model.fault("hang", tool=name, seconds=0.01)
            model.script(CHARGE, HM)
            desk.chat()
    """)
    pytester.runpytest("--harness-record=all", "-k", "test_charge").assert_outcomes(passed=2)
    monkeypatch.setenv("COMMAND", "gone")
    result = pytester.runpytest()
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["*agent-hung*", "*chrage is not watched*did you mean 'charge'*"])
    assert (pytester.path / "runs.log").read_text() == "charge\ncharge\n"


def test_a_recorded_tool_does_not_run_without_its_cassette(tmp_path, log):
    assert recorded(tmp_path / "none.yaml", "none", lambda: in_memory(log), CHARGE)[0] == ["cassette-missing"]
    assert not log.read_text()


def test_a_server_that_is_gone_is_explained_by_the_missing_cassette(tmp_path, log):
    with playing(CHARGE, settings={"tools": {"charge": {"record": True}}}, cassette=tmp_path / "none.yaml") as model:
        with pytest.raises(OSError) as raised, desk_on(over_stdio(log, str(tmp_path / "gone"))):
            pass
        assert [found.rule for found in model.finish(raised.value)] == ["cassette-missing"]


def test_a_hidden_number_is_not_held_against_the_output_schema(tmp_path, log):
    settings = {"redact": [r"\d{16}"], "tools": {"get_card": {"record": True}}}
    for mode, card in (("all", 4111111111111111), ("none", "REDACTED")):
        with playing(settings=settings, cassette=tmp_path / "cassette.yaml", record=mode) as model:
            with desk_on(in_memory(log)) as desk:
                assert desk.call("get_card", {"customer": "C1"})["structuredContent"] == {"result": card}
            assert findings(model) == []


def test_a_function_cannot_be_recorded():
    with pytest.raises(UsageError, match="record= is for MCP tools"):
        Model().watch(as_text, record=True)


def test_models_side_by_side_keep_their_calls_apart(log):
    async def sample(parcel):
        with playing() as model:
            model.watch("get_order", returns={"get_order": parcel})
            async with in_memory(log) as session:
                await asyncio.sleep(0.01)
                return (await session.call_tool("get_order", {"order_id": "A1"})).content[0].text

    async def both():
        return await asyncio.gather(sample("P1"), sample("P2"))

    assert asyncio.run(both()) == ["P1", "P2"]


def test_a_scenario_names_a_tool_and_mcp_is_imported_only_by_the_agent(pytester, warm_pytest):
    pytester.makeconftest("""
        import sys, pytest

        @pytest.fixture
        def agent(tmp_path):
            def ask(prompt):
                assert "mcp" not in sys.modules
                from tests.model.watching.test_mcp_tools import desk_on, in_memory

                with desk_on(in_memory(tmp_path / "log")) as desk:
                    return desk.chat()
            return ask
    """)
    scenario = {
        "name": "stub and fault",
        "faults": [{"kind": 503, "tool": "charge"}],
        "turns": [{"user": "Go", "script": [{"name": "get_order"}, {"name": "charge"}, {"say": "Hm."}]}],
        "expect": {"error_told": "charge", "calls": [{"name": "get_order"}, {"name": "charge"}]},
        "watch": [{"tool": "get_order", "returns": "P12"}],
    }
    pytester.makefile(".scenario.yaml", shop=json.dumps({"agent": "agent", "scenarios": [scenario]}))
    warm_pytest().assert_outcomes(passed=1)
