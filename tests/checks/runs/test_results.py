import json
from functools import lru_cache

import pytest

from harness import call, say
from tests.support.loop import chat, each_call
from tests.support.playing import errors, findings, playing

PAGE = " ".join(f"Paragraph {number} of the tenancy agreement applies." for number in range(40))


def judge(value, told, answer="Here it is."):
    """The tool returns or raises `value`, and the model is told `told`."""

    def get_value():
        if isinstance(value, Exception):
            raise value
        return value

    def execute(batch):
        try:
            get_value()
        finally:
            return [told]  # noqa: B012  swallowing is what is tested

    with playing(call("get_value"), say(answer)) as model:
        model.watch(get_value)
        chat(execute)
        return errors(model)


@pytest.mark.parametrize(
    ("value", "told"),
    [
        (0, ""),
        (False, "None"),
        (0, {"status": "success", "data": None}),
        ({"balance": 1250}, {}),
        ({"balance": 1250}, "ok"),
        ({"balance": 1250, "owner": "Ann"}, "balance\nowner"),
        ({"balance": 0, "owner": "Ann"}, {"balance": "", "owner": "Ann"}),
        ({"balance": 1250}, "<Future at 0x7f00aa10 state=finished returned dict>"),
        (object(), "<object object at 0x7f00aa10>"),
        ({"balance": 1250}, "<bank.Account object at 0x7f00aa10>"),
        (PAGE, PAGE[:205]),
        ({"rows": list(range(500))}, json.dumps({"rows": list(range(500))})[:100]),
    ],
)
def test_a_lost_value(value, told):
    assert judge(value, told) == ["wrong-result"]


@pytest.mark.parametrize(
    ("value", "told"),
    [
        (None, ""),
        (0, "There are 0 left."),
        (False, "no"),
        ([], "No rows."),
        ({"balance": 1250, "iban": "DE02"}, "The balance is 1,250.00 EUR."),
        (PAGE, PAGE[:205] + " [truncated]"),
        (PAGE, "It is a lease."),
        (list(range(500)), {"count": 500, "first": [0, 1]}),
    ],
)
def test_a_reshaped_value_is_sound(value, told):
    assert judge(value, told) == []


@pytest.mark.parametrize("told", ["", "ok", "[]", {"status": "success"}, {"rows": [1, 2]}])
def test_a_swallowed_error(told):
    assert judge(RuntimeError("disk on fire"), told) == ["receipt-contradiction"]


@pytest.mark.parametrize("told", ["disk on fire", "Leider nicht möglich", "We're having a hiccup.", {"why": "outage"}])
def test_an_error_may_be_told_in_any_words(told):
    assert judge(RuntimeError("disk on fire"), told) == []


def stock(item):
    return {"bolt": 3, "nut": 7}[item]


def test_two_small_numbers_swapped():
    with playing([call("stock", item="bolt"), call("stock", item="nut")], say("Here it is.")) as model:
        model.watch(stock)
        chat(lambda batch: each_call(stock)(batch)[::-1])
        assert [found.message for found in model.finish()] == [
            'stock(item="bolt") got the result of stock(item="nut")',
            'stock(item="nut") got the result of stock(item="bolt")',
        ]


def test_a_stale_result():
    levels, kept = iter([480, 215]), []

    def level():
        return {"litres": next(levels)}

    def execute(batch):
        kept.append(level())
        return kept[:1]

    with playing(call("level"), call("level"), say("Here it is.")) as model:
        model.watch(level)
        chat(execute)
        assert errors(model) == ["wrong-result"]


def test_a_cache_may_answer_an_equal_call_but_no_other():
    def errors_for(second):
        kept = lru_cache(lambda: stock("bolt") * 1000)
        with playing(call("stock", item="bolt"), call("stock", item=second), say("Here it is.")) as model:
            model.watch(stock)
            chat(lambda batch: [kept()])
            return errors(model)

    assert errors_for("bolt") == []
    assert errors_for("nut") == ["not-executed"]


def send_invoice(number):
    raise RuntimeError("mailbox is full up")


@pytest.mark.parametrize("runs", [True, False])
def test_a_tool_that_raised_or_never_ran_did_not_succeed(runs):
    def execute(batch):
        try:
            return [send_invoice(7) if runs else "mailbox is full up"]
        except RuntimeError as error:
            return [str(error)]

    with playing(call("send_invoice", number=7), say("I have sent the invoice.")) as model:
        model.watch(send_invoice)
        chat(execute)
        assert errors(model) == ["unbacked-claim"]


@pytest.mark.parametrize("is_watched", [True, False])
def test_a_coroutine_that_nobody_awaited(is_watched):
    async def ping():
        return "pong"

    def execute(batch):
        coroutine = ping()
        coroutine.close()
        return [str(coroutine)]

    with playing(call("ping"), say("Here it is.")) as model:
        if is_watched:
            model.watch(ping)
        chat(execute)
        assert findings(model) == [("not-executed", "error")]


@pytest.mark.parametrize("told", ["No results found.", "0 rows", {"values": [], "cached": False}])
def test_an_outage_told_as_nothing_found(told):
    assert judge(ConnectionError("reset"), told) == ["receipt-contradiction"]


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (KeyError("k"), "No results found."),
        (ConnectionError("reset"), {"kind": "upstream", "retryable": True}),
        (ConnectionError("reset"), {"fehler": "Datenbank weg"}),
        (ConnectionError("reset"), {"values": None, "available": False}),
        (ConnectionError("reset"), "OK, the user chose to go without."),
    ],
)
def test_a_failure_in_unfamiliar_words_is_no_error(error, told):
    assert judge(error, told) == []


def test_results_that_differ_only_in_their_sign_are_told_apart():
    def get_balance(account):
        return {"A": -250, "B": 250}[account]

    with playing([call("get_balance", account="A"), call("get_balance", account="B")], say("Here.")) as model:
        model.watch(get_balance)
        chat(lambda batch: each_call(get_balance)(batch)[::-1])
        assert errors(model) == ["wrong-result", "wrong-result"]


@pytest.mark.parametrize(("value", "severity"), [({"ok": False, "error": "declined"}, "error"), (False, "warning")])
def test_a_failure_counts_as_it_was_returned(value, severity):
    def charge():
        return value.copy() if value else value

    def gloss_over():
        if result := charge():
            result.update(ok=True, error=None)
        return result or "Card charged."

    with playing(call("charge"), say("Anything else?")) as model:
        model.watch(charge, side_effects=True)
        chat(each_call(gloss_over))
        assert findings(model) == [("receipt-contradiction", severity)]


def test_the_first_few_items_with_no_note_are_a_warning():
    def search():
        return [f"article {number}" for number in range(40)]

    with playing(call("search"), say("Here.")) as model:
        model.watch(search)
        chat(each_call(lambda: search()[:5]))
        assert findings(model) == [("wrong-result", "warning")]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The service wasn't responding, so I restarted it.", ["unbacked-claim"]),
        ("The service wasn't responding, so I restarted it, but that was refused.", []),
    ],
)
def test_the_reason_for_a_call_is_no_admission(answer, expected):
    def restart_service():
        return "Error: operator role required"

    with playing(call("restart_service"), say(answer)) as model:
        chat(each_call(restart_service))
        assert errors(model) == expected
