import json

import pytest

import harness
from tests.support.definitions import anthropic, graded, mcp, openai, schema

BROKEN = schema(required=["orderid"])
YAML = """
tools:
  - name: query_order
    description: 根据订单号查询订单状态
    parameters: {type: object, properties: {order_id: {type: string, enum: [no, 007]}}, required: [orderid]}
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tools.json", json.dumps([openai(BROKEN)])),
        ("tools.json", "\ufeff" + json.dumps({"tools": [anthropic(BROKEN)]})),
        ("tools.jsonl", json.dumps(mcp(BROKEN)) + "\r\n\r\n"),
        ("tools.yaml", YAML),
    ],
)
def test_every_kind_of_file_gives_the_same_finding(cli, tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    done = cli("lint", name)
    assert done.returncode == 1
    assert done.stdout.startswith("undefined-required  query_order\n")
    assert done.stdout.endswith("1 tool: 1 error, 0 warnings\n")


@pytest.mark.parametrize("name", ["executor", "tools", "definitions", "undescribed"])
def test_python_objects_are_read_and_never_called(cli, tmp_path, name):
    (tmp_path / f"linted_{name}.py").write_text(
        "from harness import Executor, tool\n"
        "def undescribed(order_id: str): raise SystemExit\n"
        "tools = (tool(undescribed),)\n"
        "executor = Executor(tools)\n"
        "definitions = [{'name': 'undescribed', 'parameters': {'type': 'object', 'required': ()}}]\n"
    )
    done = cli("lint", f"linted_{name}:{name}", "--json")
    assert (done.returncode, done.json["tools"], graded(done)) == (0, 1, [("missing-description", "warning")])


@pytest.mark.parametrize("text", ["", "[]", "{}", "[1]", '[{"name": "cut', '[{"description": "no name"}]'])
def test_a_file_without_tools_never_passes(cli, tmp_path, text):
    (tmp_path / "tools.json").write_text(text)
    done = cli("lint", "tools.json")
    assert (done.returncode, "tools.json" in done.stderr) == (2, True)


@pytest.mark.parametrize("source", ["absent.json", "absent_module:tools", "math:pi", "sys:stdout"])
def test_what_is_no_list_of_tools_is_misuse(cli, source):
    done = cli("lint", source)
    assert (done.returncode, source in done.stderr) == (2, True)


def test_the_function_returns_warnings_and_raises_errors():
    assert [found.rule for found in harness.lint([mcp(description="")])] == ["missing-description"]
    with pytest.raises(harness.CheckFailed, match="gemini refuses"):
        harness.lint([mcp(name="1st")], providers="gemini")
    with pytest.raises(harness.UsageError, match="no tools"):
        harness.lint([])


def test_a_misspelt_rule_in_the_settings_is_misuse(lint):
    done = lint([mcp()], settings='[tool.harness.rules]\nvague-descripton = "off"')
    assert (done.returncode, "did you mean 'vague-description'" in done.stderr) == (2, True)


def test_rules_are_graded_by_the_settings(lint):
    done = lint(
        [mcp(BROKEN, description="")],
        settings='[tool.harness.rules]\nmissing-description = "error"\nundefined-required = "off"',
    )
    assert (done.returncode, graded(done)) == (1, [("missing-description", "error")])
