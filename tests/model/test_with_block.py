"""`with Model() as model:` outside pytest's fixture."""

from urllib.request import urlopen

import pytest

from harness import CheckFailed, Model, UsageError, call, say
from tests.support.agent import Agent, get_order

ROUND = (call("get_order", order_id="A1"), say("Shipped."))


@pytest.fixture(autouse=True)
def nowhere(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")


def test_the_block_serves_the_process_and_leaves_nothing_behind():
    code = get_order.__code__
    with Model() as model:
        model.watch(get_order)
        model.script(*ROUND)
        url = model.url
        assert Agent().chat("Where is A1?") == "Shipped."
    assert get_order.__code__ is code
    with pytest.raises(OSError, match="refused"):
        urlopen(url)


def test_an_error_finding_is_raised_at_the_end():
    with pytest.raises(CheckFailed) as failure, Model() as model:
        model.script(*ROUND)
        Agent("invents an id").chat("Where is A1?")
    assert [found.rule for found in failure.value.findings] == ["id-mismatch"]


def test_whoever_calls_finish_gets_the_findings_instead():
    with Model() as model:
        model.script(*ROUND)
        Agent("invents an id").chat("Where is A1?")
        findings = model.finish()
    assert [found.rule for found in findings] == ["id-mismatch"]


def test_the_blocks_own_exception_comes_out_with_the_findings():
    with pytest.raises(ZeroDivisionError) as failure, Model() as model:
        model.script(*ROUND)
        print(Agent("invents an id").chat("Where is A1?"), 1 / 0)
    assert "id-mismatch" in failure.value.__notes__[0]


def test_a_recording_is_saved_at_the_end(provider, tmp_path):
    for record in ("all", "none"):
        with Model(cassette=tmp_path / "order.yaml", record=record):
            assert "shipped" in Agent().chat("Where is A1?")
    assert len(provider.requests) == 2


def test_settings_are_a_plain_table_or_another_models():
    with Model({"rules": {"id-mismatch": "off"}}) as model:
        model.script(*ROUND)
        Agent("invents an id").chat("Where is A1?")
    assert Model(model.settings).settings.rules == {"id-mismatch": "off"}
    with pytest.raises(UsageError, match="did you mean 'id-mismatch'"):
        Model({"rules": {"id-mismach": "off"}})


def test_a_finished_model_cannot_be_entered_again():
    with Model() as model:
        model.close()
    with pytest.raises(UsageError, match="has finished"), model:
        pass
