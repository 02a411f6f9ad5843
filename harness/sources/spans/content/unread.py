"""Why a span could not be checked, and how to fix that."""

from harness.sources.spans.span import Span

CUT = "content that is cut off; raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT, or the like limit of the tracing server"
DROPPED_ATTRIBUTES = "attributes that were dropped; raise OTEL_ATTRIBUTE_COUNT_LIMIT, which is 128 by default"
HIDDEN = "content that is redacted, and so is not checked"
UNKNOWN_FORM = "an input that is not a list of messages; record the messages that were sent to the model"
NO_REPLY = "a request but no reply, as when a stream is not read to its end"
NO_EARLIER_CALL = "results, but not the request before them, whose history the server keeps"
LOST_CALLS = "a history without its calls and results; upgrade opentelemetry-instrumentation-openai"
NOTHING_TO_CHECK = (
    "this OpenTelemetry export holds no span of a request to a model, so there is nothing to check; "
    "instrument the model's SDK, and export whole traces"
)

_SWITCHES = {
    "openinference.span.kind": "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the like",
    "langfuse.observation.type": "give the generation its input and output, and leave capture_input on",
    "gcp.vertex.agent.llm_request": "set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true",
    "model_request_parameters": "give pydantic-ai InstrumentationSettings(include_content=True)",
    "ai.operationId": "turn on recordInputs and recordOutputs in experimental_telemetry",
    "llm.request.type": "set TRACELOOP_TRACE_CONTENT=true",
    "gen_ai.is_streaming": "set TRACELOOP_TRACE_CONTENT=true",
    "traceloop.workflow.name": "set TRACELOOP_TRACE_CONTENT=true",
}
"""By an attribute that only this instrumentation sets."""
_OPENTELEMETRYS_SWITCH = (
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, or set the first to true and export the log records too"
)


def no_content(span: Span) -> str:
    switch = next((switch for key, switch in _SWITCHES.items() if key in span.attributes), _OPENTELEMETRYS_SWITCH)
    return f"no messages, having been recorded without content; {switch}"
