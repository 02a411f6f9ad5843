import pytest
from hypothesis.internal.conjecture.providers import HypothesisProvider

import harness
from tests.fuzzing.support import tool_taking, validating

TOOLS = tool_taking(["n"], n={"type": "integer", "minimum": 0, "maximum": 5000})
SCHEMA = TOOLS[0]["parameters"]


def test_the_seed_alone_decides_the_run(tmp_path, monkeypatch):
    def sent(seed):
        dispatch = validating(SCHEMA)
        harness.fuzz(dispatch, tools=TOOLS, seed=seed)
        return dispatch.sent

    first = sent(1)
    (tmp_path / "fuzz_constants.py").write_text(f"NUMBERS = {list(range(101, 4000, 7))}")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("fuzz_constants")  # Hypothesis would mix these into what it draws
    assert sent(1) == first != sent(2)


def test_a_hypothesis_without_the_patched_method_is_named(monkeypatch):
    monkeypatch.delattr(HypothesisProvider, "_maybe_draw_constant")
    dispatch = validating(SCHEMA)
    with pytest.raises(harness.ProviderError, match=r"hypothesis \S+ has no HypothesisProvider._maybe_draw_constant"):
        harness.fuzz(dispatch, tools=TOOLS)
    assert dispatch.sent == []
