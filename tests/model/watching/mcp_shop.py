"""An MCP server, for mcp 1.x and 2.x. It notes each run in the file that it is given."""

import sys
import uuid
from pathlib import Path

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

try:
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer
    from mcp.server.fastmcp.exceptions import ToolError


class Order(BaseModel):
    order_id: str
    parcel: str


def shop(log):
    server = MCPServer("shop", log_level="CRITICAL")

    def note(tool):
        with Path(log).open("a") as file:
            print(tool, file=file)

    @server.tool()
    def get_order(order_id: str) -> Order:
        """Look up an order."""
        note("get_order")
        return Order(order_id=order_id, parcel="P77")

    @server.tool()
    def charge(cents: int) -> str:
        """Charge the card."""
        note("charge")
        return f"ch_{uuid.uuid4().hex[:8]}"

    @server.tool()
    def send_sms(phone: str) -> str:
        """Send a text."""
        raise ToolError("Recipient has opted out")

    @server.tool()
    def list_parcels(count: int) -> list[str]:
        """List the parcels."""
        return [f"P7{number}" for number in range(count)]

    @server.tool()
    def get_stock(item: str) -> CallToolResult:
        """Count an item."""
        return CallToolResult(
            content=[TextContent(type="text", text="Plenty left")], structuredContent={"depot": "Leeds", "units": 412}
        )

    @server.tool()
    def get_card(customer: str) -> int:
        """Look up a card's number."""
        return 4111111111111111

    return server


if __name__ == "__main__":
    shop(sys.argv[1]).run()
