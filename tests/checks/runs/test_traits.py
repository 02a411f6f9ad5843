from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai import OpenAI

from harness import call, say, when
from tests.support.playing import errors, playing
from tests.support.traits import ERROR_SHAPES, SHAPES, Depot, TraitAgent, Traits

TRAITS = st.builds(
    Traits,
    shape=st.sampled_from(list(SHAPES)),
    error_shape=st.sampled_from(list(ERROR_SHAPES)),
    runs_in=st.sampled_from(["sequence", "threads", "tasks"]),
    nests=st.booleans(),
    retries=st.booleans(),
    trims=st.booleans(),
    coerces=st.booleans(),
)
RULE_OF = {
    "rotates results": "wrong-result",
    "repeats the first result": "wrong-result",
    "loses results": "wrong-result",
    "runs the first call's arguments for all": "wrong-arguments",
    "drops an argument": "wrong-arguments",
    "never runs": "not-executed",
    "runs twice": "repeated-execution",
    "swallows errors": "receipt-contradiction",
}


def errors_of(traits, users):
    """Each user has two turns, of three parcels each. Of the first user's, one fails once and one for good."""
    depot = Depot(traits.nests, flaky=[11], broken=[14])
    with playing() as model, OpenAI(api_key="unused") as client:
        model.watch(depot.ship_parcel, depot.weigh)
        for user in range(1, users + 1):
            steps = []
            for first in (10 * user, 10 * user + 3):
                batch = [call("ship_parcel", parcel=str(first + index), priority="high") for index in range(3)]
                steps += [batch, say("That is how it stands.")]
            model.script(when(f"user {user}", *steps))

        def converse(user):
            agent = TraitAgent(traits, depot, f"u{user}", client)
            agent.chat(f"I am user {user}. Ship my parcels.")
            agent.chat(f"Still user {user}. Now the others.")

        with ThreadPoolExecutor(users) as pool:
            list(pool.map(converse, range(1, users + 1)))
        return errors(model)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(TRAITS, st.integers(1, 3))
def test_no_sound_agent_gets_an_error(traits, users):
    assert errors_of(traits, users) == []


@pytest.mark.parametrize("fault", RULE_OF)
@settings(max_examples=12, derandomize=True, deadline=None)
@given(TRAITS, st.integers(1, 3))
def test_a_planted_fault_gets_its_rule(fault, traits, users):
    assert RULE_OF[fault] in errors_of(replace(traits, fault=fault), users)
