"""Play one YAML scenario, through the same calls that a Python test would make."""

import asyncio
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.usercode import load_object
from harness.checks.expectations.state import state_differences
from harness.checks.findings import CheckFailed, Finding, require
from harness.checks.matching import expected_call_from, expected_value_from
from harness.checks.trace import Trace
from harness.model.model import Model
from harness.model.script_files import step_from
from harness.model.watching.tools import named_tools

Fixture = Callable[[str], Any]


def play(document: JsonObject, scenario: JsonObject, model: Model, fixture: Fixture, source: str) -> None:
    """Every turn is played, and every unmet expectation is reported."""
    __tracebackhide__ = True
    player = _Player(model, fixture, source)
    player.prepare(document, scenario)
    agent = player.find(document["agent"])
    with asyncio.Runner() as runner, player.expecting(scenario.get("expect", {}), ""):
        for number, turn in enumerate(scenario["turns"], 1):
            if "script" in turn:
                model.script(*map(step_from, turn["script"]))
            model.consent(*turn.get("consent", ()))
            with player.expecting(turn.get("expect", {}), f"turn {number}"):
                if inspect.iscoroutine(answer := agent(turn["user"])):
                    runner.run(answer)
    require(player.unmet)


class _Player:
    def __init__(self, model: Model, fixture: Fixture, source: str) -> None:
        self.model, self.fixture, self.source = model, fixture, source
        self.unmet: list[Finding] = []

    def prepare(self, document: JsonObject, scenario: JsonObject) -> None:
        try:
            for part in (document, scenario):
                self.model.configure(**part.get("settings", {}))
                for entry in part.get("watch", ()):
                    self._watch(dict(entry))
            for fault in scenario.get("faults", ()):
                self.model.fault(**fault)
            self.model.expect_findings(*scenario.get("expect_findings", ()))
        except UsageError as error:
            raise UsageError(f"{self.source}: {error}") from None

    def find(self, reference: str) -> Any:
        """A fixture, MODULE:NAME, or MODULE:CLASS.METHOD on a new instance."""
        if ":" not in reference:
            return self.fixture(reference)
        owner, _, method = reference.rpartition(".")
        if ":" in owner and inspect.isclass(kind := load_object(owner)):
            load_object(reference)
            return getattr(kind(), method)
        return load_object(reference)

    @contextmanager
    def expecting(self, expect: JsonObject, label: str) -> Iterator[None]:
        first_request = len(self.model.trace.exchanges) + 1
        read_state = self.find(expect["unchanged"]) if "unchanged" in expect else dict
        before: Json = deepcopy(read_state())
        yield
        unmet = list(state_differences(before, read_state(), "the state has changed"))
        for check in self._checks(expect, self.model.trace.since(first_request)):
            try:
                check()
            except CheckFailed as failure:
                unmet += failure.findings
        self.unmet += [replace(found, place=", ".join(filter(None, [label, found.place]))) for found in unmet]

    def _watch(self, entry: JsonObject) -> None:
        tool = self.find(entry.pop("tool"))
        returns = dict.fromkeys(named_tools([tool]), entry.pop("returns")) if "returns" in entry else None
        self.model.watch(tool, returns=returns, **entry)

    def _checks(self, expect: JsonObject, trace: Trace) -> Iterator[Callable[[], object]]:
        if "calls" in expect:
            calls = [expected_call_from(call, self.source) for call in expect["calls"]]
            options = {key: expect[key] for key in ("ordered", "at_least") if key in expect}
            yield partial(trace.expect, *calls, **options) if calls else trace.expect_no_call
        if "answer" in expect:
            parts = expected_value_from(expect["answer"], self.source)
            yield partial(trace.expect_answer, *(parts if isinstance(parts, list) else [parts]))
        if "never" in expect:
            yield partial(trace.expect_never, *expect["never"])
        if "grounded" in expect:
            yield trace.expect_grounded
        for options in expect.get("from_receipt", ()):
            yield partial(trace.expect_from_receipt, **options)
        for key in sorted(expect.keys() & {"at_most", "at_once", "error_told", "no_retry_after_permanent_error"}):
            yield partial(getattr(trace, f"expect_{key}"), expect[key])
        for key in sorted(expect.keys() & {"retries", "stops_after"}):
            yield partial(getattr(trace, f"expect_{key}"), **expect[key])
        if state := expect.get("state"):
            wanted = expected_value_from(state["equals"], self.source)
            yield partial(self.model.expect_state, self.find(state["read"])(), wanted)
