import inspect
import threading

import pytest

from harness import Model, call, say, when
from tests.support.loop import chat, each_call
from tests.support.playing import errors, findings, playing


def charge(card):
    return {"charged": card}


def checkout(card):
    return {"order": "A1", "payment": charge(card)}


def test_recursion_is_one_run_of_the_call():
    def count_files(depth):
        return 1 + count_files(depth - 1) if depth else 1

    with playing(call("count_files", depth=3), say("Here it is.")) as model:
        model.watch(count_files)
        chat(each_call(count_files))
        assert findings(model) == []
        assert [run.arguments for run in model.trace.steps[0].runs] == [{"depth": 3}]


def test_a_tool_that_calls_a_tool_in_another_thread():
    def audit(card):
        thread = threading.Thread(target=charge, args=[card])
        thread.start()
        thread.join()
        return "audited"

    tools = {"audit": audit, "charge": charge}
    with playing([call("audit", card="4242"), call("charge", card="4242")], say("Here it is.")) as model:
        model.watch(audit, charge)
        chat(lambda batch: [tools[name](**arguments) for name, arguments in batch])
        assert findings(model) == []


def test_a_sub_agent_has_its_own_calls():
    def delegate(task):
        return chat(each_call(charge), task)

    with playing(when("Go.", call("delegate", task="Take the money."), say("Here it is."))) as model:
        model.script(when("Take the money.", call("charge", card="4242"), say("It went through.")))
        model.watch(delegate, charge, side_effects=[charge])
        chat(each_call(delegate))
        assert findings(model) == []
        assert [len(step.runs) for step in model.trace.steps] == [1, 1]


def test_two_users_may_each_have_the_same_effect():
    with playing(*[call("charge", card="4242"), say("Here it is.")] * 2) as model:
        model.watch(charge, side_effects=True)
        chat(each_call(charge), "I am Ann.")
        chat(each_call(charge), "I am Bo.")
        assert findings(model) == []


def test_a_nested_run_needs_consent():
    with playing(call("checkout", card="4242"), say("Here it is.")) as model:
        model.watch(checkout, charge, needs_consent=[charge])
        chat(each_call(checkout))
        assert errors(model) == ["unconfirmed-effect"]


def test_an_effect_repeated_after_the_loop():
    with playing(call("charge", card="4242"), say("Here it is.")) as model:
        model.watch(charge, side_effects=True)
        chat(each_call(charge))
        charge("4242")
        assert errors(model) == ["duplicate-effect"]


def test_the_set_up_of_a_test_does_not_count():
    with playing(say("Hello.")) as model:
        model.watch(charge, side_effects=True, needs_consent=True)
        charge("4242")
        charge("4242")
        chat(each_call(charge))
        assert findings(model) == []


@pytest.mark.parametrize("waiting", [{"status": "running"}, {"job": {"state": "QUEUED"}}, {"done": False}, "处理中"])
def test_polling_is_progress_by_the_model_and_by_the_agent(waiting):
    def job():
        return next(states)

    def poll():
        while (state := job()) == waiting:
            pass
        return state

    for calls, execute in ((5, job), (1, poll)):
        states = iter([waiting] * 4 + [{"url": "/r/1"}])
        with playing(*[call("job")] * calls, say("Here it is.")) as model:
            model.watch(job)
            chat(each_call(execute))
            assert findings(model) == []


def test_watching_changes_nothing_for_the_tool():
    closed = []

    def rows(numbers):
        try:
            yield from numbers
        finally:
            closed.append(True)

    source = inspect.getsource(rows)
    with playing(call("rows"), say("Here it is.")) as model:
        model.watch(rows)
        assert inspect.getsource(rows) == source
        chat(lambda batch: [next(rows(number for number in (41, 42)))])
        assert (model.trace.steps[0].receipt, closed, findings(model)) == (41, [True], [])


def test_a_watched_generator_takes_values_and_returns_one():
    def interview():
        try:
            yield "name?"
        except KeyError:
            return (yield "again?")

    with playing() as model:
        model.watch(interview)
        questions = interview()
        assert (next(questions), questions.throw(KeyError())) == ("name?", "again?")
        with pytest.raises(StopIteration, match="Ann"):
            questions.send("Ann")
        assert model.trace.runs("interview")[0].value == ["name?", "again?"]


def test_two_models_may_stop_watching_in_any_order():
    def tool():
        return "real"

    code, first, second = tool.__code__, Model(), Model()
    first.watch(tool, returns={tool: "stub"})
    second.watch(tool)
    first.close()
    assert (tool(), len(second.trace.runs("tool"))) == ("real", 1)
    second.close()
    assert tool.__code__ is code


def test_an_expectation_on_requests_that_never_came_is_a_warning():
    with playing(say("Hello.")) as model:
        chat(each_call(print))
        model.trace.since(9).expect_no_call()
        assert findings(model) == [("expectation", "warning")]
