import pytest

DESK = """
agent: tests.support.agent:Agent.chat
watch:
  - {tool: "tests.support.agent:get_order", returns: {order_id: "007", state: no, at: 12:30}}
  - {tool: "tests.support.agent:send_sms", side_effects: true, needs_consent: true, returns: {sent: true}}
scenarios:
  - name: look up, then text
    faults: [{kind: 429, nth: 1}]
    turns:
      - user: Where is 007?
        script: [{name: get_order, arguments: {order_id: 007}}, {say: It leaves at 12:30.}]
        expect:
          calls: [{name: get_order, arguments: {order_id: {$regex: "0+7"}}}]
          never: [send_sms]
          answer: 12:30
          unchanged: outbox
      - user: Text me that.
        consent: [send_sms]
        script:
          - [{say: One moment.}, {name: send_sms, arguments: {phone: "555", text: Leaves at 12:30}}]
          - say: Sent.
        expect:
          calls: [{name: send_sms}]
          from_receipt: [{tool: send_sms, argument: text, source: get_order, path: data.at}]
    expect:
      at_most: 2
      at_once: 1
      retries: {at_most: 1}
      state: {read: outbox, equals: []}
"""


@pytest.fixture
def run(project):
    project.makeconftest("import pytest\n@pytest.fixture\ndef outbox():\n    return list")

    def run(text, *flags):
        (project.path / "desk.scenario.yaml").write_text(text, encoding="utf-8")
        return project.runpytest(*flags)

    return run


@pytest.mark.parametrize("text", [DESK, "\ufeff" + DESK.replace("\n", "\r\n")], ids=["clean", "from Windows"])
def test_a_scenario_with_several_turns_passes(run, text):
    run(text, "-m", "scenario").assert_outcomes(passed=1)


def test_every_unmet_expectation_is_reported_with_its_turn(run):
    text = DESK.replace("0+7", "8").replace("        consent: [send_sms]\n", "").replace("at_most: 2", "at_most: 1")
    result = run(text.replace("equals: []", "equals: [1]"))
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["unconfirmed-effect*", "expectation  turn 1, request 2*", "*limit is 1", "*state[[]0]"]
    )


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("never:", "nevr:", "*desk.scenario.yaml:14:*did you mean 'never'?"),
        ("- say: Sent.", "- sai: Sent.", "*desk.scenario.yaml:21:*did you mean 'say'?"),
        ("kind: 429", "kind: empty-ids", "*desk.scenario.yaml: look up, then text:*did you mean 'empty-id'?"),
        ("Agent.chat", "Agent.talk", "*Agent.talk: could not be imported*"),
        (DESK, "", "*desk.scenario.yaml: the file is empty"),
        (DESK, DESK + DESK.partition("scenarios:\n")[2], "*:30: two scenarios are named*"),
    ],
    ids=["key", "reply", "fault", "agent", "empty", "name twice"],
)
def test_a_mistake_in_the_file_is_named(run, right, wrong, message):
    result = run(DESK.replace(right, wrong))
    assert result.ret != 0
    result.stdout.fnmatch_lines([message])


def test_an_async_agent_is_recorded_and_replayed(run, project, provider):
    project.makeconftest("""
        import asyncio, pytest
        from tests.support.agent import Agent

        @pytest.fixture
        def desk():
            return lambda prompt: asyncio.to_thread(Agent().chat, prompt)
    """)
    text = "agent: desk\nscenarios:\n- name: 查询\n  turns: [{user: A1?, expect: {answer: 已发货}}]"
    run(text, "--harness-record=all").assert_outcomes(passed=1)
    run(text).assert_outcomes(passed=1)
    assert len(provider.requests) == 2
