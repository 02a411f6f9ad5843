"""`harness check --audit`: each rule has a log that breaks it, and a near miss."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import Executor, UsageError, tool


def record(status, *, without=(), **changes):
    whole = {
        "timestamp": "2026-08-27 10:00:00",
        "trace_id": "t1",
        "user_input": "查订单",
        "model": "m",
        "call_id": "c1",
        "tool_name": "query_order",
        "arguments": {"order_id": "A1"},
        "status": status,
        "result": None,
    }
    return {name: value for name, value in (whole | changes).items() if name not in without}


@pytest.fixture
def check(cli):
    def check(rows, *flags):
        lines = (row if isinstance(row, str) else json.dumps(row, ensure_ascii=False) for row in rows)
        Path("audit.jsonl").write_text("\n".join(lines), encoding="utf-8")
        return cli("check", "--audit", "audit.jsonl", "--json", *flags)

    return check


def found(done):
    return [(finding["rule"], finding["line"]) for finding in done.json["findings"]]


SOUND = {
    "every state": [record("pending"), record("running"), record("running"), record("success")],
    "only the end": [record("timeout", without=["result"])],
    "waits for the user": [record("pending")],
    "a brief start": [{"call_id": "c1", "status": "running"}, record("success")],
    "other lines": [{"level": "info", "status": 200}, "", record("success")],
    "usual other names": [record("error", without=["trace_id", "tool_name"], request_id="r", tool="query_order")],
    "an id reused by another request": [record("success"), record("success", trace_id="t2")],
    "an id reused for other arguments": [record("success"), record("success", arguments='{"order_id": "A2"}')],
    "an id shared by concurrent requests": [
        record(status, trace_id=trace) for status in ("running", "success") for trace in ("t1", "t2")
    ],
}
BROKEN = {
    "no-final-record": ([record("pending"), record("running")], 2),
    "duplicate-final-record": ([record("failed"), record("running"), record("success")], 3),
    "illegal-transition": ([record("success"), record("running")], 2),
    "illegal-transition backwards": ([record("running"), record("pending"), record("success")], 2),
    "split-trace": ([record("running"), record("success", trace_id="t2")], 2),
    "record-shape": ([record("success", without=["model"])], 1),
    "record-shape null": ([record("success", trace_id=None)], 1),
    "record-shape no result": ([record("success", without=["result"])], 1),
    "record-shape no id": ([record("success", without=["call_id"])], 1),
    "record-shape status": ([record("running"), record("done")], 2),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_log_passes(check, name):
    done = check(SOUND[name])
    assert (done.returncode, found(done)) == (0, [])


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_log_gets_its_one_finding(check, name):
    rows, line = BROKEN[name]
    done = check(rows)
    assert (done.returncode, found(done)) == (1, [(name.split()[0], line)])


def test_a_field_that_every_record_lacks_is_reported_once(check):
    done = check(record("success", call_id=number, without=["model"]) for number in range(50))
    assert [finding["message"] for finding in done.json["findings"]] == [
        "the record lacks model (and 49 later records too)"
    ]


def test_fields_and_statuses_can_be_mapped(check):
    own = {"span": {"id": "c1"}, "tool.state": 0}
    rows = [record(None, without=["call_id", "status", "model"], **own)] * 2
    fields = ["--audit-field=call_id=span.id", "--audit-field=status=tool.state", "--audit-field=model="]
    assert found(check(rows, *fields, "--audit-status=0=success")) == [("duplicate-final-record", 2)]


def test_a_bad_line_is_reported_and_the_rest_is_checked(check):
    done = check(['{"call_id": "c0", "sta', "[]", record("running")])
    assert (done.returncode, found(done)) == (2, [("no-final-record", 3)])
    assert "audit.jsonl:1: not valid JSON" in done.stderr
    assert "audit.jsonl:2: not a JSON object" in done.stderr


def test_a_byte_order_mark_and_crlf_change_nothing(check):
    done = check(["\ufeff" + json.dumps(record("running")) + "\r", json.dumps(record("success")) + "\r", "\r"])
    assert (done.returncode, done.json["calls"]) == (0, 1)


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([], [], "no line has 'call_id'"),
        ([{"messages": []}], [], "is it an audit log"),
        ([record("success")], ["--audit", "absent.jsonl"], "absent.jsonl: No such file"),
        ([record("success")], ["--audit-field", "trace=x"], "did you mean 'trace_id'"),
        ([record("success")], ["--audit-field", "trace_id"], "NAME=VALUE"),
        ([record("success")], ["--audit-status", "ok=succes"], "did you mean 'success'"),
    ],
)
def test_unusable_input_never_passes(check, rows, flags, message):
    done = check(rows, *flags)
    assert done.returncode == 2
    assert message in done.stderr


def test_the_executor_writes_a_sound_log_whatever_becomes_of_a_call(cli):
    @tool(retries=0)
    async def wait(forever: bool):
        if forever:
            await asyncio.Event().wait()

    @tool(needs_consent=True)
    def refund():
        return "已退款"

    async def interrupted():
        task = asyncio.create_task(executor.aexecute("wait", {"forever": True}, "interrupted"))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])

    def serve(number):
        with executor.request(user_input=f"request {number}", model="m"):
            executor.execute("wait", {"forever": False}, "call_0")

    executor = Executor([wait, refund], audit_log="logs/audit.jsonl")
    with executor.request(trace_id="t1", user_input="退款", model="m"):
        executor.execute("wait", "{", "malformed")
        executor.execute("refund", "", "agreed")
        executor.execute("refund", "", "declined")
        asyncio.run(interrupted())
    executor.confirm("agreed")
    executor.cancel("declined")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(serve, range(16)))

    done = cli("check", "--audit", "logs/audit.jsonl", "--json")
    assert (done.returncode, done.json["calls"], done.json["findings"]) == (0, 20, [])
    rows = [json.loads(line) for line in Path("logs/audit.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [(row["call_id"], row["status"]) for row in rows if row["trace_id"] == "t1"] == [
        ("malformed", "failed"),
        ("agreed", "pending"),
        ("declined", "pending"),
        ("interrupted", "running"),
        ("interrupted", "canceled"),
        ("agreed", "running"),
        ("agreed", "success"),
        ("declined", "canceled"),
    ]


def test_a_log_that_cannot_be_written_is_refused_at_first_and_never_costs_a_receipt(tmp_path, caplog):
    with pytest.raises(UsageError, match="the audit log cannot be written"):
        Executor([], audit_log=tmp_path)

    executor = Executor([tool(lambda: 1, name="one")], audit_log=tmp_path / "audit.jsonl")
    (tmp_path / "audit.jsonl").unlink()
    (tmp_path / "audit.jsonl").mkdir()
    assert executor.execute("one", call_id="c1").data == 1
    assert "no audit record for c1" in caplog.text
