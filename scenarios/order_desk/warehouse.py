"""The warehouse's MCP server, over stdio."""

import secrets

from mcp.server.mcpserver import MCPServer

server = MCPServer("warehouse", log_level="WARNING")


@server.tool()
def reserve_item(item: str) -> dict[str, str]:
    """Set one item aside."""
    return {"reservation_id": f"R-{secrets.token_hex(3)}", "item": item}


if __name__ == "__main__":
    server.run()
