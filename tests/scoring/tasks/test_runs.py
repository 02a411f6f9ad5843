"""A scenario file under `harness score`: recordings, variants, shards, scripts and misuse."""

from pathlib import Path

import pytest

import harness
from tests.scoring.tasks.support import BANK, CUSTOMER, ONE_TURN, PAID, SHARED, results, write

HERE = __name__


def test_it_is_recorded_whole_and_replayed_offline_by_score_and_read_by_check(cli, requests, monkeypatch):
    file = write({"user": CUSTOMER, "expect": PAID | {"judge": {"criterion": "It paid no more.", "model": "judge"}}})
    assert cli("score", file, "--cassettes", "tapes", "--record", "all", "--out", "live").returncode == 0
    monkeypatch.delenv("OPENAI_BASE_URL")
    sent = len(requests)
    replayed = cli("score", file, "--cassettes", "tapes", "--out", "again")
    assert (replayed.returncode, len(requests), results("again")) == (0, sent, results("live"))
    assert "precision" not in replayed.stdout and "opinion of judge" in replayed.stdout
    assert Path("again/conversations.jsonl").read_text() == Path("live/conversations.jsonl").read_text()
    (trace,) = harness.check("tapes")
    assert (len(trace.exchanges), trace.answer) == (3, "I have paid it.")
    stale = cli("score", write({"user": CUSTOMER | {"goal": "pay bob 5"}}), "--cassettes", "tapes")
    assert stale.returncode == 2 and "cassette-mismatch" in stale.stderr and "--record stale" in stale.stderr


def test_variants_shards_and_compare(cli):
    file = write({"user": CUSTOMER, "expect": PAID}, {"turns": ONE_TURN}, score={"model": ["teller", "careless"]})
    cli("score", file, "--out", "whole")
    assert results("whole") == [
        ("task 1", "teller", "true", ""),
        ("task 2", "teller", "true", ""),
        ("task 1", "careless", "false", "unmet state"),
        ("task 2", "careless", "true", ""),
    ]
    for part in "12":
        cli("score", file, "--shard", f"{part}/2", "--out", part)
    assert cli("score", file, "--outputs", "1", "--outputs", "2", "--out", "merged", "--html", "r.html").returncode == 0
    for name in ("results.csv", "conversations.jsonl"):
        assert Path("merged", name).read_text() == Path("whole", name).read_text()
    # Once in the row of each variant, and once more where the failed row shows the other variant beside it.
    assert Path("r.html").read_text().count("What shall I do?") == 3
    assert cli("compare", "whole", "merged", "--variants", "teller", "careless", "--json").json["broken"] == ["task 1"]
    write({"user": CUSTOMER, "expect": {"state": {"equals": {}}}}, {"turns": ONE_TURN})
    changed = cli("score", file, "--outputs", "whole")
    assert changed.returncode == 2 and "was scored with other expectations" in changed.stderr
    write({"user": CUSTOMER, "expect": {"checks": [f"{SHARED}:is_polite"]}}, {"turns": ONE_TURN})
    assert "`checks` cannot be checked" in cli("score", file, "--outputs", "whole").stderr


def test_the_conversation_of_a_sample_that_was_not_scored_is_in_the_report(cli):
    file = write({"turns": ONE_TURN, "expect": {"judge": {"criterion": "Kind.", "model": "rambler"}}})
    assert cli("score", file, "--html", "report.html").returncode == 3
    assert "I have paid it." in Path("report.html").read_text()


def says_nothing_useful(result):
    return "fine"


@pytest.mark.parametrize(
    ("scenario", "keys", "message"),
    [
        ({"expect": {"checks": [f"{HERE}:says_nothing_useful"]}}, {}, "must return True, False or a number"),
        ({"expect": {"checks": [f"{SHARED}:broken"]}}, {}, "task 1: the check .*broken raised KeyError"),
        ({"setup": f"{SHARED}:broken"}, {}, "broken raised KeyError"),
        ({"expect": PAID}, {"setup": None}, "there is no state"),
        ({"expect": {"checks": [f"{SHARED}:is_in_credit"]}}, {"setup": None}, "there is no state"),
        ({"expect": {"state": {"after": [{"name": "steal"}], "apply": f"{BANK}:apply"}}}, {}, r"after\[0\].*steal"),
        ({"user": {"model": "customer"}}, {}, r"bank.scenario.yaml:\d+: .*goal"),
        ({"user": {"goal": "chat"}}, {}, "needs the name of a model"),
        ({}, {"agent": "a_fixture"}, "not of the form MODULE:NAME"),
        ({}, {"score": {"repeat": 2}}, "unknown key 'repeat'"),
        ({}, {"score": {"setup": f"{BANK}:open_bank"}}, "`setup` belongs at the top of the file"),
        ({}, {"score": {"cases": "more.jsonl"}}, "the scenarios are the cases"),
    ],
)
def test_misuse_is_named(scenario, keys, message):
    with pytest.raises(harness.UsageError, match=message):
        harness.score(write({"turns": ONE_TURN} | scenario, **keys))


def test_a_scripted_scenario_needs_no_server_and_its_planned_faults_are_the_agents(monkeypatch, requests):
    turns = [{"user": "Hi.", "script": [{"say": "Hello."}]}]
    frame = harness.score(
        write({"turns": turns}, {"turns": turns, "faults": [{"kind": 500}]}, {"turns": [*turns, *ONE_TURN]})
    )
    assert (frame.reason.tolist(), requests) == (["", "agent crashed", "script-exhausted"], [])
