"""Claims where the harness plays the model, and so sees each reply."""

import pytest
from openai import DefaultHttpxClient, OpenAI

from harness import CheckFailed, Model, call, say

TOOLS = [{"type": "function", "function": {"name": name, "parameters": {}}} for name in ("send_sms", "delegate")]


def talk(model, messages, results):
    """Answer each call with `results[name]()` until the model speaks."""
    client = OpenAI(api_key="unused", base_url=model.url, http_client=DefaultHttpxClient(transport=model.transport()))
    while True:
        reply = client.chat.completions.create(model="m", messages=messages, tools=TOOLS).choices[0].message
        messages.append(reply.model_dump(exclude_none=True))
        if not reply.tool_calls:
            return reply.content
        for asked in reply.tool_calls:
            messages.append({"role": "tool", "tool_call_id": asked.id, "content": results[asked.function.name]()})


def user(text):
    return [{"role": "user", "content": text}]


def declaring_model(*steps):
    model = Model()
    model.configure(tools={"send_sms": {"claims": ["has been sent"]}})
    model.script(*steps)
    return model


def test_a_claim_is_found_once_however_many_requests_repeat_it():
    model = declaring_model(call("send_sms"), say("It has been sent."), say("Goodbye."))
    talk(model, messages := user("Text me."), {"send_sms": lambda: "Error: down"})
    talk(model, messages + user("Bye."), {})
    assert [(found.rule, found.place) for found in model.finish()] == [("unbacked-claim", "request 2, reply")]


def test_a_history_that_the_agent_brought_along_is_not_judged():
    model = declaring_model(say("Goodbye."))
    talk(model, [*user("Text me."), {"role": "assistant", "content": "It has been sent."}, *user("Bye.")], {})
    assert model.finish() == []


@pytest.mark.parametrize(("result", "rules"), [("queued", []), ("Error: down", ["unbacked-claim"])])
def test_a_sub_agents_receipt_backs_the_agent_that_waited_for_it(result, rules):
    model = declaring_model(call("delegate"), call("send_sms"), say("Over."), say("It has been sent."))
    talk(model, user("Text me."), {"delegate": lambda: talk(model, user("Send it."), {"send_sms": lambda: result})})
    assert [found.rule for found in model.finish()] == rules


def test_a_tool_that_raised_backs_no_claim_whatever_its_result_says():
    def send_sms():
        raise RuntimeError("Recipient has opted out")

    def run_and_tell_the_bare_error():
        try:
            return send_sms()
        except RuntimeError as error:
            return str(error)

    model = Model()
    model.watch(send_sms)
    model.script(call("send_sms"), say("I have sent the text."))
    talk(model, user("Text me."), {"send_sms": run_and_tell_the_bare_error})
    (found,) = [found for found in model.finish() if found.rule == "unbacked-claim"]
    assert found.message.startswith(
        """the answer says "I have sent the text.", but send_sms raised RuntimeError('Recipient has opted out')"""
    )


def test_the_last_turn_is_grounded_on_its_own_words_and_every_earlier_receipt():
    model = declaring_model(call("send_sms"), say("That was $9."), say("Your reference is MSG-4417."))
    talk(model, messages := user("Text me."), {"send_sms": lambda: "MSG-4417"})
    talk(model, messages + user("Reference?"), {})
    model.trace.last_turn.expect_grounded()
    with pytest.raises(CheckFailed, match=r"\$9"):
        model.trace.expect_grounded()
    model.finish()
