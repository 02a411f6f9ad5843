"""Send one request, and name the cause if it fails."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from harness.base.jsonvalues import JsonObject, parse
from harness.base.text import unknown
from harness.doctor.problems import Diagnosis
from harness.model.endpoint import Endpoint
from harness.trace.messages import Exchange, Message, Reply, ToolSpec
from harness.wire import read_reply, read_request, write_chat_request
from harness.wire.http import HttpResponse

MAX_REPLY_BYTES = 16 * 2**20
_ABOUT_KEY = re.compile(r"api[ _-]?key|unauthori[sz]ed|authenticat|密钥|令牌|鉴权", re.IGNORECASE)
_ABOUT_MODEL = re.compile(
    r"model.{0,200}?(?:not[ _]found|not[ _]exist|decommissioned)|(?:unknown|invalid|no such|not a valid)[ _]model"
    r"|模型.{0,40}不存在",
    re.IGNORECASE,
)
_ABOUT_TOOLS = re.compile(r"tool|function[ _]call|jinja|template|工具", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    exchange: Exchange
    message: Message
    streamed: bool


@dataclass
class Client:
    endpoint: Endpoint
    http: Any
    """An httpx client, of whichever httpx the OpenAI SDK uses."""
    timeout: float
    options: JsonObject = field(default_factory=lambda: {"temperature": 0})
    """So that two runs agree. Dropped if the server refuses it, as it does for some reasoning models."""

    def ask(self, messages: list[Message], tools: list[ToolSpec], *, refusal: str, stream: bool = False) -> Answer:
        """The model's reply. `refusal` is the problem if the server turns down what is new in this request."""
        body = write_chat_request(messages, tools, self.endpoint.model) | ({"stream": True} if stream else {})
        response = self._send("POST", "chat/completions", body | self.options)
        if self.options and response.status in (400, 422) and b"temperature" in response.body:
            self.options = {}
            response = self._send("POST", "chat/completions", body)
        reply = read_reply("chat", response)
        if response.status != 200 or reply.error or reply.message is None:
            raise self._diagnosis(response, reply, refusal, has_tools=bool(tools))
        streamed = "event-stream" in response.headers.get("content-type", "")
        return Answer(Exchange(read_request("chat", body), reply), reply.message, streamed)

    def _send(self, method: str, path: str, body: JsonObject | None = None) -> HttpResponse:
        endpoint, deadline, content = self.endpoint, time.monotonic() + self.timeout, bytearray()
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

    def _diagnosis(self, response: HttpResponse, reply: Reply, refusal: str, *, has_tools: bool) -> Diagnosis:
        status, text = response.status, response.body[:10_000].decode(errors="replace")
        said = f"HTTP {status}: {self.endpoint.quote(reply.error or text)}"
        if 300 <= status < 400:
            return Diagnosis("wrong-url", self.endpoint.quote(f"redirects to {response.headers.get('location')}"))
        if status in (402, 429):
            return Diagnosis("rate-limited", said)
        if has_tools:  # the URL, the key and the model have passed by now
            refused = 400 <= status < 500 or status == 501 or (status != 200 and _ABOUT_TOOLS.search(text))
            broken_stream = status == 200 and refusal == "no-streaming"
            return Diagnosis(refusal if refused or broken_stream else "server-error", said)
        if status < 500 and text.lstrip().startswith("<"):
            return Diagnosis("key-refused" if status == 401 else "wrong-url", f"HTTP {status}: a web page, not an API")
        if status != 401 and _ABOUT_MODEL.search(text):
            return Diagnosis("unknown-model", said + self._nearest_model())
        if status in (401, 403) or (status < 500 and _ABOUT_KEY.search(text)):
            return Diagnosis("key-refused", said if self.endpoint.key else f"no key is set; {said}")
        if status in (400, 404, 422) and (advice := self._nearest_model()):
            return Diagnosis("unknown-model", said + advice)
        is_no_api = status in (404, 405) or (status == 200 and '"error"' not in text)
        return Diagnosis("wrong-url" if is_no_api else refusal, said)

    def _nearest_model(self) -> str:
        """Advice from the server's list of models, where it has one that lacks ours."""
        try:
            names = [str(model["id"]) for model in parse(self._send("GET", "models").body.decode())["data"]]
        except (Diagnosis, ValueError, LookupError, TypeError):
            return ""
        if not names or self.endpoint.model in names:
            return ""
        return f" ({self.endpoint.quote(unknown('model', self.endpoint.model, names))})"
