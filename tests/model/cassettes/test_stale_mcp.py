"""`record="stale"` in the middle of a recorded MCP session."""

from mcp.client.streamable_http import streamable_http_client

from harness import call
from tests.model.watching.test_mcp_tools import CHARGE, HM, desk_on, http_server, log, over_stdio, session_over  # noqa: F401
from tests.support.playing import errors, playing

OTHER_CHARGE, LOOK_UP = call("charge", cents=9), call("get_order", order_id="A1")


def play(cassette, record, connect, settings, *steps):
    with playing(*steps, HM, cassette=cassette, record=record, settings=settings) as model:
        with desk_on(connect()) as desk:
            desk.chat()
        return errors(model)


def test_the_server_starts_only_for_the_call_that_is_new(tmp_path, log):  # noqa: F811
    cassette, settings, gone = tmp_path / "c.yaml", {"tools": {"charge": {"record": True}}}, str(tmp_path / "gone")
    assert play(cassette, "all", lambda: over_stdio(log), settings, CHARGE) == []
    before = cassette.read_bytes()
    assert (play(cassette, "stale", lambda: over_stdio(log, gone), settings, CHARGE), cassette.read_bytes()) == (
        [],
        before,
    )
    assert play(cassette, "stale", lambda: over_stdio(log), settings, CHARGE, OTHER_CHARGE) == []
    assert play(cassette, "none", lambda: over_stdio(log, gone), settings, CHARGE, OTHER_CHARGE) == []
    assert log.read_text().split() == ["charge", "charge"]


def test_a_server_in_record_hosts_is_recorded_from_the_call_that_is_new(tmp_path, log):  # noqa: F811
    def connect():
        return session_over(streamable_http_client(url))

    def over_http(record, *steps):
        return play(tmp_path / "c.yaml", record, connect, {"record_hosts": ["127.0.0.1"]}, *steps)

    with http_server(log) as url:
        assert over_http("all", CHARGE) == over_http("stale", CHARGE, LOOK_UP) == []
    assert over_http("stale", CHARGE, LOOK_UP) == over_http("none", CHARGE, LOOK_UP) == []
    assert log.read_text().split() == ["charge", "get_order"]
