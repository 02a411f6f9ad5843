"""Whatever takes tools takes them in every form."""

import json

import pytest

import harness

SOURCE = """
from harness import Executor

def get_order(order_id: str):
    "Look up an order by its id."

functions = [get_order]
table = {"get_order": get_order}
executor = Executor(functions)
definitions = executor.definitions
request = {"model": "m", "tools": definitions}
"""
BAD_CALL = {"name": "get_order", "arguments": '{"order_id": 7}'}


@pytest.fixture(params=["functions", "table", "executor", "definitions", "request"])
def tools(request, tmp_path, monkeypatch):
    (tmp_path / "defined_tools.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    return f"defined_tools:{request.param}"


def test_lint(tools):
    assert harness.lint(tools) == []


def test_check(tools):
    log = [{"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": BAD_CALL}]}]
    assert [found.rule for found in harness.check(log, tools=tools).findings] == ["invalid-arguments"]


def test_score(tools):
    cases = [{"id": "a", "prompt": "Where is order 7?", "expect": "get_order"}]
    frame = harness.score(cases, tools=tools, outputs=[{"id": "a", "tool_calls": [BAD_CALL]}])
    assert list(frame["reason"]) == ["invalid arguments"]


def test_fuzz(tools):
    def accepts_anything(name, arguments):
        return json.dumps({"status": "success"})

    with pytest.raises(harness.CheckFailed, match="accepted-bad-call"):
        harness.fuzz(accepts_anything, tools=tools, only="get_order", arguments=BAD_CALL["arguments"])
