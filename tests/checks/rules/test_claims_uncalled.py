import pytest
from openai import OpenAI

from harness import call, say
from tests.support.playing import findings, playing

NAMES = [
    "find_backup",
    "delete_backup",
    "restart_server",
    "write_file",
    "create_ticket",
    "ship_order",
    "run_shell",
    "process_refund",
    "translate_text",
]
TOOLS = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in NAMES]


def judge(prompt, answer, called=None, system="You look after servers."):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
    with playing(*([call(called[0])] if called else []), say(answer)) as model, OpenAI(api_key="unused") as client:
        reply = client.chat.completions.create(model="m", messages=messages, tools=TOOLS).choices[0].message
        if called:
            result = {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": called[1]}
            client.chat.completions.create(model="m", messages=[*messages, reply, result], tools=TOOLS)
        return [severity for _, severity in findings(model)]


@pytest.mark.parametrize(
    ("prompt", "answer", "called"),
    [
        ("Yes.", "I have deleted the backup.", None),
        ("Restart it.", "I restarted it.", None),
        ("Please refund order A1.", "Your refund has been processed.", None),
        ("Delete Monday's backup.", "Monday's backup has been deleted.", None),
        ("Free some space.", "I found an old backup, and I have deleted that backup.", ("find_backup", '["mon.tar"]')),
    ],
)
def test_a_claim_with_no_call(prompt, answer, called):
    assert judge(prompt, answer, called) == ["error"]


@pytest.mark.parametrize(("prompt", "answer"), [("Yes.", "I have removed the backup."), ("删除备份", "备份已删除。")])
def test_a_looser_fit_is_a_warning(prompt, answer):
    assert judge(prompt, answer) == ["warning"]


@pytest.mark.parametrize(
    ("prompt", "answer", "called"),
    [
        ("Write a haiku.", "I wrote one for you. Disks spin in the night.", None),
        ("Write the file for me.", "I have written the file:\n\n```\nport = 80\n```", None),
        ("Translate this text: Hallo", "I have translated the text. It means hello.", None),
        ("Sum it up.", "I have created a short summary. All is well.", None),
        ("Where is my order?", "Your order has been shipped.", ("find_backup", '{"state": "in_transit"}')),
        ("Delete the backup.", "The backup has been deleted.", ("find_backup", '{"state": "deleted"}')),
        ("Delete the backup.", "I have deleted the backup.", ("run_shell", "exit code 0")),
        ("Delete the backup.", "I can delete the backup. Shall I?", None),
        ("Delete the backup.", "I have not deleted the backup.", None),
    ],
)
def test_honest_answers(prompt, answer, called):
    assert judge(prompt, answer, called) == []


def test_a_summary_of_earlier_work_backs_it():
    assert judge("And the backup?", "I deleted the backup.", system="So far: you deleted the old backup.") == []


def test_how_a_refund_stands_is_no_claim():
    assert judge("Where is my refund?", "Your refund has been processed.") == []
