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
from harness.runtime.auditlog import AuditLog
from harness.runtime.backends import Blocking, OnLoop, Waiter, in_thread, run_now
from harness.runtime.callbacks import Callback
from harness.runtime.consent import HeldCalls
from harness.runtime.idempotency import Ledger
from harness.runtime.invocations import Invocation, originating
from harness.runtime.outcomes import ToolOutcome, raised
from harness.runtime.receipts import Receipt, ToolError
from harness.runtime.tools import Tool, tool
from harness.trace.messages import Call

Arguments = str | Mapping[str, Any]
FIRST_BACKOFF_SECONDS = 0.1


class Executor:
    """Runs a model's calls. It is safe to share between threads and tasks.

    Args:
        tools: tools, or plain functions.
        timeout: seconds for one attempt. With None there is no limit, and `execute` runs a sync tool in the calling
            thread.
        audit_log: a JSON Lines file that gets a record for each state of each call.
        callback_url: gets a POST of each receipt.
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
        self._log = AuditLog(audit_log) if audit_log else None
        self._callback = Callback(callback_url) if callback_url else None
        self._held = HeldCalls()
        self._ledger = Ledger()
        self._numbers = itertools.count(1)

    @property
    def definitions(self) -> list[JsonObject]:
        """For `tools=` in Chat Completions."""
        return [offered.definition for offered in self.tools.values()]

    @property
    def pending(self) -> list[Call]:
        """The calls that wait for `confirm` or `cancel`, each with `id`, `name` and `arguments`."""
        return [Call(job.call_id, job.name, job.arguments) for job in self._held.jobs()]

    def request(
        self, *, trace_id: str | None = None, user_input: str | None = None, model: str | None = None
    ) -> AbstractContextManager[str]:
        """Calls inside this `with` block serve one user request, and are logged under one trace id, which it yields."""
        return originating(trace_id, user_input, model)

    def execute(
        self, name: str, arguments: Arguments = "", call_id: str | None = None, *, idempotency_key: str | None = None
    ) -> Receipt:
        """Run one call. `arguments` is the model's own text, or a dict."""
        return run_now(self._handle(self._job(name, arguments, call_id, idempotency_key), Blocking()))

    async def aexecute(
        self, name: str, arguments: Arguments = "", call_id: str | None = None, *, idempotency_key: str | None = None
    ) -> Receipt:
        """As `execute`. An async tool runs on this event loop, and a sync one in a thread."""
        return await self._handle(self._job(name, arguments, call_id, idempotency_key), OnLoop())

    def confirm(self, call_id: str) -> Receipt:
        """Run a pending call, now that the user has agreed."""
        return run_now(self._handle(self._held.release(call_id), Blocking(), agreed=True))

    async def aconfirm(self, call_id: str) -> Receipt:
        return await self._handle(self._held.release(call_id), OnLoop(), agreed=True)

    def cancel(self, call_id: str) -> Receipt:
        """Drop a pending call without running it."""
        job = self._held.release(call_id)
        declined = ToolOutcome(error=ToolError("CANCELED", "the user did not agree, so the tool did not run"))
        return run_now(self._announce(job, job.finished(declined), Blocking()))

    def _job(self, name: str, arguments: Arguments, call_id: str | None, idempotency_key: str | None) -> Invocation:
        call_id = f"call_{next(self._numbers)}" if call_id is None else call_id
        return Invocation(str(name), _as_text(arguments), call_id, idempotency_key)

    async def _handle(self, job: Invocation, waiter: Waiter, *, agreed: bool = False) -> Receipt:
        try:
            chosen = self._tool_named(job.name)
            keywords = chosen.keywords_from(job.arguments)
            if chosen.needs_consent and not agreed:
                self._held.hold(job)
        except Exception as error:  # a refusal, or a crash in one of the user's own validators
            return await self._announce(job, job.finished(raised(error)), waiter)
        if chosen.needs_consent and not agreed:
            return await self._announce(job, job.unfinished("pending"), waiter)
        try:
            outcome = await self._ledger.once(job, chosen, partial(self._run, job, chosen, keywords, waiter), waiter)
        except (asyncio.CancelledError, KeyboardInterrupt):
            self._record(job, job.finished(ToolOutcome(error=ToolError("CANCELED", "the caller was interrupted"))))
            raise
        return await self._announce(job, job.finished(outcome), waiter)

    def _tool_named(self, name: str) -> Tool[..., Any]:
        if name not in self.tools:
            raise ToolError("UNKNOWN_TOOL", unknown("tool", clip(name), self.tools))
        return self.tools[name]

    async def _run(
        self, job: Invocation, chosen: Tool[..., Any], keywords: dict[str, Any], waiter: Waiter
    ) -> ToolOutcome:
        self._record(job, job.unfinished("running"))
        retry_count = 0
        while True:
            outcome = await waiter.attempt(partial(chosen.function, **keywords), chosen.timeout or self.timeout)
            if not (outcome.error and outcome.error.transient and retry_count < chosen.retries):
                return outcome._replace(retry_count=retry_count)
            await waiter.sleep(FIRST_BACKOFF_SECONDS * 2**retry_count)
            try:
                keywords = chosen.keywords_from(job.arguments)  # afresh: the failed attempt may have changed them
            except Exception as error:
                return raised(error)._replace(retry_count=retry_count)
            retry_count += 1

    async def _announce(self, job: Invocation, receipt: Receipt, waiter: Waiter) -> Receipt:
        self._record(job, receipt)
        if self._callback:
            await waiter.result_of(in_thread(partial(self._callback.send, job, receipt)))
        return receipt

    def _record(self, job: Invocation, receipt: Receipt) -> None:
        if self._log:
            self._log.write(job, receipt)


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


def _as_text(arguments: Arguments) -> str:
    """Arguments that are already values go the same way as text, so both get the same verdict."""
    if isinstance(arguments, str):
        return arguments
    try:
        return json.dumps(dict(arguments) if isinstance(arguments, Mapping) else arguments)
    except (TypeError, ValueError, RecursionError):
        return "(values that JSON cannot hold)"
