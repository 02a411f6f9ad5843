"""Put one case to the user's own agent function, with a Model of its own between the agent and its provider."""

import asyncio
import inspect
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from harness.base.errors import ProviderError, UsageError
from harness.base.jsonvalues import JsonObject
from harness.base.secrets import key_redactor
from harness.base.text import show
from harness.base.usercode import load_object
from harness.checks.trace import Trace
from harness.model.model import Model
from harness.scoring.inputs.outputs import calls_from
from harness.scoring.records import Sample
from harness.scoring.sampling.jobs import Job, StaleRecording
from harness.settings import Settings
from harness.wire import placeholders_for, write_chat_request


@dataclass(frozen=True)
class Agent:
    function: Callable[..., Any]
    parameters: JsonObject
    settings: Settings
    loop: asyncio.AbstractEventLoop

    def ask(self, job: Job, record: str) -> Sample:
        """Run the agent once, on its recording if `record` is "none", or else against its provider."""
        model, keywords = Model(self.settings, cassette=job.cassette, record=record), self.keywords(job)
        sample, returned, started = job.blank_sample(), None, perf_counter()
        try:
            with model.intercept():
                returned = self.function(job.case.prompt, **keywords)
                if inspect.iscoroutine(returned):
                    returned = asyncio.run_coroutine_threadsafe(returned, self.loop).result()
        except Exception as error:
            sample.crash = key_redactor()(f"the agent raised {type(error).__name__}: {error}")
        sample.latency = None if record == "none" else perf_counter() - started
        try:
            findings = model.finish()
        except ProviderError as error:
            return replace(job.blank_sample(), error=key_redactor()(str(error)))
        for found in findings:
            if found.severity == "error" and found.rule.startswith("cassette-"):
                raise StaleRecording(job, found)
            if found.severity == "error" and found.rule == "unsupported-api":
                raise UsageError(str(found))
        return _completed(sample, returned, model.trace)

    def keywords(self, job: Job) -> JsonObject:
        """What the agent's signature asks for. What it must be told and cannot be is an error, never ignored."""
        request = write_chat_request([*job.case.history], job.tools, "")
        given = {
            "history": request["messages"],
            "tools": request.get("tools"),
            "model": job.variant.model,
            "system": job.variant.system,
            "parameters": self.parameters,
        }
        accepted = inspect.signature(self.function).parameters
        if any(one.kind is one.VAR_KEYWORD for one in accepted.values()):
            return {name: value for name, value in given.items() if value}
        for name, value in given.items():
            if value and name not in accepted and (name != "tools" or job.variant.descriptions):
                raise UsageError(f"case {job.case.id} is to run with {name}, but the agent has no parameter `{name}`")
        needed = {name for name, one in accepted.items() if one.default is one.empty}
        return {name: value for name, value in given.items() if name in accepted and (value or name in needed)}


@contextmanager
def running_agent(
    function: Any, jobs: Sequence[Job], parameters: JsonObject, settings: Settings, offline: bool
) -> Iterator[Agent]:
    """An async agent keeps one event loop for all its cases, since its client's connections are bound to one."""
    with _placeholder_keys(offline and settings.placeholder_keys):
        function = load_object(function) if isinstance(function, str) else function
        if not callable(function):
            raise UsageError(f"the agent must be a function that takes a prompt, not {type(function).__name__}")
        agent = Agent(function, parameters, settings, asyncio.new_event_loop())
        thread = threading.Thread(target=agent.loop.run_forever, daemon=True)
        thread.start()
        try:
            for job in jobs:  # before anything is paid for
                _check_signature(function, agent.keywords(job))
            yield agent
        finally:
            agent.loop.call_soon_threadsafe(agent.loop.stop)
            thread.join()
            agent.loop.close()


def _check_signature(function: Callable[..., Any], keywords: JsonObject) -> None:
    try:
        inspect.signature(function).bind("", **keywords)
    except TypeError as error:
        raise UsageError(f"the agent cannot be called with a prompt: {error}") from None


@contextmanager
def _placeholder_keys(wanted: bool) -> Iterator[None]:
    os.environ.update(added := placeholders_for(os.environ) if wanted else {})
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def _completed(sample: Sample, returned: Any, trace: Trace) -> Sample:
    """The calls are those that the agent returned, or else all that its model made."""
    replies = [exchange.reply for exchange in trace.exchanges if exchange.reply]
    if replies and replies[-1].error:
        error = key_redactor()(f"HTTP {replies[-1].status}: {replies[-1].error}")
        return Sample(sample.case, sample.variant, sample.trial, error=error)
    if _is_calls(returned) and (returned or not replies):
        sample.calls = calls_from(returned)
    elif replies or sample.crash:
        sample.calls = list(trace.calls)
    else:
        raise UsageError(
            f"case {sample.case}: the agent asked no model and returned {show(returned, 60)}, not a list of calls "
            "(an agent that starts threads of its own needs a concurrency of 1)"
        )
    read = [reply.input_tokens for reply in replies if reply.input_tokens is not None]
    written = [reply.output_tokens for reply in replies if reply.output_tokens is not None]
    sample.input_tokens, sample.output_tokens = sum(read) if read else None, sum(written) if written else None
    sample.text = trace.answer
    return sample


def _is_calls(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(one, dict) and ("function" in one or {"name", "arguments"} <= one.keys() or [*one] == ["name"])
        for one in value
    )
