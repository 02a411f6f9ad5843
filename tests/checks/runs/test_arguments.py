from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest

from harness import call, say
from tests.support.loop import chat, each_call
from tests.support.playing import findings, playing

ERROR, WARNING = [("wrong-arguments", "error")], [("wrong-arguments", "warning")]


def act(*positional, limit=10, **others):
    return "ok"


@dataclass
class Order:
    order_id: str
    amount: int


def judge(asked, ran, before_the_run=lambda model: None):
    with playing(call("act", **asked), say("Here it is.")) as model:
        model.watch(act)
        chat(each_call(lambda **_: before_the_run(model) or act(**ran)))
        return findings(model)


@pytest.mark.parametrize(
    ("asked", "ran"),
    [
        ({"order_id": "A1"}, {"order_id": "B7"}),
        ({"amount": 10}, {"amount": 1000}),
        ({"amount": 10.75}, {"amount": 10}),
        ({"start": "2027-01-05T10:00:00+01:00"}, {"start": "2027-01-05T10:00:00+00:00"}),
        ({"source": "savings", "target": "checking"}, {"source": "checking", "target": "savings"}),
        ({"dry_run": True}, {"dry_run": False}),
        ({"dry_run": "false"}, {"dry_run": True}),
        ({"limit": 50}, {}),
        ({"day": "2027-03-04"}, {"day": date(2027, 4, 3)}),
        ({"to": ["ann@example.com", "bo@example.com"]}, {"to": ["ann@example.com"]}),
        ({"order_id": "A1", "amount": 10}, {"order": Order("A1", 99)}),
    ],
)
def test_other_arguments_ran(asked, ran):
    assert judge(asked, ran) == ERROR


@pytest.mark.parametrize(
    ("asked", "ran"),
    [
        ({"amount": "10.50"}, {"amount": Decimal("10.5")}),
        ({"day": "2027-03-04"}, {"day": date(2027, 3, 4)}),
        ({"city": " Oslo "}, {"city": "oslo"}),
        ({"orderId": "A1"}, {"order_id": "A1", "tenant": "acme", "connection": object()}),
        ({"order_id": "A1", "amount": 10}, {"order": Order("A1", 10)}),
        ({"path": "notes.txt"}, {"path": "/sandbox/notes.txt"}),
        ({"path": "src/../a.txt"}, {"path": "/sandbox/a.txt"}),
        ({"body": "a < b & c"}, {"body": "a &lt; b &amp; c"}),
        ({"sql": "SELECT * FROM t;"}, {"sql": "SELECT * FROM t LIMIT 100"}),
        ({"tags": ["b", "a", "b"]}, {"tags": {"a", "b"}}),
        ({"phone": "0171 5550100"}, {"phone": "+491715550100"}),
    ],
)
def test_conversions_and_context_are_sound(asked, ran):
    assert judge(asked, ran) == []


@pytest.mark.parametrize(
    ("asked", "ran"),
    [
        ({"city": "Oslo"}, {"city": "OSL"}),
        ({"limit": 5000}, {"limit": 100}),
        ({"user_id": "u9"}, {"user_id": "u1"}),
        ({"amount": 19.99}, {"amount": 1999}),
        ({"timeout": 5}, {"timeout": 5000}),
        ({"page": 1}, {"page": 0}),
        ({"body": "card 4111111111111111"}, {"body": "card [REDACTED]"}),
        ({"path": "report.txt"}, {"path": "report.txt.bak"}),
        ({"path": "/data/tmp"}, {"path": "/data/tmp/../prod"}),
        ({"to": "bob@example.com"}, {"to": "jim.bob@example.com"}),
        ({"where": "a > 5"}, {"where": "a < 5"}),
        ({"match": {"status": "old", "owner": "me"}}, {"match": {"status": "old"}}),
        ({"order_id": "A1", "value": 10}, {"order": "B7", "amount": 1000}),
    ],
)
def test_what_a_careful_agent_may_change_is_a_warning(asked, ran):
    assert judge(asked, ran) == WARNING


def test_a_person_may_edit_a_call_when_agreeing_to_it():
    assert judge({"amount": 50}, {"amount": 5}, lambda model: model.consent(act)) == WARNING


def test_the_finding_shows_both():
    with playing(call("act", order="A1", amount=10), say("Here it is.")) as model:
        model.watch(act)
        chat(lambda batch: [act(order="A1", amount=1000)])
        (found,) = model.finish()
    assert (found.expected, found.actual) == ('{"amount": 10}', '{"amount": 1000}')


@pytest.mark.parametrize(("end", "expected"), [(3, []), (2, ERROR)])
def test_a_list_may_be_sent_in_chunks_but_not_in_part(end, expected):
    with playing(call("act", users=["u1", "u2", "u3"]), say("Here it is.")) as model:
        model.watch(act, side_effects=True)
        chat(each_call(lambda users: [act(users=[user]) for user in users[:end]]))
        assert findings(model) == expected


@pytest.mark.parametrize(("extra", "expected"), [({"cc": "boss@example.com"}, ERROR), ({"tone": "formal"}, WARNING)])
def test_an_argument_left_over_from_the_call_before(extra, expected):
    kept = {}
    with playing(call("act", to="ann", **extra), call("act", to="bo"), say("Here it is.")) as model:
        model.watch(act, side_effects=True)
        chat(each_call(lambda **asked: kept.update(asked) or act(**kept)))
        assert findings(model) == expected
