"""Put one case to an OpenAI-compatible endpoint, or to its recording."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from harness.base.jsonvalues import JsonObject
from harness.base.secrets import PLACEHOLDER_KEY
from harness.model.cassettes.recorder import Recorder
from harness.model.cassettes.store import Interaction
from harness.model.endpoint import DEFAULT_BASE_URL, Endpoint
from harness.scoring.records import Sample
from harness.scoring.sampling.jobs import Job, StaleRecording
from harness.settings import Settings
from harness.trace.messages import Message
from harness.trace.steps import Place
from harness.wire import HttpRequest, HttpResponse, read_reply, route_of, write_chat_request


@dataclass(frozen=True)
class Asker:
    parameters: JsonObject
    settings: Settings
    endpoint: Endpoint | None = None
    client: Any = None

    def ask(self, job: Job, record: str) -> Sample:
        """From the job's recording if `record` is "none", or else from the endpoint."""
        system = [Message("system", job.variant.system)] if job.variant.system else []
        prompt = [Message("user", job.case.prompt)] if job.case.prompt else []
        body = write_chat_request([*system, *job.case.history, *prompt], job.tools, job.variant.model or "")
        body |= self.parameters
        url = self.endpoint.url("chat/completions") if self.endpoint else f"{DEFAULT_BASE_URL}/chat/completions"
        request = HttpRequest("POST", url, {"content-type": "application/json"}, json.dumps(body).encode())
        deck = Recorder(job.cassette, record)
        if record == "none":
            recorded, fault = deck.play(request, route_of(request), self.settings, Place())
            if recorded is None:
                raise StaleRecording(job, fault)
            return _sample(job, recorded)
        return self._send(job, body, request, deck)

    def _send(self, job: Job, body: JsonObject, request: HttpRequest, deck: Recorder) -> Sample:
        import openai

        assert self.endpoint
        create, started = self.client.chat.completions.with_raw_response.create, perf_counter()
        try:
            answer = create(model=body["model"], messages=[], extra_body=body).http_response
        except openai.APIStatusError as error:
            answer = error.response
        except openai.APIError as error:
            cause = f"{self.endpoint.shown_url}: {error} {error.__cause__ or ''}"
            return replace(job.blank_sample(), error=self.endpoint.quote(cause))
        seconds = perf_counter() - started
        response = HttpResponse(answer.status_code, dict(answer.headers), answer.content)
        sample = _sample(job, response)
        if sample.error:
            return replace(sample, error=self.endpoint.quote(sample.error))
        deck.recorded.append(Interaction(replace(request, headers=dict(answer.request.headers)), response))
        deck.save(self.settings)
        return replace(sample, latency=seconds)


@contextmanager
def connected(asker: Asker, endpoint: Endpoint, timeout: float, retries: int) -> Iterator[Asker]:
    """The SDK does the backing off, and waits as long as `Retry-After` says."""
    from openai import OpenAI

    key = endpoint.key or PLACEHOLDER_KEY
    with OpenAI(base_url=endpoint.base_url, api_key=key, timeout=timeout, max_retries=retries) as client:
        yield replace(asker, endpoint=endpoint, client=client)


def _sample(job: Job, response: HttpResponse) -> Sample:
    reply, sample = read_reply("chat", response), job.blank_sample()
    if response.status != 200 or reply.error or reply.message is None:
        return replace(sample, error=f"HTTP {response.status}: {reply.error or 'the reply holds no message'}")
    sample.calls = list(reply.message.calls)
    sample.text = reply.message.text or None
    sample.input_tokens, sample.output_tokens = reply.input_tokens, reply.output_tokens
    return sample
