"""Small tool definitions, in each provider's format."""

TEXT = {"type": "string"}


def schema(properties=None, **more):
    return {"type": "object", "properties": {"order_id": TEXT} if properties is None else properties, **more}


def mcp(parameters=None, name="query_order", description="Look up an order's status by its id."):
    return {"name": name, "description": description, "inputSchema": schema() if parameters is None else parameters}


def openai(parameters=None, strict=False, **more):
    tool = mcp(parameters, **more)
    return {"type": "function", "function": {"parameters": tool.pop("inputSchema"), "strict": strict, **tool}}


def anthropic(parameters=None, strict=False, **more):
    tool = mcp(parameters, **more)
    return {"input_schema": tool.pop("inputSchema"), "strict": strict, **tool}


def graded(done):
    return [(found["rule"], found["severity"]) for found in done.json["findings"]]
