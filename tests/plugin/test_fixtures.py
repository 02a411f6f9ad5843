"""A test's requests are served from its first fixture to its last."""

import pytest

HEAD = """
import threading
import pytest, requests, vcr
from openai import OpenAI
from harness import say

def ask(text="Hi"):
    reply = OpenAI(max_retries=0).chat.completions.create(model="m", messages=[{"role": "user", "content": text}])
    return reply.choices[0].message.content

@pytest.fixture
def greeted():
    return ask("Warm up")

@pytest.fixture
def desk():
    yield ask
    ask("Sum up")
"""


@pytest.fixture
def run(project, provider):
    def run(tests, *flags):
        project.makepyfile(test_desk=HEAD + tests)
        return project.runpytest(*flags)

    return run


@pytest.mark.parametrize("fixtures", ["desk, model", "model, desk"])
def test_a_teardown_with_no_reply_left_is_refused(run, provider, fixtures):
    result = run(f"def test_it({fixtures}):\n model.script(say('Hi')); desk()")
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["*ERROR at teardown*", "script-exhausted  request 2"], consecutive=True)
    assert provider.requests == []


def test_a_teardown_that_swallows_its_refusal_is_found_out(run):
    tests = """
@pytest.fixture
def quiet():
    yield
    with pytest.raises(Exception):
        ask()
def test_it(quiet, model):
    model.script(say("Hi")); ask()
"""
    run(tests).assert_outcomes(passed=1, errors=1)


@pytest.mark.parametrize("fixtures", ["desk, model", "model, desk"])
def test_a_teardown_can_have_the_last_reply(run, fixtures):
    run(f"def test_it({fixtures}):\n model.script(say('Hi'), say('Bye')); desk()").assert_outcomes(passed=1)


def test_a_reply_that_no_teardown_takes_fails_the_test_itself(run, project):
    project.makeconftest("""
import pytest
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    report = yield
    setattr(item, f"on_{report.when}", report)
    return report
@pytest.fixture(autouse=True)
def keeps_evidence(request):
    yield
    assert request.node.on_call.failed
""")
    result = run("def test_it(desk, model):\n model.script(say('Hi'), say('Bye'), say('More')); desk()")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["script-unused"])


def test_a_failed_assertion_is_not_forgiven_with_the_leftovers(run):
    run("def test_it(desk, model):\n model.script(say('Hi'), say('Bye')); assert not desk()").assert_outcomes(failed=1)


def test_a_teardown_that_takes_its_reply_and_breaks_is_an_error(run):
    tests = """
@pytest.fixture
def broken():
    yield
    raise KeyError(ask())
def test_it(broken, model):
    model.script(say("Hi"), say("Bye")); ask()
"""
    result = run(tests)
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["*KeyError: 'Bye'"])


@pytest.mark.parametrize("fixture", ["model", "gauntlet"])
def test_a_set_up_before_the_model_is_refused(run, provider, fixture):
    result = run(f"def test_it(greeted, {fixture}): pass", "-x")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*ERROR at setup*", "cassette-missing  request 1"], consecutive=True)
    assert provider.requests == []


def test_set_up_and_teardown_are_recorded_and_replayed(run, provider):
    tests = "def test_it(greeted, desk, model): desk()"
    run(tests, "--harness-record=all").assert_outcomes(passed=1)
    run(tests).assert_outcomes(passed=1)
    assert [body["messages"][0]["content"] for _, _, body in provider.requests] == ["Warm up", "Hi", "Sum up"]


def test_a_test_without_the_harness_is_untouched(run, provider):
    tests = """
def test_with(model):
    model.script(say("Hi")); ask()
def test_without(greeted, desk):
    desk()
"""
    run(tests).assert_outcomes(passed=2)
    assert len(provider.requests) == 3


def test_a_late_thread_is_named_with_its_test(run, provider):
    tests = """
go = threading.Event()
late = threading.Thread(target=lambda: (go.wait(), pytest.raises(Exception, ask)), name="titles")
def test_first(model):
    model.script(say("Hi")); ask(); late.start()
def test_second():
    go.set(); late.join()
"""
    result = run(tests)
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["*titles outlived test_desk.py::test_first, and was refused POST *"])
    assert provider.requests == []


def test_the_thread_of_a_wider_fixture_serves_every_test(run):
    tests = """
@pytest.fixture(scope="module")
def worker():
    turn, answers = threading.Barrier(2), []
    def work():
        for _ in range(2):
            turn.wait(); answers.append(ask()); turn.wait()
    threading.Thread(target=work, daemon=True).start()
    return lambda: (turn.wait(), turn.wait(), answers[-1])[-1]
@pytest.mark.parametrize("reply", ["one", "two"])
def test_it(worker, model, reply):
    model.script(say(reply))
    assert worker() == reply
"""
    run(tests).assert_outcomes(passed=2)


def test_a_cassette_that_a_wider_fixture_opens_keeps_its_patches(run, provider):
    tests = f"""
@pytest.fixture(scope="module")
def tape():
    with vcr.use_cassette("own.yaml") as tape:
        yield tape
def test_first(tape, model):
    model.script(say("Hi"))
    body = {{"model": "m", "messages": [{{"role": "user", "content": "Hi"}}]}}
    requests.post("{provider.url}/chat/completions", json=body)
def test_second(tape):
    requests.get("{provider.url}/weather")
    assert len(tape) == 1
"""
    run(tests).assert_outcomes(passed=2)
    assert len(provider.requests) == 1
