"""A stub gives what the tool gave, so that the agent tells the model again what the log shows."""

import json
import sys

import pytest

from tests.importing.logs import LOOP, called, look_up, said, told, user, write_log

FLAGS = ("--agent", "shop:chat", "--tools", "shop:TOOLS", "--out", "out")
REAL = "raise SystemExit('the real tool ran')"
AS_IT_IS = "def run(name, arguments): return TOOLS[name](**arguments)"
WRAPS = """
def run(name, arguments):
    try:
        return json.dumps({"ok": True, "data": TOOLS[name](**arguments)})
    except Exception as error:
        return json.dumps({"ok": False, "error": str(error)})
"""
CATCHES = """
class NoSuchOrder(Exception): ...
def run(name, arguments):
    try:
        return str(TOOLS[name](**arguments))
    except (NoSuchOrder, KeyError) as error:
        return f"Error: {type(error).__name__}: {error}"
"""
RECORD = """
from pydantic import BaseModel
class Order(BaseModel):
    state: str
def run(name, arguments): return TOOLS[name](**arguments).model_dump_json()
"""
OWN_ERRORS = """
def get_order(order):
    try:
        exit()
    except Exception as error:
        return f"Error: {type(error).__name__}: {error}"
"""
RETRIES = """
import sys
class ModelRetry(Exception): ...
sys.modules.setdefault("pydantic_ai", sys.modules[__name__])
def run(name, arguments):
    try:
        return TOOLS[name](**arguments) and "no retry"
    except sys.modules["pydantic_ai"].ModelRetry as error:
        return f"{error}\\n\\nFix the errors and try again."
"""
OWN_STATUS = """
def run(name, arguments):
    value = TOOLS[name](**arguments)
    return json.dumps(value if value["ok"] else {"ok": False, "data": None})
"""


@pytest.mark.parametrize(
    ("agent", "tool", "logged"),
    [
        (AS_IT_IS, f"def get_order(order) -> str: {REAL}", '{"state":"shipped"}'),
        (AS_IT_IS, "def get_order(order): return json.dumps(exit())", '{"state":"shipped"}'),
        (AS_IT_IS, f"def get_order(order): {REAL}", "Error: no such order"),
        (AS_IT_IS, f"def get_order(order): {REAL}", "12.50"),
        (WRAPS, f"def get_order(order): {REAL}", '{"ok": true, "data": {"state": "shipped"}}'),
        (WRAPS, f"def get_order(order): {REAL}", '{"ok": false, "error": "no such order"}'),
        (CATCHES, f"def get_order(order): {REAL}", "{'state': None}"),
        (CATCHES, f"def get_order(order): {REAL}", "Error: NoSuchOrder: 7 is unknown"),
        (CATCHES, f"def get_order(order): {REAL}", "Error: KeyError: 'A7'"),
        (AS_IT_IS, OWN_ERRORS, "Error: KeyError: 'A7'"),
        (RETRIES, f"def get_order(order): {REAL}", "No such order\n\nFix the errors and try again."),
        (RECORD, f"def get_order(order) -> Order: {REAL}", '{"state":"shipped"}'),
        (OWN_STATUS, "def get_order(order): return {'ok': True, 'data': exit()}", '{"ok": true, "data": 1}'),
    ],
)
def test_the_model_is_told_what_the_log_shows(shop, cli, agent, tool, logged):
    project = shop("\n".join([LOOP, agent, tool, "TOOLS = {'get_order': get_order}"]))
    cli("import", write_log(look_up(logged)), *FLAGS)
    project.runpytest("out").assert_outcomes(passed=1)
    assert [logged] == sys.modules["shop"].TOLD


def test_each_run_gets_its_own_result_in_whatever_order_they_start(shop, cli):
    backwards = "\nin_order = run_all\ndef run_all(calls): return in_order(calls[::-1])[::-1]"
    project = shop(LOOP + backwards)
    both = called(("a", "get_order", {"order": 1}), ("b", "get_order", {"order": 2}))
    again = [called(("c", "get_order", {"order": 1})), told("c", "delivered")]
    cli("import", write_log([user("?"), both, told("a", "shipped"), told("b", "packed"), *again, said("So.")]), *FLAGS)
    project.runpytest("out").assert_outcomes(passed=1)
    assert sys.modules["shop"].TOLD == ["shipped", "packed", "delivered"]


def test_a_tool_that_the_log_never_calls_does_not_run_either(shop, cli):
    project = shop(LOOP + "\ndef run(name, arguments): return refund(7)")
    cli("import", write_log(look_up("shipped")), *FLAGS)
    result = project.runpytest("out")
    result.stdout.fnmatch_lines(["*refund(order=7) has no stubbed result*"])
    assert "the real tool ran" not in result.stdout.str()


EXECUTOR = """
from harness import Executor, run_loop

def get_order(order: int):
    '''Look an order up.'''
    raise SystemExit("the real tool ran")

TOOLS, HISTORY = Executor([get_order]), []

def chat(prompt):
    return run_loop(prompt, TOOLS, history=HISTORY)
"""
RECEIPT = {"tool_name": "get_order", "call_id": "a", "status": "success", "data": None, "error": None}
GONE = {"code": "GONE", "message": "no such order"}


@pytest.mark.parametrize(
    ("logged", "status", "data", "error"),
    [
        (RECEIPT | {"data": [1]}, "success", [1], None),
        (RECEIPT | {"status": "failed", "error": GONE}, "failed", None, GONE),
        ("Error: gone", "failed", None, {"code": "TOOL_CRASHED", "message": "RuntimeError: Error: gone"}),
    ],
)
def test_an_executor_makes_the_receipt_again(shop, cli, logged, status, data, error):
    project = shop(EXECUTOR)
    cli("import", write_log(look_up(logged)), *FLAGS)
    project.runpytest("out").assert_outcomes(passed=1)
    receipt = json.loads(sys.modules["shop"].HISTORY[2]["content"])
    assert (receipt["status"], receipt["data"], receipt["error"]) == (status, data, error)
