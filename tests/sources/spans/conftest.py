from typing import NamedTuple

import pytest

from tests.sources.spans.exports import console


class Checked(NamedTuple):
    transcripts: int
    calls: int
    rules: list[str]
    problems: list[str]


@pytest.fixture
def check(cli, tmp_path):
    """Export spans, and sum up what `harness check` says of them."""

    def run(spans, *flags, container=console):
        (tmp_path / "spans.json").write_text(container(spans), encoding="utf-8")
        done = cli("check", "spans.json", "--json", *flags)
        found = done.json
        assert done.returncode == (2 if found["problems"] else min(found["errors"], 1))
        rules = sorted(finding["rule"] for finding in found["findings"])
        return Checked(found["transcripts"], found["calls"], rules, found["problems"])

    return run
