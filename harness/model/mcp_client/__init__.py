"""The tools that an agent calls through the `mcp` package, 1.x or 2.x. Nothing here imports it before the agent has."""
