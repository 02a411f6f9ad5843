"""`harness import --cases`."""

import json
from pathlib import Path

import pytest

from tests.importing.logs import called, look_up, said, told, user, write_log

SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "get_order", "description": "Look up.", "parameters": SCHEMA}}]
SYSTEM = {"role": "system", "content": "Be kind."}


def cases_in(path="cases.jsonl"):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def test_each_user_turn_is_a_case_with_a_history_that_a_provider_takes(cli):
    log = [*look_up("shipped"), user("Thanks!"), said("Any time.")]
    log[2]["tool_call_id"] = "wrong"
    cli("import", write_log(log), "--cases", "cases.jsonl")
    first, second = cases_in()
    assert (first["prompt"], first["expect"]) == ("Where is 7?", [{"name": "get_order", "arguments": {"order": 7}}])
    assert (second["prompt"], second["expect"], second["tags"]) == ("Thanks!", [], ["unreviewed"])
    assert [message["content"] for message in second["history"]] == ["Where is 7?", None, "shipped", "Here it is."]
    Path("history.json").write_text(json.dumps(second["history"]))
    assert cli("check", "history.json").returncode == 0


def test_the_same_question_is_one_case_whatever_its_ids_and_answers(cli):
    def conversation(id, last):
        return [user("7?"), called((id, "get_order", {"order": 7})), told(id, "x"), said("So."), user("Sure?"), last]

    again = called(("z", "get_order", {"order": 7}))
    write_log(conversation("a", said("Yes.")), conversation("b", said("Quite.")), conversation("c", again))
    assert "2 cases, leaving out 4 duplicates" in cli("import", "log.jsonl", "--cases", "cases.jsonl").stdout
    assert cases_in()[1]["also_accept"] == [[{"name": "get_order", "arguments": {"order": 7}}]]


def test_an_invalid_call_is_no_right_answer(cli):
    write_log(look_up("x", "seven"), look_up("x", 8), tools=TOOLS)
    assert "1 turn with an invalid call" in cli("import", "log.jsonl", "--cases", "cases.jsonl").stdout
    assert [case["prompt"] for case in cases_in()] == ["Where is 8?"]


@pytest.mark.parametrize("name", ["cases.jsonl", "cases.json", "cases.yaml", "cases.csv"])
def test_score_reads_them_and_the_logged_answers_pass(cli, name):
    arguments = {"order": 7, "filter": {"$regex": "^A"}}
    log = [
        SYSTEM,
        user("=1+1"),
        called(("a", "get_order", arguments)),
        told("a", "x"),
        said("2"),
        user("007"),
        said(""),
    ]
    write_log(log, tools=TOOLS)
    cli("import", "log.jsonl", "--cases", "ids.jsonl")
    assert cli("import", "log.jsonl", "--cases", name).returncode == 0
    answers = [[{"name": "get_order", "arguments": arguments}], []]
    rows = [{"id": case["id"], "tool_calls": calls} for case, calls in zip(cases_in("ids.jsonl"), answers, strict=True)]
    Path("outputs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert cli("score", name, "--outputs", "outputs.jsonl", "--min-accuracy", "1").returncode == 0
    assert ",=1+1" not in Path(name).read_text()


def test_a_file_is_not_overwritten(cli):
    Path("cases.jsonl").write_text("mine")
    result = cli("import", write_log(look_up("x")), "--cases", "cases.jsonl")
    assert (result.returncode, Path("cases.jsonl").read_text()) == (2, "mine")


def test_redact_applies_to_prompts_histories_and_answers(cli):
    Path("pyproject.toml").write_text("[tool.harness]\nredact = ['A-\\d+']")
    cli("import", write_log([*look_up("A-77 left", "A-77"), user("A-77?"), said("Yes")]), "--cases", "cases.jsonl")
    assert len(cases_in()) == 2
    assert "A-77" not in Path("cases.jsonl").read_text()
