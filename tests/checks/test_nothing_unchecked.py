"""An expectation or a setting that could not fail is reported. A name that may be meant is left alone."""

import re

import pytest
from openai import OpenAI

import harness
from harness import CheckFailed, UsageError, call, match, say
from tests.support.agent import Agent, definition, get_order
from tests.support.playing import playing

LOOKUP = call("get_order", order_id="A1")


def findings_of(check=lambda model: None, **settings):
    """The agent is offered get_order(order_id) and send_sms(phone, text), and calls the first."""
    with playing(LOOKUP, say("It has shipped.")) as model:
        model.configure(**settings)
        Agent().chat("Where is A1?")
        try:
            check(model)
        except CheckFailed as failure:
            return model.finish(failure)
        return model.finish()


@pytest.mark.parametrize(
    ("check", "meant"),
    [
        (lambda model: model.trace.expect_never("send_ssm"), "send_sms"),
        (lambda model: model.trace.last_turn.expect_never("drop_table", "get_ordr"), "get_order"),
        (lambda model: model.trace.expect_at_most(0, tool="getOrder"), "get_order"),
        (lambda model: model.trace.expect(call("get_oder"), ordered=True), "get_order"),
        (lambda model: model.trace.expect_never(call("send_sms", phnoe="1")), "phone"),
        (lambda model: model.trace.expect(call("get_order", orderId=match.absent())), "order_id"),
        (lambda model: model.trace.expect_from_receipt("get_order", "ordre_id"), "order_id"),
        (lambda model: model.trace.expect_from_receipt("get_order", "order_id", source="sned_sms"), "send_sms"),
        (lambda model: model.configure(tools={"get_orrder": {"needs_consent": True}}), "get_order"),
        (lambda model: model.trace.expect_never("get_orders"), "get_order"),
        (lambda model: model.trace.expect_never(call("send_sms", phones="1")), "phone"),
        (lambda model: model.configure(tools={"get_orders": {"needs_consent": True}}), "get_order"),
        (lambda model: model.consent("send-sms"), "send_sms"),
        (lambda model: model.callbacks(tools=["get_ordre"], wait=0), "get_order"),
    ],
)
def test_a_typo_fails(check, meant):
    (found,) = findings_of(check)
    assert (found.rule, found.severity) == ("misspelt-name", "error")
    assert found.message.endswith(f"did you mean {meant!r}?")


@pytest.mark.parametrize("name", ["set_order", "get_offer", "get_order_v2", "send_mms", "drop_table", "get_order2"])
def test_another_tools_name_raises_nothing(name):
    assert findings_of(lambda model: model.trace.expect_never(name), tools={name: {"side_effects": True}}) == []


@pytest.mark.parametrize("name", ["get_border", "order_get", "shop.get_order"])
def test_doubt_is_a_warning(name):
    (found,) = findings_of(lambda model: model.trace.expect_never(name))
    assert (found.rule, found.severity) == ("misspelt-name", "warning")


def test_siblings_that_both_have_settings_are_two_tools():
    assert findings_of(tools={"get_order": {"retries": 1}, "get_orders": {"retries": 0}}) == []


def test_the_rules_setting_lets_the_test_go_on():
    def check(model):
        model.trace.expect_never("get_ordr")
        model.trace.expect_answer("lost")

    assert [found.rule for found in findings_of(check, rules={"misspelt-name": "off"})] == ["expectation"]


def test_a_name_that_the_model_made_up_may_be_expected():
    with playing(call("get_ordr", ordr_id="A1"), say("Sorry.")) as model:
        Agent().chat("Where is A1?")
        model.trace.expect(call("get_ordr", ordr_id="A1"))
        assert "misspelt-name" not in [found.rule for found in model.finish()]


def test_a_nested_argument_is_held_against_the_schema():
    tool = definition("ship", "address")
    tool["function"]["parameters"]["properties"]["address"] = {"properties": {"street": {}}}
    (trace,) = harness.check({"messages": [{"role": "user", "content": "Hi"}], "tools": [tool]})
    with pytest.raises(CheckFailed, match="did you mean 'street'"):
        trace.expect_never(call("ship", address={"stret": "Main"}))


def test_a_fault_of_a_misspelt_tool():
    with playing() as model, pytest.raises(UsageError, match="did you mean 'get_order'"):
        model.watch(get_order)
        model.fault("exception", tool="get_ordr")


def answered(text):
    with playing(say(text)) as model:
        OpenAI(api_key="unused", base_url="http://127.0.0.1:9/v1").responses.create(model="m", input="?")
        return model.trace


@pytest.mark.parametrize(
    ("part", "right", "wrong"),
    [
        (42, "It is 42.", "1420, 42.5, 4.2, 0.42, .42, -42, 42,000, 1.42.0"),
        (42, "$42.00", "420"),
        (42, "40-42", "142"),
        (42, "共42元", "共421元"),
        (-5, "-$5", "5 or 4-5"),
        (1420.5, "1,420.50", "1,420.55"),
        ("42", "(42)", "1420 or 42.5"),
        ("A1", "A1, A2", "A12"),
        ("$4.5", "$4.50", "$4.55"),
        (re.compile("^(?!.*secret)"), "Hello", "a secret"),
    ],
)
def test_a_number_in_the_answer_is_whole(part, right, wrong):
    answered(right).expect_answer(part)
    with pytest.raises(CheckFailed):
        answered(wrong).expect_answer(part)


@pytest.mark.parametrize("part", ["", re.compile("shipped|"), re.compile(r"\d*")])
def test_what_every_answer_holds_is_refused(part):
    with pytest.raises(UsageError, match="cannot fail"):
        answered("Hello").expect_answer(part)


def test_an_empty_list_of_calls_means_no_call():
    answered("Hello").expect(*[])
    (found,) = findings_of(lambda model: model.trace.expect(*[]))
    assert found.message.startswith("needless call")


def test_expect_unchanged_without_a_block():
    (found,) = findings_of(lambda model: model.expect_unchanged(dict))
    assert found.severity == "error" and "`with`" in found.message


def test_an_expectation_before_the_run():
    with playing(LOOKUP, say("It has shipped.")) as model:
        model.trace.expect_never("get_order")
        Agent().chat("Where is A1?")
        (found,) = model.finish()
    assert found.severity == "warning" and "before the agent's first request" in found.message


def test_a_case_with_a_misspelt_argument_is_refused():
    case = {
        "id": "a",
        "prompt": "?",
        "expect": [call("send_sms", phnoe="1")],
        "tools": [definition("send_sms", "phone")],
    }
    with pytest.raises(UsageError, match="did you mean 'phone'"):
        harness.score([case], agent=lambda prompt: [])


def test_a_case_with_a_scenarios_key_gets_a_warning():
    with pytest.warns(UserWarning, match="not checked: never"):
        harness.score([{"id": "a", "prompt": "?", "expect": [], "never": ["pay"]}], agent=lambda prompt: [])
