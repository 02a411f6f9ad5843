"""Put one case to an endpoint, or to its recording."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from time import perf_counter, sleep

from harness.base.jsonvalues import JsonObject
from harness.base.redaction import credentials_in
from harness.model.cassettes.recorder import Recorder
from harness.model.cassettes.store import Interaction, load_cassette
from harness.model.connection import Connection, NoReply
from harness.model.endpoint import Endpoint
from harness.model.retries import seconds_before_retry
from harness.scoring.costs import note_usage
from harness.scoring.endings import is_outcome, note_ending
from harness.scoring.records import Sample
from harness.scoring.rules import judge_exchange
from harness.scoring.sampling.jobs import Job, StaleRecording
from harness.settings import Settings
from harness.trace.messages import Exchange, Message, Reply
from harness.trace.steps import Place
from harness.wire import HttpRequest, HttpResponse, read_reply, read_request, route_of
from harness.wire.asking import api_clients, client_for, write_request
from harness.wire.client import Prompt, ReplyEnding
from harness.wire.endings import ending_of, format_advised
from harness.wire.prompts import as_function_call


@dataclass(frozen=True)
class EndpointSampler:
    parameters: JsonObject
    settings: Settings
    format: str | None
    """The user's choice. Without one, each endpoint's own counts, and in a replay that of the recordings."""
    endpoints: Mapping[str | None, Endpoint] = field(default_factory=dict)
    """By model. A replay has none."""
    connection: Connection | None = None
    retries: int = 0
    _recorded_formats: dict[str, str] = field(default_factory=dict)
    """By variant."""

    def ask(self, job: Job, record: str) -> Sample:
        """From the job's recording if `record` is "none", or else from the endpoint."""
        endpoint = self.endpoints.get(job.variant.model)
        format = endpoint.format if endpoint else self.format or self._recorded_format(job)
        base_url = endpoint.base_url if endpoint else client_for(format).default_base_url({})
        request = write_request(format, base_url, self._prompt(job))
        if record == "none":
            return self._replayed(job, format, request)
        assert endpoint
        return self._asked(job, endpoint, request)

    def _prompt(self, job: Job) -> Prompt:
        system = [Message("system", job.variant.system)] if job.variant.system else []
        return Prompt(
            model=job.variant.model or "",
            messages=[*system, *job.case.messages],
            tools=job.tools,
            parameters=self.parameters,
            read_from=job.case.history_format,
            history=job.case.written_history,
        )

    def _recorded_format(self, job: Job) -> str:
        if job.variant.name not in self._recorded_formats:
            recorded = load_cassette(job.cassette) if job.cassette and job.cassette.exists() else []
            formats = [route_of(request).format for request, _ in recorded]
            known = [format for format in formats if format in api_clients()]
            self._recorded_formats[job.variant.name] = [*known, *api_clients()][0]
        return self._recorded_formats[job.variant.name]

    def _replayed(self, job: Job, format: str, request: HttpRequest) -> Sample:
        response, mismatch = Recorder(job.cassette, "none").play(request, route_of(request), self.settings, Place())
        if not isinstance(response, HttpResponse):
            assert mismatch
            raise StaleRecording(mismatch)
        reply = read_reply(format, response)
        if error := _provider_error(format, reply):
            return replace(job.blank_sample(), error=error)
        return self._sample(job, format, request, reply)

    def _asked(self, job: Job, endpoint: Endpoint, request: HttpRequest) -> Sample:
        started = perf_counter()
        try:
            interaction, reply = self._send(endpoint, request)
        except NoReply as failure:
            return replace(job.blank_sample(), error=endpoint.quote(f"{endpoint.shown_url}: {failure}"))
        seconds = perf_counter() - started
        ending, words = ending_of(endpoint.format, reply)
        if error := _provider_error(endpoint.format, reply):
            other_format = format_advised(endpoint.format, error)
            advice = f" (pass --format {other_format})" if other_format else ""
            out_of_quota = ending == ReplyEnding.NO_QUOTA
            return replace(job.blank_sample(), error=endpoint.quote(error) + advice, out_of_quota=out_of_quota)
        recorder = Recorder(job.cassette, "all")
        recorder.add(interaction.request, route_of(interaction.request), interaction.response)
        recorder.save(self.settings)  # first, so that a rule that raises does not waste the answer
        sample = self._sample(job, endpoint.format, request, reply)
        return replace(sample, latency=seconds, rejected_call=sample.rejected_call and endpoint.quote(words))

    def _send(self, endpoint: Endpoint, request: HttpRequest) -> tuple[Interaction, Reply]:
        """The last attempt."""
        assert self.connection
        for attempt in count():
            try:
                sent, response = self.connection.send(endpoint, request)
            except NoReply:
                if attempt == self.retries:
                    raise
                sleep(seconds_before_retry(None, attempt) or 0)
                continue
            reply = read_reply(endpoint.format, response)
            # Asking again for a call that was rejected would hide the model's mistake.
            is_final = attempt == self.retries or ending_of(endpoint.format, reply)[0]
            delay = None if is_final else seconds_before_retry(response, attempt)
            if delay is None:
                break
            sleep(delay)
        return Interaction(sent, response), reply

    def _sample(self, job: Job, format: str, request: HttpRequest, reply: Reply) -> Sample:
        body = json.loads(request.body)
        sent, message = read_request(format, body, request.url), reply.message or Message("assistant")
        sample = replace(
            job.blank_sample(),
            calls=tuple(map(as_function_call, message.calls)),
            text=message.text or None,
            keys=credentials_in([_texts_of(message) for message in sent.messages]),
        )
        note_usage(sample, [Exchange(sent, reply)])
        note_ending(sample, *ending_of(format, reply))
        # The history as it went out, since another format may have given its calls other ids.
        case = replace(job.case, history=sent.messages[:-1] if job.case.prompt else sent.messages)
        sent.host = ""  # a replay does not know it, and must find the same
        sample.findings = judge_exchange(case if job.case.history else job.case, Exchange(sent, reply), self.settings)
        return sample


def _texts_of(message: Message) -> list[str]:
    return [message.result.text if message.result else message.text, *(call.raw_arguments for call in message.calls)]


def _provider_error(format: str, reply: Reply) -> str | None:
    ending, words = ending_of(format, reply)
    has_answer = reply.status == 200 and reply.message is not None and not reply.error and not ending
    if has_answer or is_outcome(ending):
        return None
    return f"HTTP {reply.status}: {words or 'the reply holds no message'}"
