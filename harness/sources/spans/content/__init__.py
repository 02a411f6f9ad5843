"""Read what one span holds: a request with its reply (requests.py), or a tool's run (tool_spans.py)."""
