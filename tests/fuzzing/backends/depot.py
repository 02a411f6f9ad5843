"""A dispatcher with several ids, some nested, behind which its validation has gaps. It is sound while BUGS is empty."""

import copy
import secrets

import jsonschema_rs

from tests.fuzzing.support import strict_json

BUGS = set()
STOCK, ORDERS = {}, {}
CUSTOMERS = {"C-204"}
KNOWN_CALL = {"name": "place_order", "arguments": {"customer": "C-204", "lines": [{"sku": "MUG-1", "count": 1}]}}


def record(required, **properties):
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


TEXT, COUNT = {"type": "string"}, {"type": "integer", "minimum": 1, "maximum": 20}
LINE = record(["sku", "count"], sku=TEXT, count=COUNT, gift={"type": "boolean"})
DELIVERY = record(["speed"], speed={"enum": ["post", "courier", "pickup"]}, floor={"type": "integer", "minimum": 0})
SCHEMAS = {
    "cancel_order": record(
        ["order_id"], order_id=TEXT, reason={"enum": ["late", "other"]}, note={**TEXT, "maxLength": 9}
    ),
    "refund": record(["order_id", "amount"], order_id=TEXT, amount={"type": "integer", "minimum": 1}, memo=TEXT),
    "pay": record(["order_id"], order_id=TEXT),
    "place_order": record(
        ["customer", "lines"],
        customer=TEXT,
        lines={"type": "array", "items": LINE, "minItems": 1},
        delivery=DELIVERY,
        coupon=TEXT,
    ),
    "get_stock": record(["sku"], sku=TEXT),
}
TOOLS = [{"name": name, "parameters": schema} for name, schema in SCHEMAS.items()]
VALIDATORS = {name: jsonschema_rs.validator_for(schema) for name, schema in SCHEMAS.items()}

# bug: (tool, the constraint that goes unchecked)
PAIR_BUGS = {
    "gift": ("place_order", "lines[].count: maximum 20"),
    "pickup": ("place_order", "delivery.floor: minimum 0"),
    "no floor": ("place_order", "coupon: type string"),
    "memo": ("refund", "amount: minimum 1"),
    "other reason": ("cancel_order", "note: maxLength 9"),
}
# bug: (rule, the tools of the shortest sequence)
SEQUENCE_BUGS = {
    "refunds add up": ("invariant-broken", ["place_order", "pay", "refund", "refund"]),
    "half an order": ("refusal-changed-state", ["place_order"]),
}


def reset():
    STOCK.update({"MUG-1": 30, "PEN-2": 0})
    ORDERS.clear()


def refunds_are_covered():
    for order in ORDERS.values():
        assert order["refunded"] <= order["total"]


def overlooks(error, arguments):
    path, keyword = list(error.instance_path), error.schema_path[-1]
    delivery = arguments.get("delivery")
    conditions = {
        "gift": lambda: (
            path[2:] == ["count"] and keyword == "maximum" and arguments["lines"][path[1]].get("gift") is False
        ),
        "pickup": lambda: path == ["delivery", "floor"] and keyword == "minimum" and delivery.get("speed") == "pickup",
        "no floor": lambda: path == ["coupon"] and isinstance(delivery, dict) and "floor" not in delivery,
        "memo": lambda: path == ["amount"] and keyword == "minimum" and "memo" in arguments,
        "other reason": lambda: path == ["note"] and keyword == "maxLength" and arguments.get("reason") == "other",
    }
    return any(holds() for bug, holds in conditions.items() if bug in BUGS)


def dispatch(name, text):
    arguments = strict_json(text)
    if arguments is None or not all(overlooks(error, arguments) for error in VALIDATORS[name].iter_errors(arguments)):
        return {"error": "that is no way to call this tool"}
    if name == "get_stock":
        return {"found": True, "left": STOCK[arguments["sku"]]} if arguments["sku"] in STOCK else {"found": False}
    if name == "place_order":
        return place_order(arguments)
    order = ORDERS.get(arguments["order_id"])
    if order is None:
        return {"error": "we could not locate it"}
    if order["status"] != {"pay": "placed", "refund": "paid", "cancel_order": "placed"}[name]:
        return {"error": f"the order is {order['status']}"}
    if name == "refund":
        if arguments["amount"] > order["total"] - (0 if "refunds add up" in BUGS else order["refunded"]):
            return {"error": "that is more than is left"}
        order["refunded"] += max(arguments["amount"], 0)
    else:
        order["status"] = "paid" if name == "pay" else "cancelled"
    return copy.copy(order)


def place_order(arguments):
    if arguments["customer"] not in CUSTOMERS:
        return {"error": "we could not locate it"}
    stock = STOCK if "half an order" in BUGS else dict(STOCK)
    for line in arguments["lines"]:
        if stock.get(line["sku"], 0) < line["count"]:
            return {"error": "we could not locate it"}
        stock[line["sku"]] -= line["count"]
    STOCK.update(stock)
    order = {"id": secrets.token_hex(6), "status": "placed", "total": 740, "refunded": 0}
    ORDERS[order["id"]] = order
    return copy.copy(order)


reset()
OPTIONS = {
    "target": dispatch,
    "tools": TOOLS,
    "known_calls": KNOWN_CALL,
    "sequences": True,
    "reset": reset,
    "invariant": refunds_are_covered,
}
