"""Check a call, run it within its tool's policy, and answer with a receipt whatever happens."""

import asyncio
import itertools
import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.text import clip, unknown
from harness.checks.observing import note_execution, note_tools
from harness.runtime.auditlog import AuditLog
from harness.runtime.backends import AsyncioBackend, Backend, BlockingBackend, in_thread, run_blocking
from harness.runtime.callbacks import CallbackSender
from harness.runtime.consent import PendingCalls
from harness.runtime.idempotency import IdempotencyStore
from harness.runtime.invocations import Invocation, user_request
from harness.runtime.outcomes import ToolOutcome, raised
from harness.runtime.receipts import Receipt, ToolError
from harness.runtime.tools import Tool, tool
from harness.trace.messages import Call

ToolInput = str | Mapping[str, Any]
FIRST_BACKOFF_SECONDS = 0.1


class Executor:
    """Runs a model's calls. It is safe to share between threads and tasks.

    Args:
        tools: tools, or plain functions.
        timeout: seconds for one attempt. With None there is no limit, and `execute` runs a sync tool in the calling
            thread.
        audit_log: a JSON Lines file that gets a record for each state of each call.
        callback_url: a URL to which each receipt is POSTed.
    """

    def __init__(
        self,
        tools: Iterable[Callable[..., Any]],
        *,
        timeout: float | None = 30,
        audit_log: str | os.PathLike[str] | None = None,
        callback_url: str | None = None,
    ) -> None:
        if timeout is not None and not timeout > 0:
            raise UsageError(f"timeout must be above 0 seconds, or None, not {timeout!r}")
        self.tools = _by_name(tools)
        self.timeout = timeout
        self._audit_log = AuditLog(audit_log) if audit_log else None
        self._callback = CallbackSender(callback_url) if callback_url else None
        self._pending = PendingCalls()
        self._idempotency = IdempotencyStore()
        self._call_numbers = itertools.count(1)

    @property
    def definitions(self) -> list[JsonObject]:
        """The tools' definitions, ready to be passed as `tools=` in Chat Completions."""
        note_tools(self.tools)
        return [offered.definition for offered in self.tools.values()]

    @property
    def pending(self) -> list[Call]:
        """The calls that wait for `confirm` or `cancel`, each with `id`, `name` and `arguments`."""
        return [Call(held.call_id, held.name, held.arguments) for held in self._pending.invocations()]

    def request(
        self, *, trace_id: str | None = None, user_input: str | None = None, model: str | None = None
    ) -> AbstractContextManager[str]:
        """Open a `with` block for one user request. Its calls are logged under one trace id, which it yields."""
        return user_request(trace_id, user_input, model)

    def execute(
        self, name: str, arguments: ToolInput = "", call_id: str | None = None, *, idempotency_key: str | None = None
    ) -> Receipt:
        """Validate and run one call, and return its Receipt. `arguments` is the model's own text, or a dict."""
        invocation = self._invocation(name, arguments, call_id, idempotency_key)
        return run_blocking(self._handle(invocation, BlockingBackend()))

    async def aexecute(
        self, name: str, arguments: ToolInput = "", call_id: str | None = None, *, idempotency_key: str | None = None
    ) -> Receipt:
        """The async form of `execute`. An async tool runs on this event loop, and a sync one in a thread."""
        invocation = self._invocation(name, arguments, call_id, idempotency_key)
        return await self._handle(invocation, AsyncioBackend())

    def confirm(self, call_id: str) -> Receipt:
        """Run a pending call, now that the user has agreed."""
        return run_blocking(self._handle(self._pending.release(call_id), BlockingBackend(), confirmed=True))

    async def aconfirm(self, call_id: str) -> Receipt:
        """The async form of `confirm`."""
        return await self._handle(self._pending.release(call_id), AsyncioBackend(), confirmed=True)

    def cancel(self, call_id: str) -> Receipt:
        """Drop a pending call without running it."""
        invocation = self._pending.release(call_id)
        declined = ToolOutcome(error=ToolError("CANCELED", "the user did not agree, so the tool did not run"))
        return run_blocking(self._publish(invocation, invocation.final_receipt(declined), BlockingBackend()))

    def _invocation(
        self, name: str, arguments: ToolInput, call_id: str | None, idempotency_key: str | None
    ) -> Invocation:
        if call_id is None:
            call_id = f"call_{next(self._call_numbers)}"
        return Invocation(str(name), _as_text(arguments), call_id, idempotency_key)

    async def _handle(self, invocation: Invocation, backend: Backend, *, confirmed: bool = False) -> Receipt:
        try:
            chosen = self._tool_named(invocation.name)
            keywords = chosen._keywords_from(invocation.arguments)
            must_wait = chosen.needs_consent and not confirmed
            if must_wait:
                self._pending.hold(invocation)
        except Exception as error:  # a refusal, or a crash in one of the user's own validators
            return await self._publish(invocation, invocation.final_receipt(raised(error)), backend)
        if must_wait:
            return await self._publish(invocation, invocation.interim_receipt("pending"), backend)
        run = partial(self._run_with_retries, invocation, chosen, keywords, backend)
        try:
            outcome = await self._idempotency.run_once(invocation, chosen, run, backend)
        except (asyncio.CancelledError, KeyboardInterrupt):
            interrupted = ToolOutcome(error=ToolError("CANCELED", "the caller was interrupted"))
            self._log(invocation, invocation.final_receipt(interrupted))
            raise
        return await self._publish(invocation, invocation.final_receipt(outcome), backend)

    def _tool_named(self, name: str) -> Tool[..., Any]:
        if name not in self.tools:
            raise ToolError("UNKNOWN_TOOL", unknown("tool", clip(name), self.tools))
        return self.tools[name]

    async def _run_with_retries(
        self, invocation: Invocation, chosen: Tool[..., Any], keywords: dict[str, Any], backend: Backend
    ) -> ToolOutcome:
        self._log(invocation, invocation.interim_receipt("running"))
        retry_count = 0
        while True:
            outcome = await backend.attempt(partial(chosen.function, **keywords), chosen.timeout or self.timeout)
            is_transient = outcome.error is not None and outcome.error.transient
            if not is_transient or retry_count >= chosen.retries:
                return outcome._replace(retry_count=retry_count)
            await backend.sleep(FIRST_BACKOFF_SECONDS * 2**retry_count)
            try:
                keywords = chosen._keywords_from(invocation.arguments)  # the failed attempt may have changed them
            except Exception as error:
                return raised(error)._replace(retry_count=retry_count)
            retry_count += 1

    async def _publish(self, invocation: Invocation, receipt: Receipt, backend: Backend) -> Receipt:
        """Write the receipt to the audit log and send it to the callback URL, where those are set."""
        self._log(invocation, receipt)
        note_execution(self.tools, invocation.name, invocation.arguments, receipt.status, receipt.retry_count)
        if self._callback:
            await backend.result_of(in_thread(partial(self._callback.send, invocation, receipt)))
        return receipt

    def _log(self, invocation: Invocation, receipt: Receipt) -> None:
        if self._audit_log:
            self._audit_log.write(invocation, receipt)


def _by_name(functions: Iterable[Callable[..., Any]]) -> dict[str, Tool[..., Any]]:
    if not isinstance(functions, Iterable):
        raise UsageError(f"an Executor takes a list of tools, not {functions!r}")
    tools: dict[str, Tool[..., Any]] = {}
    for function in functions:
        made = function if isinstance(function, Tool) else tool(function)
        if made.name in tools:
            raise UsageError(f"two tools are named {made.name!r}")
        tools[made.name] = made
    return tools


def _as_text(arguments: ToolInput) -> str:
    """Arguments that are already values are turned into text, so that both are validated alike."""
    if isinstance(arguments, str):
        return arguments
    try:
        return json.dumps(dict(arguments) if isinstance(arguments, Mapping) else arguments)
    except (TypeError, ValueError, RecursionError):
        return "(values that JSON cannot hold)"
