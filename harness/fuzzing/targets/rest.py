"""HTTP tools that an OpenAPI document describes, as Dify and Coze plug them in."""

import http.client
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import SplitResult, quote

from harness.base.errors import ProviderError, UsageError
from harness.base.files import read_json_or_yaml
from harness.base.jsonvalues import Json, JsonObject
from harness.base.secrets import url_without_keys
from harness.base.text import clip
from harness.base.urls import http_url
from harness.fuzzing.answers import code_for
from harness.fuzzing.inputs.examples import Example
from harness.fuzzing.targets.encoding import EncodedRequest, carries, encode
from harness.fuzzing.targets.openapi import Operation, read_operations
from harness.fuzzing.targets.server import ToolServer, data_in, timed_out
from harness.fuzzing.targets.target import DEFAULT_TIMEOUT
from harness.runner.caller import Caller, after
from harness.runner.interrupts import Overdue
from harness.runtime import ToolError
from harness.trace.messages import Result

_MAX_BODY_BYTES = 16 * 2**20
_STATUS_CODES = {401: "PERMISSION_DENIED", 403: "PERMISSION_DENIED", 429: "UNAVAILABLE", 503: "UNAVAILABLE"}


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
    operations = read_operations(described, source, {name.lower() for name in headers or {}})
    expression = f"harness.openapi_server({'document' if isinstance(document, dict) else repr(source)}, {base_url!r})"
    with closing(Caller(always_in_a_worker=True)) as caller:
        yield _RestServer(expression, operations, base, dict(headers or {}), timeout, caller)


def _checked_url(url: str) -> SplitResult:
    if (parts := http_url(url)) and not (parts.query or parts.username):
        return parts
    raise UsageError("the base URL must be like http://127.0.0.1:8000/api, with no query, user name or password")


class _RestServer(ToolServer):
    def __init__(
        self,
        source: str,
        operations: dict[str, Operation],
        base: SplitResult,
        headers: dict[str, str],
        timeout: float,
        caller: Caller,
    ) -> None:
        super().__init__(source, timeout)
        self._operations, self._base, self._headers, self._caller = operations, base, headers, caller
        self._has_answered = False
        self.tools = {name: each.spec for name, each in operations.items()}
        self.effects = {name: f"it is a {each.method}" for name, each in operations.items() if each.method != "GET"}
        self.unsupported = {name: each.unsupported for name, each in operations.items() if each.unsupported}

    def carries(self, name: str, example: Example) -> bool:
        return carries(self._operations[name], example)

    def _call(self, name: str, text: str, timeout: float) -> Json:
        operation = self._operations[name]
        if operation.unsupported:
            raise UsageError(f"{name} cannot be called: {operation.unsupported}")
        try:
            message = encode(operation, text)
        except ValueError as error:
            raise ToolError("INVALID_ARGUMENTS", str(error)) from None
        # The caller bounds the whole exchange; a socket's timeout starts afresh with every byte.
        exchange = partial(self._exchange, operation.method, message, timeout + 1)
        try:
            status, body = self._caller.call(exchange, after(timeout))
        except Overdue:
            raise timed_out(timeout) from None
        self._has_answered = True
        if 200 <= status < 300:
            return data_in(Result("", body))
        raise ToolError(_code_for(status, body), clip(f"HTTP {status}: {body}".strip(), 2000))

    def _exchange(self, method: str, message: EncodedRequest, timeout: float) -> tuple[int, str]:
        kind = http.client.HTTPSConnection if self._base.scheme == "https" else http.client.HTTPConnection
        with closing(kind(self._base.netloc, timeout=timeout)) as connection:
            target = quote(self._base.path.rstrip("/") + message.target, safe="/%?&=:@,;+$!*'()")
            try:
                connection.connect()
            except OSError as error:
                problem = f"{url_without_keys(self._base.geturl())} cannot be reached: {error.strerror or error}"
                raise (ToolError("UNREACHABLE", problem) if self._has_answered else ProviderError(problem)) from None
            try:
                connection.request(method, target, message.body, message.headers | self._headers)
                response = connection.getresponse()
                return response.status, response.read(_MAX_BODY_BYTES).decode(errors="replace")
            except (OSError, http.client.HTTPException):
                raise ToolError("SERVER_DIED", "the server closed the connection without a whole answer") from None
            except ValueError:
                raise UsageError("a header has a name or a value that HTTP does not allow") from None


def _code_for(status: int, body: str) -> str:
    if status in _STATUS_CODES:
        return _STATUS_CODES[status]
    if status >= 500:
        return "SERVER_ERROR"
    if status == 422 and '"loc"' in body:  # FastAPI's own validation; other 422s may be business errors
        return "INVALID_ARGUMENTS"
    return (code_for(body) if status in (400, 422) else None) or f"HTTP_{status}"
