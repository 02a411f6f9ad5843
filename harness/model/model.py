"""The Model: what the `model` fixture gives a test."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from harness.base.errors import JUDGE, UsageError
from harness.checks.expectations.state import require_state, state_differences
from harness.checks.expectations.unmet import never_checked
from harness.checks.findings import Finding, require
from harness.checks.observing import note_tools
from harness.checks.registry import check_rule_names, check_settings
from harness.checks.review import Review
from harness.checks.trace import Trace
from harness.model.aside import setting_aside
from harness.model.audit import Fields, Statuses
from harness.model.callbacks import Receiver
from harness.model.cassettes.recorder import Recorder
from harness.model.failing import raise_verdict
from harness.model.faults import Fault
from harness.model.mcp_client.names import refuse_at_once
from harness.model.mcp_client.patches import listening
from harness.model.playback import Playback
from harness.model.script import Condition, Script, ScriptStep, When
from harness.model.transports.owners import current_owner, is_owned
from harness.model.watching.tools import ToolChoice, named_tools, names_of, policies_of
from harness.settings import Settings, load_settings


class Model:
    """Stands in for the model. It answers an agent from a script if it has one, and otherwise from its cassette.

    The `model` fixture gives each test one. Outside pytest, use it in a `with` block: it then answers this process's
    requests, and raises CheckFailed at the end if a rule found an error, unless `finish` or `close` was called.

    Args:
        settings: keys of `[tool.harness]` that override the project's, or another Model's `settings`.
        cassette: the file to replay or to record.
        record: "none", "missing", "stale" (missing or out of date) or "all".
        record_command: the command that an error suggests when the cassette is out of date.
    """

    def __init__(
        self,
        settings: Mapping[str, Any] | Settings | None = None,
        *,
        cassette: str | os.PathLike[str] | None = None,
        record: str = "none",
        record_command: list[str] | None = None,
    ) -> None:
        if not isinstance(settings, Settings):
            settings = load_settings().updated(dict(settings or {}), "Model(settings)")
        check_settings(settings)
        recorder = Recorder(Path(cassette).absolute() if cassette else None, record, record_command)
        self._playback = Playback(settings, recorder)
        self._block = ExitStack()

    def __enter__(self) -> Self:
        if self._playback.is_over:
            raise UsageError("this Model has finished; make a new one for each `with` block")
        self._block.callback(self.close)
        self._block.enter_context(self.intercept())
        return self

    def __exit__(
        self, kind: type[BaseException] | None, failure: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        __tracebackhide__ = True
        with self._block:
            was_interrupted = failure is not None and not isinstance(failure, Exception)
            if self._playback.is_over or was_interrupted:
                return False
            raise_verdict(self.finish(failure), failure)
        return True  # if the block raised CheckFailed, none of its findings counts as an error

    @property
    def trace(self) -> Trace:
        """Everything that has happened so far. The Trace stays up to date as the agent goes on."""
        return self._playback.trace

    @property
    def settings(self) -> Settings:
        """The project's settings, with this test's changes."""
        return self.trace.settings

    def script(self, *steps: ScriptStep | When) -> None:
        """Add replies to the script, one for each request that the agent will send.

        A reply is `call(...)`, `say(...)`, a list of those to send in one message, or a function that takes the Trace
        and returns one of these. `when(...)` gives replies to only some requests.
        """
        responder = self._playback.responder
        responder.script = responder.script or Script()
        responder.script.extend(steps)

    def configure(self, **settings: Any) -> None:
        """Change any key of `[tool.harness]` for this test."""
        changed = self.settings.updated(settings, "model.configure")
        check_settings(changed)
        self.trace.settings = changed

    def watch(
        self,
        *tools: Any,
        side_effects: ToolChoice = False,
        idempotent: ToolChoice = False,
        needs_consent: ToolChoice = False,
        returns: Mapping[Any, Any] | None = None,
        record: ToolChoice = False,
    ) -> None:
        """Observe these tools as they run, so that the rules can compare each real run with its call and its result.

        Each option takes the tools that it applies to, or True for all of them.

        Args:
            tools: functions, names of MCP tools, a dict of them by name, or an Executor.
            side_effects: the tools that change something, and so must not run twice for one call.
            idempotent: the tools that may safely run twice.
            needs_consent: the tools that must not run before `consent` is called.
            returns: a stubbed result for each tool whose body must not run.
            record: the MCP tools whose results are kept in the cassette, so that a replay needs no server.
        """
        named, watcher = named_tools(tools), self._playback.watcher
        if not named:
            raise UsageError("watch() takes tool functions, MCP tools' names, a table of them by name, or an Executor")
        functions = (watcher.watched - watcher.on_servers.keys()).union(
            name for name, tool in named.items() if not isinstance(tool, str)
        )
        if unrecordable := sorted(functions.intersection(names_of(record, named))):
            raise UsageError(f"record= is for MCP tools, and {unrecordable[0]} is a function; see record_hosts")
        for name in sorted(named.keys() - functions):
            refuse_at_once(name, functions)
        marked = {"side_effects": side_effects, "idempotent": idempotent, "needs_consent": needs_consent}
        self.configure(tools=policies_of(named, marked | {"record": record}))
        watcher.watch(named, stubs=returns or {})
        note_tools(named)
        if watcher.on_servers:
            self._playback.mcp.listen()

    def fault(
        self,
        kind: str | int,
        *,
        tool: Any = None,
        nth: int | None = None,
        first: int | None = None,
        error: BaseException | None = None,
        when: Condition | None = None,
        seconds: float | None = None,
    ) -> None:
        """Make the model or a tool fail. By default it fails every time, and the test fails if it never does.

        Args:
            kind: the fault's name, such as "timeout", or an HTTP status, such as 429.
            tool: the tool that fails, which is then watched. Without it, the model fails.
            nth: fail only this time, counted from 1.
            first: fail only this many times, starting with the first.
            error: the exception that the tool raises.
            when: text or a function, as `when` takes. The model then fails only on requests that meet this condition.
            seconds: how long "slow" or "hang" lasts.
        """
        if tool is None:
            self._playback.responder.faults.append(Fault(str(kind), None, nth, first, error, when, seconds))
            return
        named = named_tools([tool])
        if len(named) != 1:
            raise UsageError("a fault is of one tool; give tool= its name or its function")
        self.watch(named)
        (name,) = named
        self._playback.watcher.faults.append(Fault(str(kind), name, nth, first, error, when, seconds))

    def consent(self, *tools: Any) -> None:
        """Note that the user agrees to these tools from now on. Call it just before the turn in which they agree."""
        names = [tool for tool in tools if isinstance(tool, str)]
        names += named_tools(filter(callable, tools))
        for name in names:
            self._playback.consent(name)

    def audit_log(
        self,
        path: str | os.PathLike[str],
        *,
        fields: Fields = None,
        statuses: Statuses = None,
        tools: Collection[str] | None = None,
    ) -> None:
        """Check the records that the agent adds to this JSON Lines audit log against its tool calls.

        Args:
            path: the log file.
            fields: maps the harness's field names to those of the log.
            statuses: what the log's own status values mean, such as `{"done": "success"}`.
            tools: the tools that must be logged, if not all of them.
        """
        has_run = self._playback.responder.requests > 0
        self._playback.audit.add_log(Path(path), fields, statuses, tools, from_start=has_run)

    def callbacks(
        self, *, fields: Fields = None, statuses: Statuses = None, tools: Collection[str] | None = None, wait: float = 1
    ) -> Receiver:
        """Start a server on 127.0.0.1 that receives the agent's callbacks, and check them against its tool calls.

        `fields`, `statuses` and `tools` are as for `audit_log`. `wait` is how many seconds a late callback may take.
        """
        return self._playback.audit.add_receiver(fields, statuses, tools, wait)

    def expect_findings(self, *rules: str) -> None:
        """Expect each of these rules to report a finding. The test fails if one does not, and their findings pass."""
        check_rule_names(self.settings, rules)
        add_review(self, Review(expected=rules))

    def expect_state(self, actual: Any, expected: Any) -> None:
        """Assert that your system's `actual` state, as JSON, equals `expected`, which may hold matchers."""
        __tracebackhide__ = True
        require_state(expected, actual)

    def expect_judged(
        self,
        criterion: str,
        *,
        model: str | None = None,
        format: str = "chat",
        base_url: str | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        """Ask a real model whether the conversation so far meets this criterion, and fail if it says no.

        The request is recorded and replayed like any other. `model` and `base_url` default to the environment
        variables of the `format`, such as OPENAI_MODEL.
        """
        __tracebackhide__ = True
        from harness.model.judge import ask_judge
        from harness.model.own_requests import AssistingModel

        judge = AssistingModel(JUDGE, model, format, base_url, dict(parameters or {}))
        require(ask_judge(self._playback, judge, criterion, self.trace).findings())

    def aside(self) -> AbstractContextManager[None]:
        """Keep the test's own requests, made in this `with` block, out of the Trace. They are still recorded."""
        return setting_aside()

    def aside_when(self, condition: Condition) -> None:
        """From now on, keep requests out of the Trace if they meet this condition, of the kind that `when` takes."""
        if not ((isinstance(condition, str) and condition) or callable(condition)):
            raise UsageError(f"aside_when() takes text, or a function of the request; not {condition!r}")
        self._playback.responder.aside.conditions.append(condition)

    def expect_unchanged(self, read_state: Callable[[], Any]) -> AbstractContextManager[None]:
        """Assert that `read_state()` returns the same after the `with` block as before it."""
        unless_entered = [never_checked()]
        add_review(self, Review(unless_entered))

        @contextmanager
        def block() -> Iterator[None]:
            __tracebackhide__ = True
            unless_entered.clear()
            before = deepcopy(read_state())
            yield
            require(state_differences(before, read_state(), "the state has changed"))

        return block()

    @contextmanager
    def intercept(self) -> Iterator["Model"]:
        """Answer this process's requests to any model API inside a `with` block. Other HTTP is sent as usual."""
        with self._playback.connections.intercept(), listening(self._playback.mcp):
            yield self

    def transport(self) -> Any:
        """Return a transport for `httpx.Client(transport=...)`, sync or async, whose requests this Model answers."""
        return self._playback.connections.transport()

    @property
    def url(self) -> str:
        """A base URL on 127.0.0.1, ending in /v1, at which this Model answers."""
        return self._playback.connections.loopback().url

    @property
    def env(self) -> dict[str, str]:
        """The environment for a subprocess: this process's own, with placeholder keys and base URLs that lead here."""
        loopback = self._playback.connections.loopback()
        return loopback.environment(keeps_cloud_accounts=not self.trace.settings.placeholder_keys)

    def finish(self, failure: BaseException | None = None) -> list[Finding]:
        """Stop answering, save a recording, and return every finding. `failure` is what the test raised, if anything.

        Raises UsageError if the harness was misused, and ProviderError if a recording failed.
        """
        return self._playback.finish(failure)

    def close(self) -> None:
        """Stop answering and watching, without running the rules or saving a recording."""
        self._playback.close()


def met_every_fault(model: Model) -> bool:
    """For the runner. Unlike `fault-unused`, it also tells of a run that ended badly."""
    playback = model._playback
    return all(fault.fired for fault in playback.responder.faults + playback.watcher.faults)


def watch_only_own_work(model: Model) -> None:
    """For samples that run side by side, and watch the same functions."""
    playback = model._playback
    playback.watcher.is_own_work = lambda: is_owned() and current_owner() is playback.connections.policy


def add_review(model: Model, review: Review) -> None:
    """For the runner, which knows more of a run than its Trace shows. `Model.finish` takes it into account."""
    model._playback.reviews.append(review)


def playback_of(model: Model) -> Playback:
    """For pytest, which judges a test before its fixtures are torn down, and goes on serving those."""
    return model._playback
