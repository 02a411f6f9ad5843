"""The output and error files of OpenAI's Batch API, as saved outputs. A row's `custom_id` is its case."""

import json

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import show
from harness.scoring.costs import note_usage
from harness.scoring.endings import is_outcome, note_ending
from harness.scoring.inputs.fields import optional
from harness.scoring.records import DEFAULT_VARIANT, Sample
from harness.trace.messages import Exchange, Request
from harness.wire import HttpResponse, read_reply
from harness.wire.endings import ending_of
from harness.wire.fields import as_object, as_text
from harness.wire.prompts import as_function_call


def sample_from_batch(row: JsonObject) -> Sample:
    if not (case := as_text(row["custom_id"])):
        raise UsageError('"custom_id" is empty')
    sample = Sample(case, optional(row, "variant", str) or DEFAULT_VARIANT, optional(row, "trial", int) or 1)
    response = as_object(row.get("response"))
    if response.get("body"):
        _read_response(response, sample)
    elif error := row.get("error"):
        words = [as_text(as_object(error).get(key)) for key in ("code", "message")]
        sample.error = ": ".join(filter(None, words)) or as_text(error)
    elif (status := optional(response, "status_code", int) or 200) != 200:
        sample.error = f"HTTP {status}"
    else:
        hint = "this is a batch's input, so give its output file" if "body" in row else "the row holds no reply"
        raise UsageError(f'"response" is missing; {hint}')
    return sample


def _read_response(response: JsonObject, sample: Sample) -> None:
    text = response["body"] if isinstance(response["body"], str) else json.dumps(response["body"])
    http = HttpResponse(optional(response, "status_code", int) or 200, {}, text.encode(errors="replace"))
    format, reply = "chat", read_reply("chat", http)
    body = as_object(reply.raw)
    is_chat = "choices" in body and body.get("object") != "text_completion"
    if "output" in body or body.get("object") == "response":
        format, reply = "responses", read_reply("responses", http)
    elif http.status == 200 and not body.get("error") and not is_chat:
        raise UsageError(f"the body is no reply of Chat Completions or Responses: {show(response['body'], 60)}")
    ending, words = ending_of(format, reply)
    has_answer = reply.status == 200 and reply.message is not None and not reply.error and not ending
    if not (has_answer or is_outcome(ending)):
        sample.error = f"HTTP {reply.status}: {words or 'the reply holds no message'}"
        return
    if reply.message:
        sample.calls, sample.text = tuple(map(as_function_call, reply.message.calls)), reply.message.text or None
    note_usage(sample, [Exchange(Request(format, [], model=as_text(body.get("model"))), reply)])
    note_ending(sample, ending, words)
