"""vcrpy tells its cassette of requests and responses. These wrappers also see a call begin, wait, fail and end."""

import asyncio
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urljoin

import vcr
from vcr.stubs import VCRConnection

from harness.base.patches import wrapped
from harness.base.threads import set_temporarily
from harness.model.transports.delays import awaited, waited
from harness.model.transports.handler import Answer, Delayed, Forward, Respond
from harness.model.transports.outgoing import sending
from harness.wire import HttpRequest, HttpResponse


class _MustWait(Exception):
    """Leaves vcrpy, which cannot wait in an event loop, and does not know the client's timeout."""

    def __init__(self, delayed: Delayed) -> None:
        self.delayed = delayed


@dataclass
class ClientCall:
    """One call of the client's. Where aiohttp follows redirects, the last response is the answer to the call."""

    base_url: str = ""
    url: str | None = None
    answer: Answer = None
    response: HttpResponse | None = None
    until_its_end: ExitStack = field(default_factory=ExitStack)

    def answer_for(self, request: HttpRequest, respond: Respond) -> Answer:
        if self.url is None:
            self.url = urljoin(self.base_url, request.url)
            answer = respond(replace(request, url=self.url))
            if isinstance(answer, Delayed):
                raise _MustWait(answer)
            self.take(answer)
        return self.answer

    def take(self, answer: Answer) -> None:
        self.answer = answer
        self.until_its_end.enter_context(sending(self.url or "", is_ours=isinstance(answer, Forward)))


current_call: ContextVar[ClientCall | None] = ContextVar("call", default=None)


@contextmanager
def whole_calls() -> Iterator[None]:
    """Enter it after vcrpy's own patches, which import aiohttp if that is installed."""
    with ExitStack() as patches:
        patches.enter_context(wrapped(VCRConnection, "getresponse", _around_getresponse))
        if int(vcr.__version__.partition(".")[0]) < 10:  # which connect before they know the request
            patches.enter_context(wrapped(VCRConnection, "connect", lambda _: lambda *_, **__: None))
        if aiohttp := sys.modules.get("aiohttp"):
            patches.enter_context(wrapped(aiohttp.ClientSession, "_request", _around_aiohttp_request))
        yield


@contextmanager
def _one_call(base_url: str = "") -> Iterator[ClientCall]:
    call = ClientCall(base_url)
    failure: BaseException = ConnectionError("no response")
    try:
        with set_temporarily(current_call, call), call.until_its_end:
            yield call
    except BaseException as error:
        failure = error
        raise
    finally:
        if isinstance(call.answer, Forward):
            call.answer.done(call.response or failure)


def _around_getresponse(original: Any) -> Any:
    def getresponse(connection: Any, *positional: Any, **keywords: Any) -> Any:
        with _one_call() as call:
            try:
                return original(connection, *positional, **keywords)
            except _MustWait as wait:
                delayed = wait.delayed
            is_given = isinstance(connection.timeout, int | float | None)
            call.take(waited(delayed, connection.timeout if is_given else socket.getdefaulttimeout()))
            return original(connection, *positional, **keywords)

    return getresponse


def _around_aiohttp_request(original: Any) -> Any:
    async def request(session: Any, *positional: Any, **keywords: Any) -> Any:
        with _one_call(str(getattr(session, "_base_url", None) or "")) as call:
            try:
                return await original(session, *positional, **keywords)
            except _MustWait as wait:
                delayed = wait.delayed
            timeout = _shortest(keywords.get("timeout", session.timeout))
            call.take(await awaited(delayed, timeout, asyncio.TimeoutError))
            return await original(session, *positional, **keywords)

    return request


def _shortest(timeout: Any) -> float | None:
    """Of aiohttp's limits, those that a silent server runs into."""
    limits = [timeout, getattr(timeout, "total", None), getattr(timeout, "sock_read", None)]
    return min((limit for limit in limits if limit and isinstance(limit, int | float)), default=None)
