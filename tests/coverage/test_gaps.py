"""Which calls, arguments and failures a suite is seen to lack."""

import json

from harness.coverage.parameters import outline_of

NEVER_FAILS = "never seen to fail"
ORDER = """
from typing import Annotated, Literal
from pydantic import BaseModel, Field

class Item(BaseModel):
    size: Literal["S", "M", "L"]
    parts: list["Item"] = []

class Card(BaseModel):
    kind: Literal["card"]
    number: str

class Bank(BaseModel):
    kind: Literal["bank"]
    iban: Annotated[str, Field(pattern="^DE[0-9]{4}$")]

@tool(side_effects=True)
def order(
    items: list[Item],
    payment: Card | Bank,
    speed: Literal[1, 2] | None = None,
    wrapping: dict[str, Literal["red", "蓝"]] | None = None,
):
    return {"order_id": 7}

@tool
def stock(count: Annotated[int, Field(ge=5)], unit: Literal["box"]):
    return {"left": 3}

SHOP = Executor([order, stock])

def test_an_order(model):
    items = [{"size": "S", "parts": [{"size": "M"}]}]
    model.script(call("order", items=items, payment={"kind": "card", "number": "4"}, speed=None), say("Hm."))
    converse(model, SHOP)
"""


def test_enums_and_optional_arguments_are_found_at_any_depth(measure):
    gaps = measure(ORDER).gaps
    assert gaps["stock"] == ["never called", NEVER_FAILS]
    assert [message for message in gaps["order"] if "pins" not in message] == [
        "speed is never sent",
        "wrapping is never sent",
        "payment.iban is never sent",
        "speed is never 1, 2",
        'payment.kind is never "bank"',
        'wrapping.* is never "red", "蓝"',
        'items[].size is never "L"',
        NEVER_FAILS,
    ]
    pins = [message.removeprefix("no expectation pins ") for message in gaps["order"] if "pins" in message]
    assert pins == ["speed", "payment.kind", "payment.number", "payment.iban", "wrapping.*", "items[].size"]


def test_each_printed_test_passes_and_closes_its_own_gap(measure, project):
    before = measure(ORDER)
    gaps = [gap for tool in before.coverage["tools"] for gap in tool["gaps"]]
    printed = before.result.stdout.str().partition("a call to your agent.\n")[2].partition("\ntool  ")[0]
    assert all(gap["test"] in printed for gap in gaps)

    after = measure(ORDER + printed.replace("run_agent()", "converse(model, SHOP)"), "--harness-min-coverage=1")

    assert (after.result.ret, after.gaps) == (0, {"order": [], "stock": []})
    for gap in [gap for gap in gaps if gap["argument"] == "payment.iban"]:
        assert 'payment={"kind": "bank", "iban": "DE' in gap["test"]
        alone = "\n".join([*gap["imports"], gap["test"].replace("run_agent()", "converse(model, SHOP)")])
        assert gap["message"] not in measure(ORDER + alone).gaps["order"]


def test_a_printed_test_imports_an_unwatched_tool_and_replaces_no_test(measure, project):
    project.syspathinsert()
    project.makepyfile(
        till="""
        def refund(): return {"status": "success"}
        def twice(): pass

        class Desk:
            def cancel(self): return {"status": "success"}
            def twice(self): pass

        def run(name, arguments):
            return {"refund": refund, "cancel": Desk().cancel}[name]()
        """
    )
    suite = """
from till import run
TOOLS = [definition(name) for name in ("refund", "cancel", "twice")]

def test_refund_fails(model):
    model.script(call("refund"), call("cancel"), say("Hm."))
    converse(model, TOOLS, run)
"""
    cancel, refund, twice = (tool["gaps"][-1] for tool in measure(suite).coverage["tools"])
    assert "# import the function" in twice["test"]

    pasted = "\n".join([*cancel["imports"], *refund["imports"], cancel["test"], refund["test"]])
    after = measure(suite + pasted.replace("run_agent()", "converse(model, TOOLS, run)"))

    after.result.assert_outcomes(passed=3)
    assert after.gaps["refund"] == after.gaps["cancel"] == []


def test_a_tool_fails_only_on_a_valid_call(measure):
    gaps = measure("""
        NAMES = ["told", "retried", "refused", "malformed", "blocked", "lenient"]
        TOOLS = [definition(name, {"n": {"type": "integer"}}) for name in NAMES]

        def work(n):
            return {"status": "success"}

        def with_retry(name, arguments):
            try:
                return work(**arguments)
            except TimeoutError:
                return work(**arguments)

        @pytest.mark.parametrize("step", [
            call("told", n=1), call("refused", n="x"), call("malformed").with_raw("{"), call("unknown")
        ])
        def test_errors(model, step):
            model.script(step, say("Sorry."))
            converse(model, TOOLS, lambda *_: {"error": "not found"})

        def test_retried(model):
            model.fault("timeout", tool={"retried": work}, nth=1)
            model.script(call("retried", n=1), say("Hm."))
            converse(model, TOOLS, with_retry)

        def test_blocked(model):
            model.watch({"blocked": work})
            model.script(call("blocked", n=1), say("Sorry."))
            converse(model, TOOLS, lambda *_: {"error": "not allowed"})

        def test_lenient(model):
            model.script(call("lenient", n="1"), say("Hm."))
            converse(model, TOOLS, lambda *_: {"left": 3})
    """).gaps
    never = ["never called", NEVER_FAILS]
    assert gaps == {
        "told": [],
        "retried": [],
        "refused": never,
        "malformed": never,
        "blocked": [NEVER_FAILS],
        "lenient": [NEVER_FAILS],
    }


