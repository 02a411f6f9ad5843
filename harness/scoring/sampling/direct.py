"""Put one case to an OpenAI-compatible endpoint, or to its recording."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from harness.base.jsonvalues import JsonObject
from harness.base.redaction import PLACEHOLDER_KEY, credentials_in
from harness.model.cassettes.recorder import Recorder
from harness.model.cassettes.store import Interaction
from harness.model.endpoint import DEFAULT_BASE_URL, Endpoint
from harness.scoring.records import Sample
from harness.scoring.rules import judge_exchange
from harness.scoring.sampling.jobs import Job, StaleRecording
from harness.settings import Settings
from harness.trace.messages import Exchange, Message, Reply
from harness.trace.steps import Place
from harness.wire import HttpRequest, HttpResponse, read_reply, read_request, route_of, write_chat_request


@dataclass(frozen=True)
class EndpointSampler:
    parameters: JsonObject
    settings: Settings
    endpoint: Endpoint | None = None
    client: Any = None

    def ask(self, job: Job, record: str) -> Sample:
        """From the job's recording if `record` is "none", or else from the endpoint."""
        system = [Message("system", job.variant.system)] if job.variant.system else []
        body = write_chat_request([*system, *job.case.messages], job.tools, job.variant.model or "")
        body |= self.parameters
        url = self.endpoint.url("chat/completions") if self.endpoint else f"{DEFAULT_BASE_URL}/chat/completions"
        request = HttpRequest("POST", url, {"content-type": "application/json"}, json.dumps(body).encode())
        recorder = Recorder(job.cassette, record)
        if record == "none":
            recorded, mismatch = recorder.play(request, route_of(request), self.settings, Place())
            if recorded is None:
                raise StaleRecording(job, mismatch)
            reply = read_reply("chat", recorded)
            if error_text := _provider_error(recorded, reply):
                return replace(job.blank_sample(), error=error_text)
            return self._sample(job, body, reply)
        return self._send(job, body, request, recorder)

    def _send(self, job: Job, body: JsonObject, request: HttpRequest, recorder: Recorder) -> Sample:
        import openai

        assert self.endpoint
        create = self.client.chat.completions.with_raw_response.create
        started = perf_counter()
        try:
            received = create(model=body["model"], messages=[], extra_body=body).http_response
        except openai.APIStatusError as error:
            received = error.response
        except openai.APIError as error:
            cause = f"{self.endpoint.shown_url}: {error} {error.__cause__ or ''}"
            return replace(job.blank_sample(), error=self.endpoint.quote(cause))
        seconds = perf_counter() - started
        response = HttpResponse(received.status_code, dict(received.headers), received.content)
        reply = read_reply("chat", response)
        if error_text := _provider_error(response, reply):
            return replace(job.blank_sample(), error=self.endpoint.quote(error_text))
        recorder.recorded.append(Interaction(replace(request, headers=dict(received.request.headers)), response))
        recorder.save(self.settings)
        sample = self._sample(job, body, reply)  # after saving, so that a rule that raises does not waste the answer
        return replace(sample, latency=seconds)

    def _sample(self, job: Job, body: JsonObject, reply: Reply) -> Sample:
        assert reply.message
        return replace(
            job.blank_sample(),
            calls=reply.message.calls,
            text=reply.message.text or None,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            keys=credentials_in(body["messages"]),
            findings=judge_exchange(job.case, Exchange(read_request("chat", body), reply), self.settings),
        )


@contextmanager
def connected(sampler: EndpointSampler, endpoint: Endpoint, timeout: float, retries: int) -> Iterator[EndpointSampler]:
    """The SDK does the backing off, and waits as long as `Retry-After` says."""
    from openai import OpenAI

    key = endpoint.key or PLACEHOLDER_KEY
    with OpenAI(base_url=endpoint.base_url, api_key=key, timeout=timeout, max_retries=retries) as client:
        yield replace(sampler, endpoint=endpoint, client=client)


def _provider_error(response: HttpResponse, reply: Reply) -> str | None:
    if response.status != 200 or reply.error or reply.message is None:
        return f"HTTP {response.status}: {reply.error or 'the reply holds no message'}"
    return None
