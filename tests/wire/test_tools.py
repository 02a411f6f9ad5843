import json

import pytest

from harness import UsageError
from harness.trace.messages import ToolSpec
from harness.wire import load_tools, read_tools

HEAD, SCHEMA = {"name": "f", "description": "Do it."}, {"type": "object"}
SPELLINGS = [
    {"type": "function", "function": {**HEAD, "parameters": SCHEMA}},
    {"type": "function", **HEAD, "parameters": SCHEMA},
    {**HEAD, "input_schema": SCHEMA},
    {**HEAD, "inputSchema": SCHEMA},
]


@pytest.mark.parametrize("tool", SPELLINGS)
def test_every_spelling_and_wrapping_gives_the_same_tool(tool, tmp_path):
    expected = [ToolSpec("f", "Do it.", SCHEMA)]
    for value in ([tool], {"tools": [tool]}, {"result": {"tools": [tool]}}, tool):
        assert read_tools(value, "tools") == expected
    for name, text in {"t.json": "\ufeff[{}]", "t.jsonl": "{}\r\n\r\n", "t.YAML": "- {}"}.items():
        (tmp_path / name).write_text(text.format(json.dumps(tool)), encoding="utf-8")
        assert load_tools(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([], "holds no tools"),
        ({"hello": 1}, "expected a list"),
        ([SPELLINGS[0], "g"], r"tools\[1\] is not a tool"),
        ([{"type": "function", "function": {}}], r"tools\[0\] is not a tool"),
    ],
)
def test_what_is_no_list_of_tools_is_refused(value, cause):
    with pytest.raises(UsageError, match=f"t.json: {cause}"):
        read_tools(value, "t.json")


def test_the_public_tool_definitions_load(corpus):
    tools = load_tools(corpus / "tool-schemas/tools.jsonl")
    assert len(tools) == 534
    assert sum(isinstance(tool.parameters, dict) and tool.parameters.get("type") == "object" for tool in tools) == 506
