"""`harness import --agent --out`: what is written, and that it plays."""

import json
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from harness.base.yamlfiles import parse_yaml
from tests.importing.logs import LOOP, called, look_up, said, told, user, write_log

FLAGS = ("--agent", "shop:chat", "--tools", "shop:TOOLS", "--out", "out")


def scenarios(folder="out"):
    texts = [path.read_text(encoding="utf-8") for path in sorted(Path(folder).iterdir())]
    return [yaml.safe_load(text)["scenarios"][0] for text in texts]


def test_a_conversation_becomes_turns_a_script_and_stubs(shop, cli):
    project = shop(LOOP)
    second_turn = [user("Refund it."), called(("b", "refund", {"order": 7}), text="One moment."), told("b", "done")]
    write_log([{"role": "system", "content": "Be kind."}, *look_up({"state": "shipped"}), *second_turn])
    assert cli("import", "log.jsonl", *FLAGS).returncode == 0
    [scenario] = scenarios()
    assert scenario["turns"] == [
        {"user": "Where is 7?", "script": [{"name": "get_order", "arguments": {"order": 7}}, {"say": "Here it is."}]},
        {
            "user": "Refund it.",
            "script": [
                [{"say": "One moment."}, {"name": "refund", "arguments": {"order": 7}}],
                {"say": "[placeholder: the log has no reply here]"},
            ],
        },
    ]
    project.runpytest("out").assert_outcomes(passed=1)
    assert sys.modules["shop"].TOLD == ['{"state": "shipped"}', "done"]


def test_it_fails_against_an_agent_that_skips_its_tools(shop, cli):
    project = shop(LOOP + "\ndef run(name, arguments): return 'ok'")
    cli("import", write_log(look_up("shipped"), [user("Hi"), said("Hello")]), *FLAGS)
    result = project.runpytest("out")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*not-executed*"])


def test_an_incident_fails_with_the_faulty_agent_and_passes_with_the_mended_one(shop, cli):
    twice = called(("a", "get_order", {"order": 1}), ("b", "get_order", {"order": 2}))
    write_log([user("Both?"), twice, told("a", "shipped"), told("a", "packed"), said("Two orders.")])
    project = shop(LOOP.replace("call.id", "reply.tool_calls[0].id"))
    cli("import", "log.jsonl", *FLAGS)
    assert "# The rules found this in the log:" in next(Path("out").iterdir()).read_text()
    project.runpytest("out").assert_outcomes(failed=1)
    shop(LOOP).runpytest("out").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("messages", "turns"),
    [
        ([user("a"), said("b"), user("unanswered")], [("a", ["b"])]),
        ([user("a"), user("b"), said("c")], [("a\n\nb", ["c"])]),
        ([said("Welcome!"), user("a"), said("b"), said("c")], [("a", ["b\n\nc"])]),
    ],
)
def test_messages_that_an_agent_could_not_play_one_by_one(shop, cli, messages, turns):
    shop(LOOP)
    cli("import", write_log(messages), *FLAGS)
    [scenario] = scenarios()
    assert [(turn["user"], [reply["say"] for reply in turn["script"]]) for turn in scenario["turns"]] == turns


def test_odd_calls_are_kept_as_they_came(shop, cli):
    shop(LOOP)
    odd = called(("", "get_order", '{"order": 7'), ("x", "refund", ""), ("x", "refund", {"order": 1}))
    cli("import", write_log([user("Go"), odd]), *FLAGS)
    assert scenarios()[0]["turns"][0]["script"][0] == [
        {"name": "get_order", "arguments": '{"order": 7', "id": ""},
        {"name": "refund", "arguments": "", "id": "x"},
        {"name": "refund", "arguments": {"order": 1}, "id": "x"},
    ]


def test_a_last_call_gets_a_marked_result_and_reply(shop, cli):
    project = shop(LOOP)
    cli("import", write_log(look_up("")[:2]), *FLAGS)
    project.runpytest("out").assert_outcomes(passed=1)
    assert sys.modules["shop"].TOLD == ["[placeholder: the log has no result here]"]


def test_without_a_script_a_real_model_is_asked_and_no_real_tool_runs(shop, cli, provider, monkeypatch):
    project = shop(LOOP.replace("get_order(order)", "get_order(order_id)"))
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    result = cli("import", write_log(look_up("shipped")), *FLAGS, "--no-script")
    assert "harness run out --record missing" in result.stdout
    assert scenarios()[0]["turns"] == [{"user": "Where is 7?"}]
    project.runpytest("out", "--harness-record=missing").assert_outcomes(passed=1)
    assert provider.requests[-1][2]["messages"][-1]["content"] == "shipped"


@pytest.mark.parametrize(
    ("picks", "prompts"),
    [
        (["--index", "0,2"], ["Where is 1?", "Hi"]),
        (["--index", "1-2", "--tool", "get_order"], ["Where is 2?"]),
        (["--line", "1"], ["Where is 1?"]),
        (["--rule", "id-mismatch"], ["Where is 2?"]),
    ],
)
def test_picking(shop, cli, picks, prompts):
    shop(LOOP)
    faulty = look_up("x", 2)
    faulty[2]["tool_call_id"] = "other"
    cli("import", write_log(look_up("x", 1), faulty, [user("Hi"), said("Hello")]), *FLAGS, *picks)
    assert [scenario["name"] for scenario in scenarios()] == prompts


