import pytest

from tests.support.definitions import TEXT, graded, mcp, schema


@pytest.mark.parametrize(
    ("description", "rule"),
    [
        (" ", "missing-description"),
        ("TODO", "vague-description"),
        ("Does stuff.", "vague-description"),
        ("A helper function to process data", "vague-description"),
        ("Gets information", "vague-description"),
        ("Query order.", "vague-description"),
        ("处理数据", "vague-description"),
        ("这是一个用于查询信息的工具。", "vague-description"),
        ("查询", "vague-description"),
        ("Look up an order.", None),
        ("查天气", None),
        ("根据订单号查询订单状态", None),
        ("Найти заказ по номеру", None),
    ],
)
def test_a_description_must_say_something(lint, description, rule):
    done = lint([mcp(description=description)])
    assert (done.returncode, graded(done)) == (0, [(rule, "warning")] if rule else [])


def test_a_parameter_needs_a_description_only_where_its_name_says_nothing(lint):
    done = lint([mcp(schema({"arg1": TEXT, "city": TEXT, "data": {**TEXT, "description": "The CSV text."}}))])
    assert [found["place"] for found in done.json["findings"]] == ["query_order, properties.arg1"]


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        (("order_status", "Get the status of an order."), ("track", "Retrieves an order's status"), True),
        (("get_user", "Get a user's profile."), ("fetchUser", "Fetch the profile of a user by id."), True),
        (("query_order", "根据订单号查询订单状态"), ("order_info", "通过订单号获取订单的状态信息。"), True),
        (("query_order", "根据订单号查询订单状态"), ("cancel_order", "根据订单号取消订单"), False),
        (("query_order", "根据订单号查询订单的支付状态"), ("track", "根据订单号查询订单的物流状态"), False),
        (
            ("start", "Start a Docker container by id or name."),
            ("stop", "Stop a Docker container by id or name."),
            False,
        ),
        (("get_order", "Get one order."), ("get_orders", "Get all orders."), False),
        (("drop_table", "Delete an AWS DynamoDB table"), ("drop_item", "Delete an AWS DynamoDB table item"), False),
    ],
)
def test_two_tools_must_read_differently(lint, first, second, alike):
    done = lint([mcp(name=name, description=description) for name, description in (first, second)])
    assert graded(done) == [("similar-tools", "warning")] * alike


def test_many_copies_give_one_finding_each(lint):
    done = lint([mcp(name=f"tool{number}") for number in range(100)])
    assert [found["other"] for found in done.json["findings"]] == ["tool0"] * 99


def test_a_repeated_name_is_an_error(lint):
    done = lint([mcp(), mcp(name="cancel", description="Cancel an order."), mcp()])
    assert graded(done) == [("duplicate-tool", "error")]
    assert done.json["findings"][0]["message"] == "tool 3 has the same name as tool 1"
