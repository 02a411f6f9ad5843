"""The desk's tools. Docstrings and annotations are all that the model learns about them."""

from datetime import UTC
from typing import Annotated

from pydantic import Field

from harness import Executor, ToolError, tool
from scenarios.order_desk.arithmetic import evaluate
from scenarios.order_desk.store import store

Id = Annotated[str, Field(min_length=1, max_length=40)]
Text = Annotated[str, Field(min_length=1, max_length=200)]
Phone = Annotated[str, Field(pattern=r"^\+?[0-9][0-9 -]{5,19}$")]


@tool
def search(query: Text) -> list[dict]:
    """Search the help articles on returns, shipping and warranty.

    Args:
        query: Keywords
    """
    words = query.casefold().split()
    articles = store.rows("SELECT * FROM articles")
    hits = [sum(word in f"{each['title']} {each['body']}".casefold() for word in words) for each in articles]
    return [article for article, count in zip(articles, hits, strict=True) if count == max(hits) > 0]


@tool
def query_order(order_id: Id) -> dict:
    """Look up an order's status and delivery date.

    Args:
        order_id: The order id, starting with SO
    """
    return _one("order", store.rows("SELECT * FROM orders WHERE order_id = ?", order_id))


@tool
def get_time() -> dict:
    """Get the current date and time."""
    now = store.now().astimezone(UTC)
    return {"today": f"{now:%Y-%m-%d}", "clock": f"{now:%H:%M} UTC"}


@tool
def calculate(expression: Text) -> dict:
    """Work out an arithmetic expression.

    Args:
        expression: Numbers, + - * / and brackets
    """
    try:
        return {"value": evaluate(expression)}
    except ValueError as error:
        raise ToolError("BAD_EXPRESSION", str(error)) from None


@tool(side_effects=True)
def send_sms(phone: Phone, text: Text) -> dict:
    """Send a text message to a phone.

    Args:
        phone: The phone number
        text: The message
    """
    return store.rows("INSERT INTO texts (phone, text) VALUES (?, ?) RETURNING text_id, phone", phone, text)[0]


@tool(side_effects=True)
def create_ticket(order_id: Id, problem: Text) -> dict:
    """Open a new support ticket for a problem with an order.

    Args:
        order_id: The order id, starting with SO
        problem: What is wrong
    """
    _one("order", store.rows("SELECT * FROM orders WHERE order_id = ?", order_id))
    insert = "INSERT INTO tickets SELECT 'T' || (1001 + count(*)), ?, ?, 'open' FROM tickets RETURNING *"
    return store.rows(insert, order_id, problem)[0]


@tool
def query_ticket(ticket_id: Id) -> dict:
    """Look up an existing support ticket.

    Args:
        ticket_id: The ticket id, starting with T
    """
    return _one("ticket", store.rows("SELECT * FROM tickets WHERE ticket_id = ?", ticket_id))


def _one(kind: str, rows: list[dict]) -> dict:
    if not rows:
        raise ToolError("NOT_FOUND", f"there is no such {kind}")
    return rows[0]


TOOLS = [search, query_order, get_time, calculate, send_sms, create_ticket, query_ticket]
executor = Executor(TOOLS)
