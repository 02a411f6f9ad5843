"""The Model: what the `model` fixture gives a test."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from harness.base.errors import UsageError
from harness.checks.catalog import finding
from harness.checks.expectations.state import state_differences
from harness.checks.findings import CheckFailed, Finding, require
from harness.checks.registry import check_rule_names
from harness.checks.trace import Trace
from harness.checks.verdict import graded, judge
from harness.model.audit import AuditCollector, Fields, Statuses
from harness.model.callbacks import Receiver
from harness.model.cassettes.recorder import Recorder
from harness.model.faults import Fault, unfired
from harness.model.responder import Stage
from harness.model.script import Condition, Script, Step, When
from harness.model.transports.handler import Forward
from harness.model.transports.httpx_transport import Transport
from harness.model.transports.intercept import intercepting
from harness.model.transports.loopback import Loopback
from harness.model.watching.tools import Tools, named_tools, names_of, policies_of
from harness.model.watching.watcher import Watcher
from harness.settings import Settings, load_settings
from harness.trace.executions import Executions
from harness.wire import HttpRequest, HttpResponse, to_upstream


class Model:
    """Plays the model for an agent: from a script if it has one, else from its cassette.

    `record` is "none", "missing" or "all". `record_command` is shown to the user when the cassette is out of date.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        cassette: str | os.PathLike[str] | None = None,
        record: str = "none",
        record_command: list[str] | None = None,
    ) -> None:
        deck = Recorder(Path(cassette).absolute() if cassette else None, record, record_command)
        self._stage = Stage(settings or load_settings(), deck, lambda: self.trace)
        self._watcher = Watcher(self._stage.naps)
        self._outside = AuditCollector()
        self._consents: dict[str, float] = {}
        self._expected: set[str] = set()
        self._loopback: Loopback | None = None
        self._cleanup = ExitStack()
        self._cleanup.callback(self._stage.naps.close)
        self._cleanup.callback(self._watcher.close)

    @property
    def trace(self) -> Trace:
        """All that has happened so far."""
        runs, watched = list(self._watcher.runs), frozenset(self._watcher.watched)
        reality = Executions(runs, watched, dict(self._consents))
        return Trace(list(self._stage.exchanges), reality, settings=self._stage.settings)

    @property
    def settings(self) -> Settings:
        """The project's settings, with this test's changes."""
        return self._stage.settings

    def script(self, *steps: Step | When) -> None:
        """Add replies: `call(...)`, `say(...)`, a list for one batch, `when(...)`, or a function of the Trace."""
        self._stage.script = self._stage.script or Script()
        self._stage.script.extend(steps)

    def configure(self, **settings: Any) -> None:
        """Change any key of `[tool.harness]` for this test."""
        self._stage.settings = self._stage.settings.updated(settings, "model.configure")
        check_rule_names(self.settings)

    def watch(
        self,
        *tools: Any,
        side_effects: Tools = False,
        idempotent: Tools = False,
        needs_consent: Tools = False,
        returns: Mapping[Any, Any] | None = None,
    ) -> None:
        """Observe the runs of these tool functions. Each option names some of them, or is True for all.

        `returns` maps a tool to a canned result, which then stands in for its body.
        """
        named = named_tools(tools)
        if not named:
            raise UsageError("watch() takes tool functions, a table of them by name, or an Executor")
        marked = {"side_effects": side_effects, "idempotent": idempotent, "needs_consent": needs_consent}
        self.configure(tools=policies_of(named, marked))
        for name, tool in named.items():
            self._watcher.watch(name, tool)
        self._watcher.canned |= {names_of(tool, named)[0]: result for tool, result in (returns or {}).items()}

    def fault(
        self,
        kind: str | int,
        *,
        tool: Any = None,
        nth: int | None = None,
        first: int | None = None,
        error: BaseException | None = None,
        when: Condition | None = None,
    ) -> None:
        """Make the model or a tool fail: every time, the `nth` time, or the `first` few times.

        With `when`, a condition as for `when(...)`, a fault of the model counts only the requests that meet it.
        """
        if tool is not None and not isinstance(tool, str):
            if len(named := named_tools([tool])) != 1:
                raise UsageError("a fault is of one tool; give tool= its name or its function")
            self.watch(named)
            (tool,) = named
        elif tool is not None and tool not in self._watcher.watched:
            raise UsageError(f"{tool} is not watched: pass its function as tool=, or call model.watch(...) first")
        (self._watcher if tool else self._stage).faults.append(Fault(str(kind), tool, nth, first, error, when))

    def consent(self, *tools: Any) -> None:
        """The user agrees, from now on, to these tools. Call it just before the turn that says so."""
        for name in [tool for tool in tools if isinstance(tool, str)] + [*named_tools(filter(callable, tools))]:
            self._consents.setdefault(name, perf_counter())

    def audit_log(
        self,
        path: str | os.PathLike[str],
        *,
        fields: Fields = None,
        statuses: Statuses = None,
        tools: Collection[str] | None = None,
    ) -> None:
        """Hold what the agent adds to this JSON Lines log against the traffic. `fields` maps our names to its own."""
        self._outside.add_log(Path(path), fields, statuses, tools, from_start=bool(self._stage.requests))

    def callbacks(
        self, *, fields: Fields = None, statuses: Statuses = None, tools: Collection[str] | None = None, wait: float = 1
    ) -> Receiver:
        """A loopback receiver, with `.url` and `.received`. What it gets is held against the traffic."""
        return self._outside.add_receiver(fields, statuses, tools, wait)

    def expect_findings(self, *rules: str) -> None:
        """These rules must fire. They then do not fail the test."""
        check_rule_names(self.settings, rules)
        self._expected |= {*rules}

    def expect_state(self, actual: Any, expected: Any) -> None:
        """The real system's state, as JSON, is the expected one, which may hold matchers."""
        __tracebackhide__ = True
        require(state_differences(expected, actual, "the state is not as expected"))

    @contextmanager
    def expect_unchanged(self, read_state: Callable[[], Any]) -> Iterator[None]:
        """What `read_state()` gives is the same after the block as before."""
        __tracebackhide__ = True
        before = deepcopy(read_state())
        yield
        require(state_differences(before, read_state(), "the state has changed"))

    @contextmanager
    def intercept(self) -> Iterator["Model"]:
        """Serve this process's requests to any provider. Other HTTP goes on as usual."""
        with intercepting(self._play_in_process):
            yield self

    def transport(self) -> Any:
        """For `httpx.Client(transport=...)`, sync or async."""
        return Transport(self._stage.play)

    @property
    def url(self) -> str:
        """A base URL on 127.0.0.1, ending in /v1."""
        return self._serving().url

    @property
    def env(self) -> dict[str, str]:
        """This process's environment, with base URLs that lead here and placeholder keys, for a subprocess."""
        return self._serving().environment()

    def _serving(self) -> Loopback:
        if self._loopback is None:
            settings = self._stage.settings
            redirect = None
            if self._stage.deck.recording:
                redirect = partial(to_upstream, upstream=settings.upstream, environment=settings.environment())
            self._loopback = Loopback(self._stage.play, redirect)
            self._cleanup.callback(self._loopback.close)
        return self._loopback

    def finish(self, failure: BaseException | None = None) -> list[Finding]:
        """Stop playing, save a recording, and return every finding. `failure` is what the test raised, if anything.

        Raises UsageError if the harness was misused, and ProviderError if a recording failed.
        """
        if self._loopback:
            self._loopback.drain()
        self._cleanup.close()
        stage, trace = self._stage, self.trace
        with closing(self._outside):
            outside = graded(self._outside.check(trace, stage.settings), stage.settings)
        if problem := stage.misuse or next(iter(stage.outages.values()), None):
            raise problem
        crashed = failure is not None and not isinstance(failure, AssertionError)
        if not (crashed and stage.deck.path and stage.deck.path.exists()):  # half a run must not replace a whole one
            stage.deck.save(stage.settings)
        unmet = failure.findings if isinstance(failure, CheckFailed) else []
        own = [*unmet, *stage.findings.values(), *(() if crashed else self._leftovers())]
        return self._less_expected(judge(trace) + outside + graded(own, stage.settings))

    def close(self) -> None:
        """Stop playing and watching, and save nothing."""
        self._cleanup.close()
        self._outside.close()

    def _play_in_process(self, request: HttpRequest) -> HttpResponse | Forward | None:
        return None if self._loopback and request.url.startswith(self._loopback.root) else self._stage.play(request)

    def _leftovers(self) -> list[Finding]:
        stage = self._stage
        if not stage.requests:
            return [finding("no-request", "", "the agent never called the model")]
        if stage.findings.keys() - {*stage.settings.rules}:  # the agent was refused, which is why it stopped
            return []
        looping = any(fault.kind == "endless-calls" for fault in stage.faults)
        unused = stage.script.leftovers() if stage.script and not looping else []
        return [*unused, *stage.deck.leftovers(), *unfired(stage.faults + self._watcher.faults)]

    def _less_expected(self, findings: list[Finding]) -> list[Finding]:
        absent = sorted(self._expected - {found.rule for found in findings})
        return [
            *(_as_expected(found) if found.rule in self._expected else found for found in findings),
            *(finding("expectation", "", f"{rule} was expected, but did not fire") for rule in absent),
        ]


def _as_expected(found: Finding) -> Finding:
    return replace(found, severity="warning", details={**found.details, "was_expected": True})
