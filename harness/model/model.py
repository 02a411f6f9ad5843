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
    """Plays the model for an agent: from a script if it has one, else from its cassette.

    In a `with` block it acts as the fixture does. It serves this process, and at the end of the block it raises
    CheckFailed for an error finding, unless `finish` or `close` was called.

    Args:
        settings: keys of `[tool.harness]` to put on top of the project's, or another Model's `settings`.
        cassette: the file to replay or to record.
        record: "none", "missing", "stale" (what is missing or no longer fits) or "all".
        record_command: what the user is told to run when the cassette is out of date.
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
        """All that has happened so far. It stays up to date."""
        return self._playback.trace

    @property
    def settings(self) -> Settings:
        """The project's settings, with this test's changes."""
        return self.trace.settings

    def script(self, *steps: ScriptStep | When) -> None:
        """Add replies: `call(...)`, `say(...)`, a list for one batch, `when(...)`, or a function of the Trace."""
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
        """Observe the runs of these tools: functions, or the names of MCP tools. An option names some, or is True.

        `returns` maps a tool to a stubbed result, which then stands in for its body.
        `record` keeps the results of MCP tools in the cassette, so that a replay needs no server.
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
        """Make the model or a tool fail: every time, the `nth` time, or the `first` few times.

        With `when`, a condition as for `when(...)`, a fault of the model counts only the requests that meet it.
        `seconds` is how long `slow` or `hang` lasts.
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
        """The user agrees, from now on, to these tools. Call it just before the turn that says so."""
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
        """Hold what the agent adds to this JSON Lines log against the traffic. `fields` maps our names to its own."""
        has_run = self._playback.responder.requests > 0
        self._playback.audit.add_log(Path(path), fields, statuses, tools, from_start=has_run)

    def callbacks(
        self, *, fields: Fields = None, statuses: Statuses = None, tools: Collection[str] | None = None, wait: float = 1
    ) -> Receiver:
        """A loopback receiver, with `.url` and `.received`. What it gets is held against the traffic."""
        return self._playback.audit.add_receiver(fields, statuses, tools, wait)

    def expect_findings(self, *rules: str) -> None:
        """These rules must fire. They then do not fail the test."""
        check_rule_names(self.settings, rules)
        add_review(self, Review(expected=rules))

    def expect_state(self, actual: Any, expected: Any) -> None:
        """The real system's state, as JSON, is the expected one, which may hold matchers."""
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
        """In the opinion of a model, the conversation so far meets this criterion. Its request is recorded.

        `model` and `base_url` are by default those of the `format`'s variables, such as OPENAI_MODEL.
        """
        __tracebackhide__ = True
        from harness.model.judge import ask_judge
        from harness.model.own_requests import AssistingModel

        judge = AssistingModel(JUDGE, model, format, base_url, dict(parameters or {}))
        require(ask_judge(self._playback, judge, criterion, self.trace).findings())

    def aside(self) -> AbstractContextManager[None]:
        """Requests made inside this `with` block are not the agent's. They are recorded, and stay out of the Trace."""
        return setting_aside()

    def aside_when(self, condition: Condition) -> None:
        """From now on, requests that meet a condition, as for `when(...)`, are not the agent's."""
        if not ((isinstance(condition, str) and condition) or callable(condition)):
            raise UsageError(f"aside_when() takes text, or a function of the request; not {condition!r}")
        self._playback.responder.aside.conditions.append(condition)

    def expect_unchanged(self, read_state: Callable[[], Any]) -> AbstractContextManager[None]:
        """What `read_state()` gives is the same after the `with` block as before."""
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
        """Serve this process's requests to any provider. Other HTTP goes on as usual."""
        with self._playback.connections.intercept(), listening(self._playback.mcp):
            yield self

    def transport(self) -> Any:
        """For `httpx.Client(transport=...)`, sync or async."""
        return self._playback.connections.transport()

    @property
    def url(self) -> str:
        """A base URL on 127.0.0.1, ending in /v1."""
        return self._playback.connections.loopback().url

    @property
    def env(self) -> dict[str, str]:
        """This process's environment, with base URLs that lead here and placeholder keys, for a subprocess."""
        loopback = self._playback.connections.loopback()
        return loopback.environment(keeps_cloud_accounts=not self.trace.settings.placeholder_keys)

    def finish(self, failure: BaseException | None = None) -> list[Finding]:
        """Stop playing, save a recording, and return every finding. `failure` is what the test raised, if anything.

        Raises UsageError if the harness was misused, and ProviderError if a recording failed.
        """
        return self._playback.finish(failure)

    def close(self) -> None:
        """Stop playing and watching, and save nothing."""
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
