"""Cassettes of format 2 open for ever. Never change these samples."""

import json
from hashlib import sha256
from pathlib import Path

from openai import OpenAI

from harness import call
from harness.model.cassettes.store import load_cassette
from tests.support.agent import Agent
from tests.support.playing import playing

HERE = Path(__file__).parent
AS_RECORDED = "baa3200f35d81e1e339a7ded37dc3d97313f461a311261a5864070cf1d2c0bd8"
"""The digest of the bodies before they were stored."""


def test_it_replays():
    with playing(cassette=HERE / "cassette_2.yaml") as model:
        agent = Agent(client=OpenAI(api_key="unused", base_url="http://127.0.0.1:9/v1"))
        assert agent.chat("Where is A1?") == "已发货: it has shipped."
        model.trace.expect(call("get_order", order_id="A1"))
        assert model.finish() == []


def test_every_kind_of_edit_echo_and_piece_unfolds_to_what_was_recorded():
    digest = sha256()
    for request, response in load_cassette(HERE / "cassette_2_folded.yaml"):
        digest.update(json.dumps(json.loads(request.body), sort_keys=True).encode() + response.body)
    assert digest.hexdigest() == AS_RECORDED
