import sqlite3
from functools import cache

import pytest

from harness import call, say
from tests.support.loop import chat, each_call
from tests.support.playing import errors, findings, playing


def act(command=""):
    return "ok"


def twice(**arguments):
    try:
        act(**arguments)
    except Exception:
        return act(**arguments)
    return act(**arguments)


@pytest.mark.parametrize(
    ("first", "severities"),
    [
        (ConnectionError("reset"), []),
        (sqlite3.OperationalError("database is locked"), ["warning"]),
        (ValueError("no such order"), ["error"]),
        (PermissionError("no"), ["error"]),
        ({"state": "indexing"}, []),
        ({"state": "Wyoming"}, ["error"]),
        ("Meeting scheduled", ["error"]),
    ],
)
def test_what_may_be_tried_again(first, severities):
    with playing(call("act"), say("Here it is.")) as model:
        model.watch(act, returns={act: iter([first, "ok"])})
        chat(each_call(twice))
        assert findings(model) == [("repeated-execution", severity) for severity in severities]


def test_a_declared_failure_may_be_retried():
    with playing(call("act"), say("Here it is.")) as model:
        model.configure(contract={"failure_patterns": ["^FEHLER"]}, tools={"act": {"retries": 2}})
        model.watch(act, side_effects=True, returns={act: iter(["FEHLER: Netz", "ok"])})
        chat(each_call(twice))
        assert errors(model) == []


@pytest.mark.parametrize(("tool", "severity"), [("bash", "warning"), ("set_light", "warning"), ("send_sms", "error")])
def test_the_same_effect_after_another_one(tool, severity):
    with playing(*(call(tool, command=command) for command in "aba"), say("Here it is.")) as model:
        model.watch({tool: act}, side_effects=True)
        chat(each_call(act))
        assert findings(model) == [("duplicate-effect", severity)]


def test_a_cached_value_from_before_an_effect_is_a_warning():
    def get_balance():
        return 100

    table = {"get_balance": cache(lambda: get_balance()), "act": act}
    with playing(call("get_balance"), call("act"), call("get_balance"), say("Here it is.")) as model:
        model.watch(get_balance, act, side_effects=[act])
        chat(lambda batch: [table[name]() for name, _ in batch])
        assert findings(model) == [("not-executed", "warning")]


def test_an_effect_answered_from_a_cache_in_a_later_turn_is_a_warning():
    cached, history = each_call(cache(lambda: act())), []
    with playing(call("act"), say("Here it is."), call("act"), say("Here it is.")) as model:
        model.watch(act, side_effects=True)
        chat(cached, "Go.", history)
        chat(cached, "Once more.", history)
        assert findings(model) == [("not-executed", "warning")]
