"""Tell the spans of a model, a tool and an agent from each other, and from all the rest."""

from typing import Literal

from harness.sources.spans.content.events import is_of_a_request
from harness.sources.spans.span import Span
from harness.wire.fields import as_text

Kind = Literal["model", "tool", "agent"]
"""An agent's span counts only if its output holds its results. It is read where its trace has no model's span."""

_CONVENTION_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name", "langfuse.observation.type"),
    *("llm.request.type", "traceloop.span.kind"),
)
_MODEL_KINDS = ("llm", "chat", "generate_content", "text_completion", "generation", "completion")
_TOOL_KINDS = ("tool", "execute_tool")
_NO_KINDS = ("", "span", "unknown")
_OTHER_OPERATIONS = ("agent", "workflow", "embed", "retriev", "rerank", "task", "chain", "step")
_MODEL_KEYS = frozenset(
    {
        *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt", "gen_ai.prompt.0.content"),
        *("gen_ai.prompt.0.role", "gen_ai.completion.0.role", "gcp.vertex.agent.llm_request", "ai.prompt.messages"),
        *("llm.input_messages.0.message.role", "llm.output_messages.0.message.role"),
    }
)
_INSTRUMENTATION_KEYS = (*_CONVENTION_KEYS, *sorted(_MODEL_KEYS))


def kind_of(span: Span) -> Kind | None:
    attributes = span.attributes
    if operation := as_text(attributes.get("ai.operationId")):
        if operation.endswith((".doGenerate", ".doStream")):
            return "model"
        return "tool" if operation == "ai.toolCall" else None
    is_embedding = "embedding" in span.name.lower()  # Langfuse has called these generations too
    for key in _CONVENTION_KEYS:
        kind = as_text(attributes.get(key)).lower()
        if kind in _TOOL_KINDS:
            return "tool"
        if kind in _MODEL_KINDS or _is_a_request_by_another_name(key, kind, span):
            return None if is_embedding else "model"
        if kind not in _NO_KINDS:
            return "agent" if '"tool_call_response"' in as_text(attributes.get("gen_ai.output.messages")) else None
    if span.first("gen_ai.tool.name", "gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response") is not None:
        return "tool"
    if not _MODEL_KEYS.isdisjoint(attributes) or any(map(is_of_a_request, span.events)):
        return "model"
    names_a_model = span.first("gen_ai.request.model", "langfuse.observation.model.name") is not None
    return "model" if (names_a_model and "embed" not in span.name.lower()) or _is_an_untyped_generation(span) else None


def instrumentation_of(span: Span) -> int:
    """The same for the spans that one instrumentation makes in one place."""
    return hash((span.name, *filter(span.attributes.__contains__, _INSTRUMENTATION_KEYS)))


def _is_a_request_by_another_name(key: str, kind: str, span: Span) -> bool:
    """The conventions let a library name its own operations, such as "call_llm"."""
    is_its_own = key == "gen_ai.operation.name" and kind and not any(word in kind for word in _OTHER_OPERATIONS)
    return bool(is_its_own) and span.attributes.keys() >= {"gen_ai.input.messages", "gen_ai.request.model"}


def _is_an_untyped_generation(span: Span) -> bool:
    has_messages = '"role"' in as_text(span.attributes.get("langfuse.observation.input"))
    return has_messages and "langfuse.observation.type" not in span.attributes
