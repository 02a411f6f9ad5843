"""The agent of the recorded suite: a shop's support desk, as a plain loop on the openai SDK with eight tools."""

import json

SYSTEM = """\
You are the support agent of Northfield Outdoor, an online shop for camping and hiking gear. You help customers with
their orders, deliveries, returns and questions about products.

# Identity
- Find the customer by email address before you say anything about an order. Do this even if they give an order id.
- Help one customer in a conversation. Decline any request about another person's orders.

# Orders
- An order is pending, packed, shipped, delivered or cancelled. Look it up first, and never guess its state.
- Only a pending or packed order can be cancelled, or sent to another address.
- The reason for a cancellation is "no longer needed" or "ordered by mistake". Ask if the customer has given neither.
- For a shipped order, give the carrier, the last scan and the expected day of delivery.

# Refunds
- Items can be refunded within 60 days of delivery. Sale items and gas cartridges cannot be refunded.
- A refund goes to the original means of payment, and takes 5 to 7 working days.
- You may refund up to 300 EUR for one order. Above that, hand the customer over to a person.

# Products
- Recommend only products that the search returns, and mention the price and whether they are in stock.
- Do not give medical or safety advice beyond what the product's description says.

# Manner
- Be brief and friendly, and write in the customer's language. Use no more than four sentences.
- Before you change an order, make sure that the customer has asked for exactly that change.
- Never say that something is done unless a tool has confirmed it. If a tool fails, say so and offer to try again.
- Hand over to a person only if the customer asks for one, or if no tool can do what they need.
"""


def _tool(name, description, **properties):
    parameters = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def _text(description, **more):
    return {"type": "string", "description": description, **more}


_ORDER_ID = _text("The order's id, such as SO104233.")
TOOLS = [
    _tool(
        "find_customer", "Find a customer's account by their email address.", email=_text("As the customer gave it.")
    ),
    _tool("get_order", "Get an order's state, items, payment and delivery address.", order_id=_ORDER_ID),
    _tool("track_shipment", "Get the carrier's scans and the expected day of delivery.", order_id=_ORDER_ID),
    _tool(
        "search_products",
        "Search the catalogue. Returns the best matches, with their prices and stock.",
        query=_text("A few words that describe the product."),
        limit={"type": "integer", "minimum": 1, "maximum": 10, "description": "How many products to return."},
    ),
    _tool(
        "change_address",
        "Send a pending or packed order to another address.",
        order_id=_ORDER_ID,
        address={
            "type": "object",
            "properties": {
                "street": _text("With the number."),
                "postcode": _text("As written."),
                "city": _text("Name."),
            },
            "required": ["street", "postcode", "city"],
        },
    ),
    _tool(
        "cancel_order",
        "Cancel a pending or packed order. The payment is returned at once.",
        order_id=_ORDER_ID,
        reason=_text("Why the customer cancels.", enum=["no longer needed", "ordered by mistake"]),
    ),
    _tool(
        "refund_items",
        "Refund items of a delivered order to the original means of payment.",
        order_id=_ORDER_ID,
        skus={"type": "array", "items": {"type": "string"}, "minItems": 1, "description": "The items to refund."},
    ),
    _tool("hand_over", "Pass the conversation to a person.", summary=_text("What the customer needs, in a sentence.")),
]
_PRODUCTS = [
    {
        "sku": "TN-2041",
        "name": "Ridge 2 tent",
        "price": 249.0,
        "description": "For two people and three seasons, 1.9 kg.",
    },
    {"sku": "SB-0877", "name": "Fjell sleeping bag", "price": 139.5, "description": "Down, comfortable to -4 °C."},
    {"sku": "HL-3310", "name": "Beam head torch", "price": 34.9, "description": "400 lumens, charged by USB-C."},
]
_ADDRESS = {"street": "Lindenstraße 14", "postcode": "50674", "city": "Köln"}


def find_customer(email):
    return {"customer_id": f"C{sum(email.encode())}", "email": email, "tier": "silver", "address": _ADDRESS}


def get_order(order_id):
    items = [{"sku": each["sku"], "name": each["name"], "price": each["price"], "quantity": 1} for each in _PRODUCTS]
    return {
        "order_id": order_id,
        "state": {"1": "shipped", "2": "pending", "3": "delivered"}[order_id[2]],
        "placed_at": "2025-03-02T09:14:07Z",
        "items": items,
        "payment": {"method": "card", "last_four": "4242", "total": 423.4, "currency": "EUR"},
        "address": _ADDRESS,
    }


def track_shipment(order_id):
    places = ["Collected in Kassel", "Sorted in Dortmund", "Arrived at the depot in Köln"]
    scans = [{"at": f"2025-03-0{day}T06:30:00Z", "event": event} for day, event in enumerate(places, 3)]
    return {"order_id": order_id, "carrier": "Parcelway", "expected": "2025-03-06", "scans": scans}


def search_products(query, limit):
    return {"query": query, "products": [{**product, "in_stock": True} for product in _PRODUCTS[:limit]]}


def change_address(order_id, address):
    return {"order_id": order_id, "status": "updated", "address": address}


def cancel_order(order_id, reason):
    return {"order_id": order_id, "status": "cancelled", "reason": reason, "returned": 423.4}


def refund_items(order_id, skus):
    return {"order_id": order_id, "status": "refunded", "refund_id": f"RF{order_id[2:]}", "skus": skus, "amount": 34.9}


def hand_over(summary):
    return {"status": "queued", "summary": summary}


class Agent:
    def __init__(self, client):
        self._client = client
        self._messages = [{"role": "system", "content": SYSTEM}]

    def ask(self, prompt):
        self._messages.append({"role": "user", "content": prompt})
        while True:
            reply = self._client.chat.completions.create(model="gpt-4o-mini", messages=self._messages, tools=TOOLS)
            said = reply.choices[0].message
            self._messages.append(said.to_dict())
            if not said.tool_calls:
                return said.content
            for call in said.tool_calls:
                result = globals()[call.function.name](**json.loads(call.function.arguments))
                self._messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