def test_nothing_is_overwritten_and_another_days_log_is_not_lost(shop, cli):
    shop(LOOP)
    cli("import", write_log(look_up("x")), *FLAGS)
    [path] = Path("out").iterdir()
    path.write_text(edited := path.read_text() + "# mine\n")
    assert cli("import", "log.jsonl", *FLAGS, "--json").json["kept"] == [str(path)]
    assert len(cli("import", write_log(look_up("x", 8)), *FLAGS, "--json").json["written"]) == 1
    assert path.read_text() == edited


def test_secrets_stay_out_of_the_file_and_its_name(shop, cli):
    project = shop(LOOP)
    project.makepyprojecttoml("[tool.harness]\nredact = ['\\w+@\\w+\\.example']")
    token = "Zx81kQ0pLm47TtYv92Bn"
    log = look_up({"access_token": token}, "ann@shop.example", f"Use {token}, ann@shop.example.")
    log[2]["tool_call_id"] = "wrong"
    result = cli("import", write_log(log), *FLAGS)
    [path] = Path("out").iterdir()
    assert "ann@" not in path.name + path.read_text()
    assert token not in path.read_text()
    assert "arguments were redacted" in result.stderr
    project.runpytest("out").assert_outcomes(passed=1)


def test_tools_are_found_beside_the_agent_and_a_missing_one_is_named(shop, cli):
    project = shop(LOOP)
    elsewhere = [user("Mail it"), called(("a", "send_mail", {})), told("a", "sent"), said("Sent.")]
    result = cli("import", write_log(look_up("x"), elsewhere), "--agent", "shop:chat", "--out", "out")
    assert "not stubbed, so the real tools would run: send_mail" in result.stderr
    first, second = sorted(Path("out").iterdir())
    assert "NOT STUBBED" in second.read_text()
    project.runpytest(first).assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "say what to write"),
        (["--agent", "shop:chat"], "both --agent"),
        (["--agent", "shop:chta", "--out", "out"], "shop:chta: could not be imported"),
        ([*FLAGS, "--rule", "id-mismach"], "did you mean 'id-mismatch'"),
        ([*FLAGS, "--tool", "refund"], "no conversation fits"),
        ([*FLAGS, "--tools", "shop:DEFINITIONS"], "this list holds definitions"),
        ([*FLAGS, "--out", "log.jsonl"], "this is a file"),
    ],
)
def test_misuse_writes_nothing(shop, cli, words, message):
    shop(LOOP + "\nDEFINITIONS = [{'name': 'get_order'}]")
    result = cli("import", write_log(look_up("x")), *words)
    assert (result.returncode, Path("out").exists()) == (2, False)
    assert message in result.stderr


def test_an_unreadable_row_is_named_and_the_rest_is_imported(shop, cli):
    shop(LOOP)
    log = Path(write_log(look_up("x")))
    log.write_text(log.read_text() + '\n{"messages": [')
    result = cli("import", log, *FLAGS)
    assert (result.returncode, len(scenarios())) == (2, 1)
    assert "log.jsonl:2" in result.stderr


TEXTS = st.text(st.sampled_from("a1e.:#- \n\t\r'\"{$\x85\u2028\ufeff北🙂"), max_size=12) | st.sampled_from(
    ["no", "007", "1e3", "12:30", "null", "<<", "a \n<<<<<<< b\n", "---\n...\n"]
)
VALUES = st.recursive(
    TEXTS | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=TEXTS, value=VALUES)
@example(text="Done", value=[1.5e-200, 1e-200, -2.5e150, 1e16])
def test_any_text_and_value_is_read_back(shop, cli, text, value):
    shop(LOOP)
    write_log([user("Go"), called(("a", "get_order", {"order": value}), text=f"{text}."), told("a", "x"), said(text)])
    [written] = cli("import", "log.jsonl", *FLAGS, "--json").json["written"]
    script = parse_yaml(Path(written).read_text(encoding="utf-8"), written)["scenarios"][0]["turns"][0]["script"]
    Path(written).unlink()
    assert json.dumps(script[0][1]["arguments"]) == json.dumps({"order": value})
    assert (script[0][0]["say"], script[1]["say"]) == (f"{text}.", text)


def test_tau_bench(shop, cli, corpus):
    """Every run imports. The shortest of them are played here."""
    log = corpus / "tau-bench" / "gpt-4o-airline.json"
    names = [tool["function"]["name"] for tool in json.loads((log.parent / "airline-tools.json").read_text())]
    tools = f"\nTOOLS = {{name: (lambda **arguments: exit('the real tool ran')) for name in {names}}}"
    project = shop(LOOP + tools)
    written = cli("import", log, *FLAGS, "--json").json["written"]
    with_calls = sorted((path for path in written if "- name: get_" in Path(path).read_text()), key=_size)
    assert len(written) == 200
    project.runpytest(*with_calls[:4]).assert_outcomes(passed=4)
    shop(LOOP + tools + "\ndef run(name, arguments): return 'ok'").runpytest(*with_calls[:4]).assert_outcomes(failed=4)


def _size(path):
    return Path(path).stat().st_size


def test_a_log_that_has_lost_a_call_is_imported_with_a_warning(shop, cli):
    shop(LOOP)
    write_log(look_up("shipped"), [told("gone", "packed"), user("Thanks"), said("Bye")])
    warning = cli("import", "log.jsonl", *FLAGS).stderr
    assert "result without its call" in warning and "log-001" in warning and "log-000" not in warning
    assert ["Add the call" in path.read_text() for path in sorted(Path("out").iterdir())] == [False, True]
