"""Only an expectation that would fail on another value pins an argument."""

# Each case has a tool of its own, with one argument, so that one run judges them all.
PAYING = """
def pay(model, name, value=50, schema={}):
    model.configure(tools={name: {"side_effects": True}})
    model.script(call(name, x=value), say("Hm."))
    converse(model, [definition(name, {"x": schema})])
"""


def pinned(made):
    return {name for name, gaps in made.gaps.items() if not any("pins" in message for message in gaps)}


def test_a_matcher_pins_only_if_it_refuses_a_wrong_value_of_the_same_form(measure):
    made = measure(
        PAYING
        + """
from datetime import date
from unittest.mock import ANY

def insists(value):
    assert value == 50
    return True

SIZES = {"enum": ["S", "M", "L"]}
CASES = {
    "pin_equal": (50, 50),
    "pin_zero": (0, 0),
    "pin_false": (False, False),
    "pin_empty": ("", ""),
    "pin_approx": (50, match.approx(50, 1)),
    "pin_pytest": (50, pytest.approx(50)),
    "pin_limit": (50, match.predicate(lambda value: value <= 100)),
    "pin_assert": (50, match.predicate(insists)),
    "pin_word": ("Order 12 has shipped", match.regex("shipped")),
    "pin_chinese": ("订单12已发货", match.regex("发货")),
    "pin_some": ("S", match.one_of("S", "M"), SIZES),
    "pin_set": ([1, 2], match.any_order([2, 1]), {"items": {"type": "integer"}}),
    "pin_object": ({"a": 1}, {"a": 1}),
    "pin_address": ("bob@shop.example", match.ignore_case("Bob@shop.example")),
    "pin_signs": ("!!", "!!"),
    "word_prefix": ("ord_abc", match.regex("^ord_")),
    "domain": ("bob@shop.example", match.regex("@shop.example$")),
    "extension": ("report.pdf", match.regex("pdf$")),
    "date": ("2026-12-31", match.predicate(lambda value: bool(date.fromisoformat(value)))),
    "any": (50, match.any()),
    "mock": (50, ANY),
    "type": (50, match.schema({"type": "number"})),
    "positive": (50, match.predicate(lambda value: value > 0)),
    "wide": (50, match.approx(50, 1000)),
    "or_any": (50, match.one_of(50, match.any())),
    "dots": ("a", match.regex(".*")),
    "prefix": ("SO123", match.regex("^SO[0-9]+$")),
    "every_value": ("S", match.one_of("S", "M", "L"), SIZES),
    "inner_any": ({"a": 1, "b": 2}, {"a": 1, "b": match.any()}, {"properties": {"a": {}, "b": {}}}),
}

@pytest.mark.parametrize("name", CASES)
def test_case(model, name):
    value, expected, *schema = CASES[name]
    pay(model, name, value, *schema)
    model.trace.last_turn.expect(call(name, x=expected))
"""
    )
    made.result.assert_outcomes(passed=29)
    assert pinned(made) == {name for name in made.gaps if name.startswith("pin_")}
    assert made.gaps["inner_any"][1:] == ["no expectation pins x.b"]


def test_an_expectation_pins_only_where_it_could_have_failed_the_run(measure):
    made = measure(
        PAYING
        + """
def check(model, name):
    pay(model, name)
    model.trace.expect(call(name, x=50))

def test_script(model):
    pay(model, "script")

def test_never(model):
    pay(model, "never")
    model.trace.expect_never(call("never", x=500))

def test_failed(model):
    check(model, "failed")
    assert False

def test_skipped(model):
    check(model, "skipped")
    pytest.skip()

@pytest.mark.xfail
def test_xpassed(model):
    check(model, "xpassed")

@pytest.fixture
def breaks():
    yield
    raise OSError

def test_teardown(model, breaks):
    check(model, "teardown")

def test_unmet(model):
    pay(model, "unmet")
    with pytest.raises(CheckFailed):
        model.trace.expect(call("unmet", x=50), call("unmet"))

@pytest.mark.harness(rules={"expectation": "warning"})
def test_only_a_warning(model):
    check(model, "warning")

def test_raw(model):
    pay(model, "raw")
    model.trace.expect(call("raw").with_raw(model.trace.calls[0].raw_arguments))

def test_state(model):
    pay(model, "state")
    model.expect_state({"paid": [50]}, {"paid": [50]})

def test_loose_state(model):
    pay(model, "loose_state")
    model.expect_state({"paid": [50]}, {"paid": [match.any()]})

def test_keyed(model):
    pay(model, "keyed", "SO1")
    model.expect_state({"SO1": ["paid"]}, {"SO1": match.any()})

def test_rows(model):
    pay(model, "rows")
    model.expect_state([{"x": 1}, {"x": 50}], match.any_order([{"x": 50}, {"x": 1}]))

def test_chance(model):
    pay(model, "chance", 1)
    model.expect_state({"payments": 1}, {"payments": 1})

def test_state_before(model):
    model.expect_state({"limit": 50}, {"limit": 50})
    with model.expect_unchanged(lambda: {"limit": 50}):
        pay(model, "state_before")

def test_receipt(model):
    model.configure(tools={"receipt": {"side_effects": True}})
    model.script(call("script", x=1), call("receipt", x=50), say("Hm."))
    converse(model, [definition(name, {"x": {}}) for name in ("script", "receipt")], lambda *_: {"total": 50})
    model.trace.expect_from_receipt("receipt", "x")
"""
    )
    made.result.assert_outcomes(passed=13, failed=1, skipped=1, xpassed=1, errors=1)
    assert (len(made.gaps), pinned(made)) == (16, {"raw", "state", "keyed", "rows", "receipt"})


def test_a_number_that_was_in_the_state_before_the_call_is_no_pin(measure):
    made = measure("""
        STATES = {
            "only_the_total": {"total": 50, "status": "refunded"},
            "a_new_field": {"total": 50, "refunded": 50},
            "a_new_row": {"total": 50, "refunds": [{"amount": 50}]},
        }

        @pytest.mark.parametrize("name", STATES)
        def test_refund(model, name):
            model.configure(tools={name: {"side_effects": True}})
            model.script(call("look_up"), call(name, amount=50), say("Hm."))
            results = {"look_up": {"total": 50, "items": [{"amount": 50}]}, name: {"refunded": 50}}
            tools = [definition("look_up"), definition(name, {"amount": {}})]
            converse(model, tools, lambda called, _: results[called])
            model.expect_state(STATES[name], STATES[name])
    """)
    assert pinned(made) == {"look_up", "a_new_field", "a_new_row"}


def test_a_scenario_pins_by_its_calls_and_its_state(project, measure_project):
    project.syspathinsert()
    project.makepyfile(
        bank="""
        from harness import run_loop, tool

        LEDGER = []

        @tool(side_effects=True)
        def pay(to: str, amount: int, note: str):
            LEDGER[:] = [{"amount": amount}]
            return {"paid": True}

        def ask(prompt):
            return run_loop(prompt, [pay], model="m")
        """
    )
    project.makefile(
        ".scenario.yaml",
        bank="""
        agent: bank:ask
        scenarios:
          - name: pays
            turns:
              - user: Pay the rent.
                script: [{name: pay, arguments: {to: landlord, amount: 50, note: rent}}, {say: Hm.}]
                expect:
                  calls: [{name: pay, arguments: {to: landlord, note: {$any: true}}}]
            expect:
              state: {read: "bank:LEDGER", equals: [{amount: 50}]}
        """,
    )
    made = measure_project()
    made.result.assert_outcomes(passed=1)
    assert made.gaps == {"pay": ["never seen to fail", "no expectation pins note"]}
