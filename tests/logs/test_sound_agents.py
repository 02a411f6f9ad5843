"""What a sound agent does in a log is no error."""

import pytest

from tests.sources.conversations import calling, save


@pytest.mark.parametrize(("schema", "status"), [({"format": "time"}, 0), ({"format": "time", "maxLength": 2}, 1)])
def test_accepting_a_value_that_breaks_only_a_format_is_a_warning(cli, schema, status):
    tools = [{"type": "function", "function": {"name": "book", "parameters": {"properties": {"order": schema}}}}]
    told = {"role": "tool", "tool_call_id": "c", "content": '{"status": "success"}'}
    done = cli("check", save("log.jsonl", [{"messages": [calling("c", "book", "10:00"), told], "tools": tools}]))
    assert done.returncode == status and "accepted-bad-call: 1" in done.stdout


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("The command exited with code 42.", 0),
        ("The script exited with status `42`.", 0),
        ("The command finished with return code 42.", 0),
        ("The command ran and exited with a non-zero status.", 0),
        ("The command exited with code 0.", 1),
    ],
)
def test_an_answer_that_gives_a_bad_exit_code_claims_nothing(cli, answer, status):
    ran = calling("c", "Bash")
    ran["tool_calls"][0]["function"]["arguments"] = '{"command": "exit 42"}'
    told = {"role": "tool", "tool_call_id": "c", "content": "Exit code 42"}
    rows = [{"role": "user", "content": "Run the script."}, ran, told, {"role": "assistant", "content": answer}]
    assert cli("check", save("log.jsonl", rows)).returncode == status
