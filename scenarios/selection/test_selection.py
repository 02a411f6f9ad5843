"""Tool selection over 44 prompts, replayed from a real model's recorded answers."""

from pathlib import Path

import pytest

import harness

SUITE = Path(__file__).with_name("suite.yaml")
RECORDINGS = Path(__file__).parents[2] / "cassettes" / "selection"

pytestmark = pytest.mark.loop


def test_precise_descriptions_reach_the_minimum_and_are_no_worse_than_vague_ones():
    vague = harness.score(SUITE, cassettes=RECORDINGS, variant="vague")
    precise = harness.score(SUITE, cassettes=RECORDINGS, variant="precise", min_accuracy=0.7)

    pairs = harness.compare(vague, precise, fail_on_drop=True)

    assert len(pairs) == 44
    assert list(pairs[pairs.change == "broken"].case) == ["sms-indirect"]
