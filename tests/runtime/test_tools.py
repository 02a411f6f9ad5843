"""What `@tool` makes of a function, and what reaches the function."""

import dataclasses
import enum
from datetime import date, datetime
from functools import partial
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from harness import Executor, UsageError, tool


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


class Line(BaseModel):
    sku: str
    count: int


@dataclasses.dataclass
class Address:
    floor: int


def received(function, arguments, **options):
    """The keyword arguments that a tool with this signature and these options is called with."""
    seen = []
    made = tool(function, **options)
    made.function = lambda **keywords: seen.append(keywords)
    receipt = Executor([made]).execute(made.name, arguments)
    assert receipt.status == "success", receipt.error
    return seen[0]


def test_the_schema_comes_from_the_annotations_and_the_docstring():
    @tool
    def ship(order_id: str, boxes: Annotated[int, Field(ge=1), "How many"] = 1, by: Literal["air", "sea"] = "sea"):
        """Ship an order.

        Args:
            order_id: 订单号
        """

    assert ship.definition["function"] == {
        "name": "ship",
        "description": "Ship an order.",
        "parameters": {
            "type": "object",
            "additionalProperties": False,
            "required": ["order_id"],
            "properties": {
                "order_id": {"type": "string", "description": "订单号"},
                "boxes": {"type": "integer", "minimum": 1, "default": 1, "description": "How many"},
                "by": {"type": "string", "enum": ["air", "sea"], "default": "sea"},
            },
        },
    }


def test_a_tool_is_still_its_function():
    @tool(name="plus")
    def add(left: int, self: int):
        return left + self

    assert (add(1, self=2), add.name, add.__name__) == (3, "plus", "add")


def test_values_arrive_as_annotated():
    def ship(speed: Speed, lines: list[Line], day: date, at: datetime, to: Address, note: "str | None" = None): ...

    sent = {"speed": "fast", "lines": [{"sku": "a", "count": 2.0}], "day": "2026-08-27", "to": {"floor": 3}}
    assert received(ship, {**sent, "at": "2026-08-27T10:00:00Z"}) == {
        "speed": Speed.FAST,
        "lines": [Line(sku="a", count=2)],
        "day": date(2026, 8, 27),
        "at": datetime.fromisoformat("2026-08-27T10:00:00Z"),
        "to": Address(3),
    }


def test_a_whole_float_is_an_int_only_where_the_schema_says_integer():
    def derived(count: int, price: float, either: int | str, huge: int): ...

    arguments = received(derived, '{"count": 1.0, "price": 2.0, "either": 3.0, "huge": 1e20}')
    assert list(map(repr, arguments.values())) == ["1", "2.0", "3", str(10**20)]

    schema = {
        "properties": {"rows": {"items": {"$ref": "#/$defs/row"}}, "price": {"type": "number"}},
        "$defs": {"row": {"anyOf": [{"additionalProperties": {"type": ["integer", "null"]}}]}},
    }
    arguments = received(lambda rows, price: None, '{"rows": [{"n": 1.0}], "price": 2.0}', name="f", parameters=schema)
    assert repr(arguments) == "{'rows': [{'n': 1}], 'price': 2.0}"


def test_an_argument_may_have_any_name():
    def odd(name: str, schema: str, _id: int, model_config: str, title: str, func: str): ...

    sent = {"name": "a", "schema": "b", "_id": 1, "model_config": "c", "title": "d", "func": "e"}
    assert received(odd, sent) == sent


def test_a_field_as_a_default_gives_its_value_and_its_bounds():
    def page(size: int = Field(20, le=50)): ...

    assert received(page, "") == {"size": 20}
    assert Executor([page]).execute("page", {"size": 51}).error.code == "INVALID_ARGUMENTS"


def test_extra_arguments_follow_the_schema():
    def closed(a: int): ...

    def open_ended(a: int, **more): ...

    assert Executor([closed]).execute("closed", {"a": 1, "b": 2}).error.code == "INVALID_ARGUMENTS"
    assert received(open_ended, {"a": 1, "b": 2}) == {"a": 1, "b": 2}
    assert received(closed, {"a": 1, "b": 2}, parameters={"properties": {"a": {}}}) == {"a": 1}


def test_methods_and_partials_are_tools_too():
    class Shop:
        def stock(self, sku: str, shelf: int) -> "OnlyForTypeCheckers":  # noqa: F821
            """Count a product."""
            return [sku, shelf]

    executor = Executor([Shop().stock, tool(partial(Shop().stock, "a"), name="stock_of_a")])
    assert executor.execute("stock", {"sku": "b", "shelf": 1}).data == ["b", 1]
    assert executor.execute("stock_of_a", {"shelf": 2}).data == ["a", 2]
    assert executor.tools["stock_of_a"].description == "Count a product."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"side_effect": True}, "did you mean 'side_effects'"),
        ({"paths": {"pth": "."}}, "did you mean 'path'"),
        ({"idempotency_key": "key"}, "unknown argument 'key'"),
        ({"urls": {"path": "https://"}}, "not a plain URL"),
        ({"side_effects": True, "retries": 1}, "idempotent=True"),
        ({"retries": -1}, "retries"),
        ({"timeout": 0}, "timeout"),
        ({"parameters": {"type": "objekt"}}, "objekt"),
    ],
)
def test_a_wrong_option_is_refused_at_once(options, message):
    def read(path: str): ...

    with pytest.raises(UsageError, match=f"tool read: .*{message}"):
        tool(**options)(read)


def test_a_function_that_a_model_cannot_call_is_refused():
    def positional(a: int, /): ...

    def opaque(a: Executor): ...

    def twin(): ...

    for tools, message in [([positional], "positional-only"), ([opaque], "parameters="), ([twin, twin], "two tools")]:
        with pytest.raises(UsageError, match=message):
            Executor(tools)
