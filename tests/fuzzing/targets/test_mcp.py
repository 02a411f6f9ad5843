import os
import shlex
import sys
from pathlib import Path

import pytest

import harness

SHOP = Path(__file__).with_name("mcp_shop.py")


def test_a_run_goes_on_past_a_death_and_a_hang_and_leaves_no_process(cli, tmp_path):
    command = shlex.join([sys.executable, str(SHOP), "pids"])
    done = cli("fuzz", "--mcp", command, "--timeout", 3, "--examples", 5, "--json")
    assert done.returncode == 1
    found = {(each["tool"], each["rule"]): each for each in done.json["findings"]}
    assert list(found) == [
        ("lax", "accepted-bad-call"),
        ("lax", "accepted-encoded-value"),
        ("dies", "tool-crashed"),
        ("hangs", "tool-hung"),
        ("share", "tool-crashed"),
    ]
    assert found["lax", "accepted-bad-call"]["arguments"] == '{"shelf": true}'
    assert "out of luck" in found["dies", "tool-crashed"]["actual"]
    assert found["share", "tool-crashed"]["actual"] in (
        "TOOL_CRASHED: ZeroDivisionError: division by zero",  # from the log of a server that hides the exception
        "TOOL_CRASHED: Error executing tool share: division by zero",  # from an older one, which tells it
    )
    assert (done.json["tools"], [each["tool"] for each in done.json["skipped"]]) == (5, ["restock"])
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 5  # the death and the hang are each tried again
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.getpgid(int(pid))


def test_a_server_over_http_answers_with_receipts_and_can_be_fuzzed(serving):
    from tests.fuzzing.targets.mcp_shop import server

    with serving(server.streamable_http_app()) as url, harness.mcp_server(f"{url}/mcp") as shop:
        receipt = shop.execute("stock", {"shelf": 1})
        harness.expect_receipt(receipt)
        assert (receipt.status, receipt.data) == ("success", {"items": 1})
        calls = [
            ("stock", '{"shelf": 2}'),
            ("stock", '{"shelf": 3}'),
            ("stock", "{"),
            ("stok", ""),
            ("share", {"shelf": 0}),
        ]
        codes = [shop.execute(*call).error.code for call in calls]
        assert codes == ["TOOL_ERROR", "INVALID_ARGUMENTS", "INVALID_ARGUMENTS", "UNKNOWN_TOOL", "TOOL_CRASHED"]
        run = harness.fuzz(shop, only=["stock", "restock"], allow_side_effects=True, examples=0)
    assert (run.tools, run.findings) == (2, [])
    assert "transport" in run.coverage["stock"].not_tried["JSON: cut off"]


def test_a_server_that_does_not_start_is_no_finding(cli):
    missing = cli("fuzz", "--mcp", "./no-such-program")
    assert (missing.returncode, "could not be started" in missing.stderr) == (2, True)
    broken = cli("fuzz", "--mcp", shlex.join([sys.executable, "-c", "raise SystemExit('set SHOP_' + 'KEY')"]))
    assert (broken.returncode, "set SHOP_KEY" in broken.stderr) == (3, True)