def test_an_executor_and_a_model_of_the_tests_own_count_but_fuzzing_does_not(measure):
    made = measure("""
        import harness

        def find(word: str, limit: int = 3):
            raise ToolError("NOT_FOUND", "nothing")

        def fuzzed(word: str):
            return {}

        def test_executor():
            executor = Executor([find, fuzzed])
            assert executor.execute("find", {"word": "a"}).status == "failed"
            assert executor.execute("find", {"word": "a", "limit": "x"}).status == "failed"
            harness.fuzz(executor, only="fuzzed", examples=0)

        def test_with_block():
            with Model() as model:
                model.script(call("ping"), say("Hm."))
                tools = map(definition, ["ping", "final_answer", "transfer_to_billing"])
                converse(model, [*tools, {"type": "web_search"}])
    """)
    made.result.assert_outcomes(passed=2)
    assert made.gaps == {
        "find": ["limit is never sent"],
        "fuzzed": ["never called", NEVER_FAILS],
        "ping": [NEVER_FAILS],
        "transfer_to_billing": ["never called"],
    }


def test_an_executors_tool_has_failed_even_if_its_retry_succeeds(measure):
    made = measure("""
        def test_retry():
            errors = [ConnectionError()]

            def flaky():
                if errors:
                    raise errors.pop()

            assert Executor([flaky]).execute("flaky").status == "success"
    """)
    assert (made.result.ret, made.gaps) == (0, {"flaky": []})


def test_it_says_where_side_effects_are_unknown(measure, project):
    project.makepyprojecttoml(
        """
        [tool.pytest.ini_options]
        [tool.harness.tools]
        read = { side_effects = false, retries = 1 }
        pay = { needs_consent = true }
        """
    )
    coverage = measure("""
        def test_offer(model):
            model.watch({"mail": lambda to: 1}, side_effects=True)
            model.watch({"other": lambda to: 2})
            model.script(say("Hm."))
            declared = Executor([tool(lambda: 3, name="wipe", side_effects=True)]).definitions
            converse(model, declared + [definition(name, {"to": {}}) for name in ("read", "pay", "mail", "other")])
    """).coverage
    effects = {tool["tool"]: (tool["side_effects"], tool["total"]) for tool in coverage["tools"]}
    assert effects == {"mail": (True, 3), "other": (None, 2), "pay": (True, 3), "read": (False, 2), "wipe": (True, 2)}
    assert "are not counted as gaps: other." in coverage["notes"][0]


def test_odd_schemas_give_a_note_or_a_test_and_never_a_crash(measure):
    levels = {f"d{n}": {"properties": {key: {"$ref": f"#/$defs/d{n + 1}"} for key in "ab"}} for n in range(30)}
    schemas = {
        "remote": {"properties": {"a": {"$ref": "other.json"}}},
        "misshapen": {"properties": ["a"]},
        "python-types": {"type": "dict", "properties": {"from": {"type": "String", "enum": ["a'\n", 'b"']}}},
        "no-value-fits": {"properties": {"n": {"type": "integer", "enum": ["1", "2"]}}, "required": ["n"]},
        "stray-items": {"properties": {"a": {"type": "string", "items": {"enum": [1, 2]}}}, "required": ["a"]},
        "free": {"type": "object"},
    }
    made = measure(f"""
        def test_offer(model):
            model.configure(tools={{"free": {{"side_effects": True}}}})
            model.script(call("free", amount=5), say("Hm."))
            tools = [{{"name": name, "parameters": schema}} for name, schema in {schemas!r}.items()]
            converse(model, [{{"type": "function", "function": each}} for each in tools])
    """)
    assert made.gaps["free"] == [NEVER_FAILS, "no expectation pins amount"]
    assert made.gaps["no-value-fits"] == made.gaps["stray-items"] == ["never called", NEVER_FAILS]
    assert made.gaps["python-types"][1:3] == ["from is never sent", r'''from is never "a'\n", "b\""''']
    assert [note.partition(": its schema could not be read")[0] for note in made.coverage["notes"][1:]] == [
        *("misshapen", "remote")
    ]
    for tool in made.coverage["tools"]:
        for gap in tool["gaps"]:
            compile(gap["test"], tool["tool"], "exec")
    huge = outline_of(json.dumps({"$ref": "#/$defs/d0", "$defs": levels | {"d30": {}}}))
    assert huge.problem == "only 2,000 of its parameters are counted, the outermost first"
