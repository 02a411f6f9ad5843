"""Read what users already have: logs, cassettes and tool definitions."""
