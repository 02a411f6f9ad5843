"""Faults beside other traffic: of other requests, and of other models."""

import time
from contextlib import closing

import httpx2
import pytest

from harness import Model, UsageError, say, when


def status_of(model, text):
    body = {"model": "m", "messages": [{"role": "user", "content": text}]}
    with httpx2.Client(transport=model.transport()) as client:
        return client.post("http://127.0.0.1/v1/chat/completions", json=body).status_code


def test_a_fault_counts_only_the_requests_that_meet_its_condition():
    with closing(Model()) as model:
        model.script(when("", say("Hello"), repeat=True))
        model.fault(429, first=1, when="order")
        assert [status_of(model, text) for text in ("title", "order", "order")] == [200, 429, 200]


def test_a_condition_is_text_or_a_function():
    with pytest.raises(UsageError, match="when= limits a fault of the model"):
        Model().fault(429, when=2)


def test_models_that_overlap_leave_sleep_as_it_was():
    real, models = time.sleep, [Model(), Model()]
    for model in models:
        model.fault(503)
        assert status_of(model, "Hello") == 503
    models[0].close()
    assert time.sleep is not real
    models[1].close()
    assert time.sleep is real
