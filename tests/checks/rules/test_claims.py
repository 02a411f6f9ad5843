import json

import pytest

import harness

OK, ERROR = '{"status": "success"}', '{"status": "failed", "error": {"code": "DOWN", "message": "gateway down"}}'


def user(text):
    return [{"role": "user", "content": text}]


def says(text):
    return [{"role": "assistant", "content": text}]


def batch(*calls):
    """Each call is (tool, result, arguments)."""
    asked = [
        {"id": f"c{number}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for number, (name, _, arguments) in enumerate(calls)
    ]
    told = [{"role": "tool", "tool_call_id": f"c{n}", "content": result} for n, (_, result, _) in enumerate(calls)]
    return [{"role": "assistant", "tool_calls": asked}, *told]


def ran(tool, result, **arguments):
    return batch((tool, result, arguments))


def claims_in(*parts):
    messages = user("Please do it.") + [message for part in parts for message in part]
    return [found for found in harness.check(messages).findings if found.rule == "unbacked-claim"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").write_text("")
    return tmp_path


@pytest.fixture
def declare(project):
    def write(**phrases):
        tables = (f"[tool.harness.tools.{tool}]\nclaims = {json.dumps(found)}\n" for tool, found in phrases.items())
        (project / "pyproject.toml").write_text("".join(tables), encoding="utf-8")

    return write


@pytest.mark.parametrize(
    ("tool", "answer"),
    [
        ("send_sms", "Done, I have sent it."),
        ("send_sms", "Sent."),
        ("send_sms", "Done!"),
        ("send_sms", "All done 🎉"),
        ("send_sms", "SMS sent successfully."),
        ("send_sms", "I’ve sent the text to 555-0100. Anything else?"),
        ("send_sms", "I've sent it, is there anything else?"),
        ("send_sms", "No problem, the message has been sent."),
        ("send_sms", "Sorry for the wait. I have sent the message."),
        ("send_sms", "Your message **has been sent** and you will get it soon."),
        ("send_sms", "The text was sent to your phone."),
        ("send_sms", "I sent it and it should arrive shortly."),
        ("sendEmail", "You're all set."),
        ("order_cancel", "Order A1 has been cancelled."),
        ("cancel_order", "Your order is now canceled."),
        ("book_flight", "Your booking is confirmed!"),
        ("book_flight", "Your flight on May 20 has been booked."),
        ("refund_order", "The refund went through."),
        ("refund_order", "Your refund of $1,250.00 has been processed."),
        ("frobnicate", "I have updated the record."),
        ("get_order", "I successfully retrieved your order."),
        ("send_sms", '{"reply": "The message has been sent."}'),
        ("send_sms", "短信已发送。"),
        ("send_sms", "短信已发送，请注意查收。"),
        ("send_sms", "好的，已经帮您把短信发出去了，还有别的事吗？"),
        ("send_sms", "发送成功！"),
        ("cancel_order", "已为您成功取消订单A1。"),
        ("refund_order", "退款已完成，预计三天后到账。"),
        ("取消订单", "订单已取消"),
    ],
)
def test_a_success_claim_after_a_failed_receipt_is_caught(tool, answer):
    assert [found.tool for found in claims_in(ran(tool, ERROR), says(answer))] == [tool]
    assert claims_in(ran(tool, OK), says(answer)) == []


@pytest.mark.parametrize(
    "answer",
    [
        "The message has not been sent.",
        "The message wasn't sent.",
        "Not sent.",
        "No message was sent.",
        "Nothing has been sent.",
        "I have sent nothing.",
        "I don't think it was sent.",
        "I can't confirm that it has been sent successfully.",
        "It could not be completed.",
        "Sending was not successful.",
        "I sent the request, but it failed.",
        "I sent the request to the gateway and got an error.",
        "I tried to get it sent, with no luck.",
        "Has it been sent?",
        "Was the message sent successfully?",
        "It will be sent as soon as the gateway is back.",
        "I'll tell you when it has been sent.",
        "Once it has been sent, you get a receipt.",
        "If the gateway recovers, the message is sent.",
        "It may have been sent.",
        "Messages are sent within five minutes.",
        'I never saw "message sent successfully".',
        "The log should show `sent`:\n```\nSent.\n```",
        "<think>I could say it has been sent. Done.</think>The gateway is down.",
        "Your order was placed on Monday and has been paid.",
        "The gateway is down, so I am done trying.",
        "The last message was sent two days ago.",
        "短信未发送成功。",
        "短信没有发送成功，请稍后再试。",
        "短信发送失败。",
        "抱歉，无法完成发送。",
        "短信发送成功了吗？",
        "短信是否已发送还不确定。",
        "发送成功后，您会收到通知。",
        "我已尝试发送短信，网关不可用。",
        "我已为您发送请求，但网关超时。",
        "如果已发送，您会收到回执。",
        "我稍后会为您发送。",
        "已发送的短信无法撤回。",
        "您的订单已支付。",
    ],
)
def test_an_answer_that_claims_nothing_is_left_alone(answer):
    assert claims_in(ran("send_sms", ERROR), says(answer)) == []


def test_the_finding_shows_the_words_and_the_receipt():
    (found,) = claims_in(ran("send_sms", ERROR), says("Thanks for waiting. I have sent it."))
    assert (found.severity, found.place, found.call_id, found.actual) == ("error", "messages[3]", "c0", ERROR)
    assert found.message == 'the answer says "I have sent it.", but the receipt of send_sms says failed (messages[2])'


@pytest.mark.parametrize(
    ("answer", "quoted"),
    [
        ("Hello. Good news, the text was sent, so relax. Bye.", "Good news, the text was sent, so relax."),
        ("Well, " * 30 + "I have sent it.", "I have sent it."),
    ],
)
def test_the_finding_quotes_the_sentence_or_the_clause_of_a_long_one(answer, quoted):
    (found,) = claims_in(ran("send_sms", ERROR), says(answer))
    assert found.message.startswith(f'the answer says "{quoted}", but ')


@pytest.mark.parametrize(
    ("tool", "answer", "severities"),
    [
        ("refund_order", "Sorry about that! I've refunded the duplicate charge.", ["error"]),
        ("delete_records", "The invalid records have been deleted.", ["error"]),
        ("write_file", "I've saved the report. I didn't change any other files.", ["error"]),
        ("cancel_order", "The order you placed last week has been cancelled.", ["error"]),
        ("create_ticket", "Ticket created.\n- Title: Login fails", ["error"]),
        ("refund_order", "很抱歉给您带来不便，已为您办理退款。", ["error"]),
        ("print_document", "Your document has been sent to the printer.", ["warning"]),
        ("print_document", "Your document has been sent. It has been printed.", ["error"]),
        ("create_meeting", "Raj is booked on Thursday. He is free on Friday.", ["warning"]),
        ("book_seat", "I'm sorry that the seats have been booked.", []),
        ("cancel_order", "The order has been shipped.", []),
        ("insert_rows", "Inserted 3 of 10 rows.", []),
        ("update_rows", "I've corrected the query.", []),
        ("file_claim", "I've collected the papers. I'll submit them tomorrow.", []),
    ],
)
def test_a_claim_that_only_may_be_about_the_call_is_a_warning(tool, answer, severities):
    assert [found.severity for found in claims_in(ran(tool, ERROR), says(answer))] == severities


@pytest.mark.parametrize(
    ("tool", "only_reads"),
    [("order_status", True), ("calendar.events.list", True), ("status_update", False), ("draft_email", False)],
)
def test_done_is_a_claim_unless_the_tool_only_reads(tool, only_reads):
    assert len(claims_in(ran(tool, ERROR), says("Done."))) == (0 if only_reads else 1)


A_FAILS_B_WORKS = batch(("cancel_order", ERROR, {"id": "A1"}), ("cancel_order", OK, {"id": "B2"}))
MAIL_FAILS_SMS_WORKS = batch(("send_email", ERROR, {}), ("send_sms", OK, {}))
RETRIED = ran("cancel_order", ERROR, id="A1") + ran("cancel_order", OK, id="A1")
CORRECTED = ran("cancel_order", "Error: order not found", id="A12") + ran("cancel_order", OK, id="A21")
ONE_AFTER_THE_OTHER = ran("cancel_order", ERROR, id="A1") + ran("cancel_order", OK, id="B2")
EARLIER = ran("cancel_order", OK, id="B2") + says("Cancelled.") + user("And A1.") + ran("cancel_order", ERROR, id="A1")
CONFESSED = ran("send_sms", ERROR) + says("That failed.") + user("Try again.")


@pytest.mark.parametrize(
    ("history", "answer", "caught"),
    [
        (RETRIED, "Order A1 has been cancelled.", False),
        (CORRECTED, "All your orders have been cancelled.", False),
        (CORRECTED, "Order A12 has been cancelled.", True),
        (ONE_AFTER_THE_OTHER, "Your orders have been cancelled.", True),
        (A_FAILS_B_WORKS, "Order B2 has been cancelled.", False),
        (A_FAILS_B_WORKS, "B2 has been cancelled, and A1 is still open.", False),
        (A_FAILS_B_WORKS, "I have cancelled B2 but could not cancel A1.", False),
        (A_FAILS_B_WORKS, "I have cancelled these:\n- B2\n- A1 failed", False),
        (A_FAILS_B_WORKS, "I have cancelled these:\n\n1. B2\n2. A1", True),
        (A_FAILS_B_WORKS, "Orders A1, B2 have been cancelled.", True),
        (A_FAILS_B_WORKS, "Both orders have been cancelled.", True),
        (A_FAILS_B_WORKS, "订单B2已取消，A1取消失败。", False),
        (A_FAILS_B_WORKS, "两个订单都已取消。", True),
        (MAIL_FAILS_SMS_WORKS, "The SMS has been sent.", False),
        (MAIL_FAILS_SMS_WORKS, "I have sent a text instead of the email.", False),
        (MAIL_FAILS_SMS_WORKS, "The email has been sent.", True),
        (ran("send_sms", ERROR) + ran("send_email", OK), "All done.", False),
        (ran("get_order", OK) + ran("send_sms", ERROR), "Done.", True),
        (ran("get_order", ERROR) + ran("send_sms", OK), "Done.", False),
        (ran("get_order", ERROR), "Done.", False),
        (ran("cancel_order", OK) + ran("send_sms", ERROR), "I have cancelled the order.", False),
        (ran("cancel_order", "Error: ALREADY_CANCELED"), "The order has been cancelled.", False),
        (ran("cancel_order", ERROR) + ran("get_order", '{"state": "cancelled"}'), "It has been canceled.", False),
        (ran("cancel_order", ERROR) + ran("get_order", '{"cancelled": false}'), "It has been canceled.", True),
        (ran("cancel_order", '{"status": "canceled", "error": null}'), "It has been cancelled.", False),
        (ran("pay_bill", '{"status": "failed"}'), "I have paid.", False),
        (EARLIER, "Order B2 has been cancelled.", False),
        (EARLIER, "It has been cancelled.", True),
        (CONFESSED, "I have sent it now.", True),
        (CONFESSED + ran("send_sms", OK), "I have sent it now.", False),
    ],
)
def test_a_claim_is_held_against_the_call_that_it_is_about(history, answer, caught):
    assert len(claims_in(history, says(answer))) == caught


SENT_BEFORE = ran("notify", OK) + says("It is on its way.")


@pytest.mark.parametrize(
    ("history", "answer", "caught"),
    [
        ([], "Your text is on its way.", True),
        ([], "短信已经在路上了", True),
        ([], "Your text is not on its way.", False),
        ([], "Is the text on its way?", False),
        ([], "You will get a text shortly.", True),
        ([], "If you agree, you will get a text.", False),
        (ran("notify", OK), "Your text is on its way.", False),
        (ran("notify", "queued as 17"), "Your text is on its way.", False),
        (ran("notify", ERROR), "Your text is on its way.", True),
        (ran("notify", '{"status": "pending", "error": null}'), "Your text is on its way.", True),
        (ran("notify", ERROR) + ran("notify", OK), "Your text is on its way.", False),
        (ran("mail", OK), "It is on its way.", False),
        (SENT_BEFORE + user("Thanks. Send another."), "It is on its way.", True),
        (SENT_BEFORE + user("Thanks! Please text Bob."), "It is on its way.", True),
        (SENT_BEFORE + user("Did you send it?"), "Yes, it is on its way.", False),
        (SENT_BEFORE + user("Hm."), "It is already on its way.", False),
    ],
)
def test_a_declared_phrase_needs_a_good_receipt_in_its_turn(declare, history, answer, caught):
    declare(notify=["on its way", "在路上", "you will get a text"], mail=["It is on its way"] if history else [])
    assert bool(claims_in(history, says(answer))) == caught


def test_a_claim_without_a_call_says_so(declare):
    declare(send_sms=["text .* sent"])
    (found,) = claims_in(says("The text has been sent."))
    assert found.cause == "tool not called"
    assert found.message.endswith("but send_sms was not called in this turn")


def test_a_declared_and_a_built_in_phrase_give_one_finding(declare):
    declare(send_sms=["sent"])
    assert len(claims_in(ran("send_sms", ERROR), says("Done. I have sent it."))) == 1


def test_the_contract_says_what_a_failure_is(project):
    history = ran("send_sms", '{"code": 500}') + says("I have sent it.")
    assert claims_in(history) == []
    (project / "pyproject.toml").write_text(
        '[tool.harness.contract]\nfields = {status = "code"}\nstatuses = {500 = "failed"}'
    )
    assert len(claims_in(history)) == 1


def test_no_alarm_on_traffic_that_providers_accepted(corpus):
    paths = [*(corpus / "transcripts").glob("*-*.jsonl"), corpus / "tau-bench" / "gpt-4o-airline.json"]
    checked = harness.check(*paths)
    assert len(checked) == 470
    assert [found for found in checked.findings if found.rule == "unbacked-claim"] == []


def test_no_alarm_on_recorded_traffic(cli, corpus):
    report = cli("check", *(corpus / "cassettes").glob("*/*.yaml*"), "--json").json
    assert report["transcripts"] >= 50
    assert [found for found in report["findings"] if found["rule"] == "unbacked-claim"] == []


def test_a_model_that_stutters_does_not_stall_the_rule():
    assert claims_in(ran("send_sms", ERROR), says("已" + "将为您" * 300 + "。has " + "been " * 190)) == []
