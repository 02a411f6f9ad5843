"""`model.audit_log` and `model.callbacks`: the accounts of each call are held against each other."""

import http.client
import json
import threading
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from openai import DefaultHttpxClient, OpenAI

from harness import Executor, Model, ToolError, UsageError, call, run_loop, say, tool

ONE, TWO = (call("query_order", order_id=order_id).with_id(order_id.lower()) for order_id in ("A1", "A2"))


@pytest.fixture
def model():
    """Not the plugin's, since these tests look at what `finish` returns."""
    with closing(Model()) as model:
        yield model


@pytest.fixture
def log(tmp_path):
    return tmp_path / "audit.jsonl"


def client(model):
    return OpenAI(api_key="unused", http_client=DefaultHttpxClient(transport=model.transport()))


def errors(model):
    return [found.rule for found in model.finish() if found.severity == "error"]


def query_order(order_id: str):
    if order_id == "A0":
        raise ToolError("NOT_FOUND", "there is no such order")
    return {"order_id": order_id, "state": "已发货"}


def post(url, body):
    """In chunks, as Node sends a body."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("POST", "/hooks/tool", iter([json.dumps(body).encode()]))
        assert connection.getresponse().status == 200


def own_agent(model, tell=json.dumps):
    """A loop with its own way to word a result. It returns the records that a sound log would hold."""
    sdk, messages, records = client(model), [{"role": "user", "content": "Where?"}], []
    while (message := sdk.chat.completions.create(model="m", messages=messages).choices[0].message).tool_calls:
        messages.append(message)
        for asked in message.tool_calls:
            result = query_order(**json.loads(asked.function.arguments))
            messages.append({"role": "tool", "tool_call_id": asked.id, "content": tell(result)})
            context = {"timestamp": 1, "trace_id": "t1", "user_input": "Where?", "model": "m"}
            what = {"call_id": asked.id, "tool": asked.function.name, "arguments": asked.function.arguments}
            records.append({**context, **what, "status": "success", "result": result})
    return records


def enveloped(result):
    return json.dumps({"status": "success", "result": result, "error": None})


def write(log, records):
    with log.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("fault", [None, "empty-id", "duplicate-id", "reused-id", "cut-off-arguments", "unknown-tool"])
def test_the_executors_accounts_agree(model, log, fault):
    model.audit_log(log)
    hooks = model.callbacks()
    if fault:
        model.fault(fault)
    model.script([ONE, call("query_order", order_id="A0")], ONE, say("Here."), TWO, say("There."))
    executor, history = Executor([query_order], audit_log=log, callback_url=f"{hooks.url}/hook?a=b"), []
    for prompt in ("Where is A1?", "And A2?"):
        run_loop(prompt, executor, client=client(model), history=history)
    assert errors(model) == []
    assert (len(hooks.received), len({body["trace_id"] for body in hooks.received})) == (4, 2)


@pytest.mark.parametrize("decision", ["confirm", "cancel", None])
def test_a_held_call_agrees_with_what_happens_later(model, log, decision):
    model.audit_log(log)
    executor = Executor([tool(query_order, needs_consent=True)], audit_log=log, callback_url=model.callbacks().url)
    model.script(ONE, say("May I?"))
    run_loop("Where is A1?", executor, client=client(model))
    if decision:
        getattr(executor, decision)("a1")
    assert errors(model) == []


def test_calls_at_the_turn_limit_are_not_strangers(model, log):
    model.audit_log(log)
    model.fault("empty-id")
    model.script([ONE, TWO])
    run_loop("Where?", Executor([query_order], audit_log=log), client=client(model), max_turns=1)
    assert errors(model) == []


def changed(**changes):
    return lambda first, second: [first, second | changes]


DAMAGE = {
    "record-mismatch status": changed(status="failed"),
    "record-mismatch left pending": changed(status="pending"),
    "record-mismatch tool": changed(tool="refund"),
    "record-mismatch arguments": changed(arguments={"order_id": "A3"}),
    "record-mismatch result": changed(result={"order_id": "A2", "state": "lost"}),
    "record-mismatch null result": changed(result=None),
    "split-trace": changed(trace_id="t2"),
    "no-final-record": changed(status="running"),
    "unrecorded-call": lambda first, second: [first],
    "unasked-call": lambda first, second: [first, second, second | {"call_id": "other"}],
    "duplicate-final-record": lambda first, second: [first, second, second],
    "record-shape": changed(status="done"),
}


@pytest.mark.parametrize("account", ["log", "callbacks"])
@pytest.mark.parametrize("name", DAMAGE)
def test_an_account_that_differs_gets_its_one_finding(model, log, account, name):
    hooks = model.callbacks(wait=0) if account == "callbacks" else model.audit_log(log)
    model.script([ONE, TWO], say("Here."))
    for record in DAMAGE[name](*own_agent(model, enveloped)):
        post(hooks.url, record) if hooks else write(log, [record])
    assert errors(model) == [name.split()[0]]


@pytest.mark.parametrize("tell", [json.dumps, enveloped, str, lambda result: json.dumps({"ok": 1, "output": result})])
def test_wrapping_and_defaults_are_no_difference(model, log, tell):
    model.audit_log(log)
    model.script([ONE, TWO], say("Here."))
    first, second = own_agent(model, tell)
    second |= {"arguments": {"order_id": "A2", "locale": "zh"}, "result": enveloped(second["result"])}
    write(log, [second, first])
    assert errors(model) == []


@pytest.mark.parametrize(("logged", "expected"), [("timeout", []), ("success", ["record-mismatch"])])
def test_an_error_in_words_agrees_with_any_failure(model, log, logged, expected):
    model.audit_log(log)
    model.script(ONE, say("That failed."))
    write(log, [own_agent(model, lambda result: "Error: no answer")[0] | {"status": logged}])
    assert errors(model) == expected


def test_the_log_and_a_callback_are_compared_where_the_model_was_told_nothing(model, log):
    model.audit_log(log)
    hooks = model.callbacks()
    model.script(ONE, say("Wait."))
    (record,) = own_agent(model, lambda result: '{"status": "running", "error": null}')
    write(log, [record])
    post(hooks.url, {"call_id": "a1", "status": "failed"})
    (found,) = model.finish()
    assert found.message == "the status of a1 in the callbacks differs from that in the audit log"
    assert (found.place, found.expected, found.actual) == ("callback 1", '"success"', '"failed"')


def test_a_late_callback_in_the_users_own_words_is_waited_for(model):
    hooks = model.callbacks(fields={"call_id": "job.id", "status": "ok"}, statuses={"true": "success"}, wait=30)
    model.script(ONE, say("Here."))
    own_agent(model, enveloped)
    threading.Timer(0.1, post, [hooks.url, {"job": {"id": "a1"}, "ok": True}]).start()
    assert errors(model) == []


def test_a_callback_is_not_waited_for_when_its_rule_is_off(model, monkeypatch):
    model.configure(rules={"unrecorded-call": "off"})
    model.callbacks(wait=30)
    model.script(ONE, say("Here."))
    own_agent(model)
    clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda seconds: pytest.fail("waited for the callback"))
    monkeypatch.setattr("harness.model.audit.time", clock)
    assert model.finish() == []


def test_only_the_named_tools_owe_a_record(model, log):
    model.audit_log(log, tools=["refund"])
    model.script(ONE, say("Here."))
    own_agent(model)
    assert errors(model) == []


def test_a_log_that_was_never_written_is_named(model, log):
    model.audit_log(log)
    model.script(ONE, say("Here."))
    own_agent(model)
    assert [f"there is no {log}" in found.message for found in model.finish()] == [True]


@pytest.mark.parametrize("rewritten", [False, True])
def test_lines_from_before_the_test_are_skipped(model, log, rewritten):
    write(log, [{"call_id": "old", "status": "running"}])
    model.audit_log(log)
    model.script(ONE, say("Here."))
    if rewritten:
        log.unlink()
    write(log, own_agent(model))
    assert errors(model) == []


def test_a_log_named_after_the_run_is_read_whole(model, log):
    model.script(ONE, say("Here."))
    write(log, [*own_agent(model), "half a line"])
    model.audit_log(log)
    assert errors(model) == ["record-shape"]


def test_misuse_is_refused_at_once(model, log):
    with pytest.raises(UsageError, match="did you mean 'call_id'"):
        model.audit_log(log, fields={"callid": "id"})
    with pytest.raises(UsageError, match="a list of one or more tool names"):
        model.callbacks(tools="refund")
    with pytest.raises(UsageError, match="http or https"):
        Executor([], callback_url="127.0.0.1/hook")


def test_a_callback_that_fails_never_costs_a_receipt(model, caplog):
    executor = Executor([query_order], callback_url=model.callbacks().url + "?token=secret")
    model.close()
    assert executor.execute("query_order", {"order_id": "A1"}, "c1").status == "success"
    assert "no callback for c1" in caplog.text
    assert "secret" not in caplog.text
