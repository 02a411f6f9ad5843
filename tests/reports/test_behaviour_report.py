"""The reports of `harness cassettes diff`."""

from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest

from harness.model.cassettes.store import save_cassette
from tests.support.recordings import asks, calls, recording, says

MARKUP = "``` <img src=x onerror=alert(1)> </script>"


@pytest.fixture
def changed(reported):
    talks = {
        "a_words": ([says("Sent.")], [says(MARKUP)]),
        "b_calls": ([calls("credit", amount=50)], [calls("credit", amount=500)]),
        "c_same": ([says("Sent.")], [says("Sent.")]),
    }
    for name, (old, new) in talks.items():
        save_cassette(Path(f"old/{name}.yaml"), recording(asks("Hi"), *old))
        save_cassette(Path(f"new/{name}.yaml"), recording(asks("Hi"), *new, model="@team"))
    return reported("cassettes", "diff", "old", "new")


def test_changed_calls_come_first_in_every_report(changed, cli):
    assert [(name, case["status"]) for name, case in changed.cases.items()] == [
        ("b_calls.yaml", "changed"),
        ("a_words.yaml", "changed"),
        ("c_same.yaml", "unchanged"),
    ]
    assert changed.markdown.split("\n\n") == [
        "## ❌ harness cassettes: changed",
        "The model behaves differently in 2 of 3 cassettes (1 only in what it says). `model: m -> @team`",
        "#### `b_calls.yaml` in `calls`",
        "```text\nturn 1: credit amount: 50 -> 500\n```",
        "#### `a_words.yaml` in `words`",
        f'````text\nturn 1: answer: "Sent." -> "{MARKUP}"\n````',
        "",
    ]
    assert fromstring(changed.junit).get("failures") == "2"
    assert cli("report", "out/r.json", "--markdown=again.md").returncode == 0
    assert Path("again.md").read_text(encoding="utf-8") == changed.markdown
