"""Send the doctor's requests. Each gives the model's reply, or raises a Diagnosis."""

import time
from dataclasses import dataclass, field
from typing import Any

from harness.base.jsonvalues import JsonObject, parse
from harness.base.text import unknown
from harness.doctor.diagnosis import diagnose
from harness.doctor.problems import Diagnosis
from harness.model.endpoint import Endpoint
from harness.trace.messages import Exchange, Message, ToolSpec
from harness.wire import read_reply, read_request, write_chat_request
from harness.wire.http import HttpResponse

MAX_REPLY_BYTES = 16 * 2**20


@dataclass(frozen=True)
class ProbeReply:
    exchange: Exchange
    message: Message
    streamed: bool


@dataclass
class ProbeClient:
    endpoint: Endpoint
    http: Any
    """An httpx client, of whichever httpx the OpenAI SDK uses."""
    timeout: float
    options: JsonObject = field(default_factory=lambda: {"temperature": 0})
    """A temperature of 0, so that two runs agree. It is dropped if the server refuses it, as for reasoning models."""

    def ask(
        self, messages: list[Message], tools: list[ToolSpec], *, if_refused: str, stream: bool = False
    ) -> ProbeReply:
        """The model's reply. `if_refused` is the problem if the server refuses what is new in this request."""
        body = write_chat_request(messages, tools, self.endpoint.model)
        if stream:
            body["stream"] = True
        response = self._send("POST", "chat/completions", body | self.options)
        if self.options and response.status in (400, 422) and b"temperature" in response.body:
            self.options = {}
            response = self._send("POST", "chat/completions", body)
        reply = read_reply("chat", response)
        if response.status != 200 or reply.error or reply.message is None:
            raise diagnose(
                self.endpoint,
                response,
                reply.error,
                if_refused=if_refused,
                has_tools=bool(tools),
                model_advice=self._nearest_model,
            )
        streamed = "event-stream" in response.headers.get("content-type", "")
        return ProbeReply(Exchange(read_request("chat", body), reply), reply.message, streamed)

    def _send(self, method: str, path: str, body: JsonObject | None = None) -> HttpResponse:
        endpoint = self.endpoint
        deadline = time.monotonic() + self.timeout
        content = bytearray()
        headers = {"authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        try:
            with self.http.stream(method, endpoint.url(path), json=body, headers=headers) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline or len(content) > MAX_REPLY_BYTES:
                        raise TimeoutError
                return HttpResponse(response.status_code, dict(response.headers), bytes(content))
        except Exception as error:  # httpx and httpx2 share the names of their errors, but no base class
            if type(error).__name__ in ("ReadTimeout", "TimeoutError"):
                raise Diagnosis("timeout", f"no whole reply within {self.timeout:g} s") from None
            problem = "server-error" if content else "unreachable"
            raise Diagnosis(problem, endpoint.quote(f"{type(error).__name__}: {error}")) from None

    def _nearest_model(self) -> str:
        """Advice from the server's list of models, where it has one that lacks the configured one."""
        try:
            listing = parse(self._send("GET", "models").body.decode())
            names = [str(model["id"]) for model in listing["data"]]
        except (Diagnosis, ValueError, LookupError, TypeError):
            return ""
        if not names or self.endpoint.model in names:
            return ""
        return f" ({self.endpoint.quote(unknown('model', self.endpoint.model, names))})"
