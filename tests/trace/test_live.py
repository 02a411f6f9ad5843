"""A Trace follows the run, and what it shows never depends on when it was read."""

import pickle
import sys
from copy import deepcopy
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import (
    Call,
    CheckFailed,
    Exchange,
    Executions,
    Message,
    Reply,
    Request,
    Result,
    Run,
    ToolSpec,
    Trace,
    call,
    say,
)
from tests.support.agent import Agent, get_order
from tests.support.playing import playing


def test_a_trace_taken_before_the_run_sees_it():
    with playing(call("get_order", order_id="A1"), say("Shipped.")) as model:
        trace, later, turn = model.trace, model.trace.since(1), model.trace.last_turn
        steps_before = trace.steps
        model.watch(get_order)
        Agent().chat("Where is A1?")
    for part in (trace, later, turn):
        with pytest.raises(CheckFailed):
            part.expect_never("get_order")
        assert (part.answer, len(part.runs("get_order")), len(part.steps[0].runs)) == ("Shipped.", 1, 1)
    assert steps_before == []


def test_the_last_turn_ends_when_the_user_speaks_again():
    with playing(call("get_order", order_id="A1"), say("One."), call("get_order", order_id="A2"), say("Two.")) as model:
        model.watch(get_order)
        agent = Agent()
        agent.chat("Where is A1?")
        first = model.trace.last_turn
        agent.chat("And A2?")
    first.expect(call("get_order", order_id="A1"))
    assert (first.answer, [run.arguments for run in first.runs()]) == ("One.", [{"order_id": "A1"}])
    model.trace.last_turn.expect(call("get_order", order_id="A2"))


def calls_made_by(function):
    """A measure of work that, unlike time, is the same on every run."""
    events = []
    sys.setprofile(lambda frame, event, argument: events.append(event))
    try:
        function()
    finally:
        sys.setprofile(None)
    return events.count("call") + events.count("c_call")


def test_the_work_of_a_step_is_flat_when_the_trace_is_read_at_each():
    exchanges, runs, last_round, work = [], [], [], []
    trace = Trace(exchanges, Executions(runs))
    for number in range(400):
        said = Message("assistant", calls=(Call(f"c{number}", "f", f'{{"n": {number}}}'),))
        request = Request("chat", [Message("user", "Go."), *last_round])
        exchanges.append(Exchange(request, Reply(message=said), started=3 * number, finished=3 * number + 1))
        runs.append(Run("f", {"n": number}, started=3 * number + 2))
        last_round = [replace(said), Message("tool", result=Result(f"c{number}", "1"))]
        work.append(calls_made_by(lambda: (trace.steps, trace.calls, trace.answer, trace.conversations)))
    assert work[399] == work[39]
    assert [len(step.runs) for step in trace.steps] == [1] * 400


def test_assembling_changes_none_of_its_input():
    first = Request("responses", [Message("user", "Hi")], {"f": ToolSpec("f")})
    second = Request("responses", [Message("tool", result=Result("a", "1"))], previous_reply="r1")
    exchanges = [
        Exchange(first, Reply(message=Message("assistant", calls=(Call("a", "f", "{}"),)), id="r1")),
        Exchange(second, Reply(message=Message("assistant", calls=(Call("b", "f", "{}"),)), id="r2")),
    ]
    before = deepcopy(exchanges)
    assert [list(step.tools) for step in Trace(exchanges).steps] == [["f"], ["f"]]
    assert exchanges == before


class Users:
    """Three users of one agent, whose requests, replies and tool runs are interleaved one event at a time."""

    def __init__(self):
        self.exchanges, self.runs, self.clock = [], [], 0
        self.histories = [[Message("user", text)] for text in ("one", "two", "two")]
        self.waiting, self.to_run = {}, {}

    def act(self, user, variant):
        self.clock += 1
        history = self.histories[user]
        if exchange := self.waiting.pop(user, None):
            self.reply(exchange, user, variant)
        elif made := self.to_run.pop(user, None):
            self.runs.append(Run("f", made.arguments, self.clock))
            history.append(Message("tool", result=Result("lost" if variant == "odd" else made.id, "1")))
        elif variant == "fails" and self.runs:
            self.runs.pop(0)  # as a run that pauses for a person is withdrawn
        else:
            self.waiting[user] = Exchange(Request("chat", list(map(replace, history))), started=self.clock)
            self.exchanges.append(self.waiting[user])

    def reply(self, exchange, user, variant):
        made = Call(f"c{self.clock}", "f", f'{{"n": {self.clock % 2}}}')
        said = Message("assistant", "Done.") if variant == "odd" else Message("assistant", calls=(made,))
        exchange.finished = self.clock
        exchange.reply = Reply(503, error="busy") if variant == "fails" else Reply(message=said)
        if variant != "fails":
            self.histories[user].append(said)
            self.to_run[user] = made if said.calls else None


def shown(trace):
    steps = [
        (
            step.call.id,
            step.request,
            step.turn,
            step.answered_in,
            step.passed_over_in,
            [run.started for run in step.runs],
        )
        for step in trace.steps
    ]
    talks = [[(entry.request, entry.message.role) for entry in talk.entries] for talk in trace.conversations]
    return steps, talks, [(fault.kind, fault.request) for fault in trace.assembly.faults], trace.answer


EVENTS = st.tuples(st.integers(0, 2), st.sampled_from(["plain", "plain", "plain", "odd", "fails"]), st.booleans())


@given(st.lists(EVENTS, min_size=10, max_size=40))
def test_reading_early_makes_no_difference(events):
    users = Users()
    live = Trace(users.exchanges, Executions(users.runs))
    for user, variant, is_read in events:
        users.act(user, variant)
        if is_read:
            assert shown(live) == shown(Trace(users.exchanges, Executions(users.runs)))


def test_a_turn_still_ends_after_a_reply_came_out_of_order():
    def exchange(messages, said):
        return Exchange(Request("chat", messages), said and Reply(message=said), started=1)

    first, answer = Message("user", "Hi"), Message("assistant", "Hello.")
    exchanges = [exchange([Message("user", "Another user")], None), exchange([first], answer)]
    turn = Trace(exchanges).last_turn
    exchanges[0].reply = Reply(message=Message("assistant", "Late."))
    refund = Message("assistant", calls=(Call("a", "refund", "{}"),))
    exchanges.append(exchange([first, replace(answer), Message("user", "Refund me.")], refund))
    assert (turn.calls, turn.answer) == ([], "Hello.")


def test_a_copy_or_a_pickle_is_a_snapshot():
    with playing(call("get_order", order_id="A1"), say("One."), say("Two.")) as model:
        model.watch(get_order)
        agent = Agent()
        agent.chat("Where is A1?")
        snapshots = deepcopy(model.trace), pickle.loads(pickle.dumps(model.trace.last_turn))
        agent.chat("Thanks.")
    assert [(each.answer, len(each.steps[0].runs)) for each in snapshots] == [("One.", 1)] * 2
