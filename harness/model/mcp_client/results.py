"""Between the result of an MCP call and a tool's plain value."""

from contextlib import suppress
from typing import Any

from harness.base.jsonvalues import MISSING, Json, JsonObject, parse
from harness.base.snapshots import snapshot
from harness.checks.returned import receipt_text


class McpToolError(Exception):
    """A result with `isError`, which is how a server tells that its tool raised."""


def values_in(result: JsonObject) -> tuple[Json, Json]:
    """The tool's value, and its text where that is a second form of it. An agent may pass on either."""
    texts = texts_in(result)
    written = _parsed("".join(texts)) if texts else None  # as a message of several blocks is read
    structured = result.get("structuredContent")
    if structured is None:
        return (list(map(_parsed, texts)), written) if len(texts) > 1 else (written, MISSING)
    if isinstance(structured, dict) and list(structured) == ["result"]:
        structured = structured["result"]
    is_also_written = result.get("content") or structured in ([], {})
    return structured, written if is_also_written else MISSING


def texts_in(result: JsonObject) -> list[str]:
    blocks = (block.get("resource", block) for block in result.get("content", ()))
    return [block["text"] for block in blocks if "text" in block]


def result_with(value: Any, output_schema: JsonObject) -> JsonObject:
    """As a server sends it. One that declares a single field, `result`, wraps its value in that."""
    text = receipt_text(value, default=str)
    result: JsonObject = {"content": [] if value is None else [{"type": "text", "text": text}]}
    structured, fields = snapshot(value), output_schema.get("properties", {})
    if list(fields) == ["result"] and not (isinstance(structured, dict) and list(structured) == ["result"]):
        structured = {"result": text if fields["result"].get("type") == "string" else structured}
    if output_schema and isinstance(structured, dict):
        result["structuredContent"] = structured
    return result


def error_result(tool: str, error: BaseException) -> JsonObject:
    return {"content": [{"type": "text", "text": f"Error executing tool {tool}: {error}"}], "isError": True}


def _parsed(text: str) -> Json:
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return parse(text)
    return text
