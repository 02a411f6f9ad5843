"""HTTP tools that an OpenAPI document describes, as Dify and Coze plug them in."""

import http.client
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import SplitResult, quote

from harness.base.errors import ProviderError, UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.redaction import url_without_keys
from harness.base.text import clip
from harness.base.urls import http_url
from harness.base.yamlfiles import read_json_or_yaml
from harness.checks.rules.fuzzing.evidence import Example
from harness.checks.status import says_failure
from harness.fuzzing.targets.answers import code_for
from harness.fuzzing.targets.encoding import EncodedRequest, encode
from harness.fuzzing.targets.labels import keeps_its_label
from harness.fuzzing.targets.server import CODES_BY_HTTP_STATUS, ToolServer, timed_out
from harness.fuzzing.targets.target import DEFAULT_TIMEOUT
from harness.runner.caller import Caller
from harness.runner.interrupts import Overdue, after
from harness.runtime import ToolError
from harness.sources.openapi import Operation, read_operations
from harness.trace.messages import Result

_MAX_BODY_BYTES = 16 * 2**20


@contextmanager
def openapi_server(
    document: str | os.PathLike[str] | JsonObject,
    base_url: str,
    *,
    headers: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Iterator[ToolServer]:
    """The operations of an OpenAPI 3.0 or 3.1 file or dict as tools, for the length of a `with` block.

    Requests go to `base_url` and nowhere else: not to the document's `servers`, a redirect's target or a proxy.
    """
    base = _checked_url(base_url)
    source = "the OpenAPI document" if isinstance(document, dict) else os.fspath(document)
    described = document if isinstance(document, dict) else read_json_or_yaml(Path(document))
    operations: dict[str, Operation] = {}
    for operation in read_operations(described, source, {name.lower() for name in headers or {}}):
        if operations.setdefault(operation.spec.name, operation) is not operation:
            place = f"paths.{operation.path}.{operation.method.lower()}"
            raise UsageError(f"{source}: {place}: the operationId {operation.spec.name!r} is used twice")
    with closing(Caller(always_in_a_worker=True)) as caller:
        server = _RestServer(operations, base, headers=dict(headers or {}), timeout=timeout, caller=caller)
        server._opened_with = ("openapi_server", {"document": document, "base_url": base_url})
        yield server


def _checked_url(url: str) -> SplitResult:
    parts = http_url(url)
    if parts and not (parts.query or parts.username):
        return parts
    raise UsageError("the base URL must be like http://127.0.0.1:8000/api, with no query, user name or password")


class _RestServer(ToolServer):
    def __init__(
        self,
        operations: dict[str, Operation],
        base: SplitResult,
        *,
        headers: dict[str, str],
        timeout: float,
        caller: Caller,
    ) -> None:
        super().__init__(timeout)
        self._operations = operations
        self._base = base
        self._headers = headers
        self._caller = caller
        self._has_answered = False
        for name, operation in operations.items():
            self.tools[name] = operation.spec
            if operation.method != "GET":
                self._side_effects[name] = f"it is a {operation.method}"
            if operation.unsupported:
                self._unsupported[name] = operation.unsupported

    def _can_send(self, name: str, example: Example) -> bool:
        return keeps_its_label(self._operations[name], example)

    def _call(self, name: str, text: str, timeout: float) -> Json:
        operation = self._operations[name]
        if operation.unsupported:
            raise UsageError(f"{name} cannot be called: {operation.unsupported}")
        try:
            request = encode(operation, text)
        except ValueError as error:
            raise ToolError("INVALID_ARGUMENTS", str(error)) from None
        # The caller bounds the whole exchange; a socket's timeout starts afresh with every byte.
        exchange = partial(self._exchange, operation.method, request, timeout + 1)
        try:
            status, body = self._caller.call(exchange, after(timeout))
        except Overdue:
            raise timed_out(timeout) from None
        self._has_answered = True
        if not 200 <= status < 300:
            raise ToolError(_code_for(status, body), clip(f"HTTP {status}: {body}".strip(), 2000))
        result = Result("", body)
        if says_failure(result):
            raise ToolError(code_for(body) or "TOOL_ERROR", clip(body, 2000))
        return result.value

    def _exchange(self, method: str, request: EncodedRequest, timeout: float) -> tuple[int, str]:
        connection_class = http.client.HTTPSConnection if self._base.scheme == "https" else http.client.HTTPConnection
        with closing(connection_class(self._base.netloc, timeout=timeout)) as connection:
            target = quote(self._base.path.rstrip("/") + request.target, safe="/%?&=:@,;+$!*'()")
            try:
                connection.connect()
            except OSError as error:
                problem = f"{url_without_keys(self._base.geturl())} cannot be reached: {error.strerror or error}"
                if self._has_answered:
                    raise ToolError("UNREACHABLE", problem) from None
                raise ProviderError(problem) from None
            try:
                connection.request(method, target, request.body, request.headers | self._headers)
                response = connection.getresponse()
                return response.status, response.read(_MAX_BODY_BYTES).decode(errors="replace")
            except (OSError, http.client.HTTPException):
                raise ToolError("SERVER_DIED", "the server closed the connection without a whole answer") from None
            except ValueError:
                raise UsageError("a header has a name or a value that HTTP does not allow") from None


def _code_for(status: int, body: str) -> str:
    if status in CODES_BY_HTTP_STATUS:
        return CODES_BY_HTTP_STATUS[status]
    if status >= 500:
        return "SERVER_ERROR"
    if status == 422 and '"loc"' in body:  # FastAPI's own validation; other 422s may be business errors
        return "INVALID_ARGUMENTS"
    if status in (400, 422) and (code := code_for(body)):
        return code
    return f"HTTP_{status}"
