"""Tool selection over 44 prompts, replayed from a real model's recorded answers."""

from pathlib import Path

import pytest

import harness

SUITE = Path(__file__).with_name("suite.yaml")
RECORDINGS = Path(__file__).parents[2] / "cassettes" / "selection"

pytestmark = pytest.mark.loop


def test_vague_descriptions_get_half_of_the_prompts_right():
    results = harness.score(SUITE, cassettes=RECORDINGS, variant="vague", min_accuracy=0.5)

    assert len(results) == 44
