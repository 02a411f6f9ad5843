"""Collect `*.scenario.yaml` files. Each scenario becomes a test function, so fixtures and markers work as usual."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from harness.base.errors import UsageError
from harness.base.jsonvalues import JsonObject
from harness.checks.findings import Aborted
from harness.model.model import Model
from harness.runner.agents import FunctionAgent, caller_for_agents
from harness.runner.run import play, prepare
from harness.runner.scenario_files import imported, read_scenario_file, scenario_from


class ScenarioFile(pytest.Module):
    """A Module with nothing to import, since module-scoped fixtures need one."""

    obj = None

    def collect(self) -> Iterator[pytest.Item]:
        try:
            document = read_scenario_file(self.path)
        except UsageError as error:
            raise self.CollectError(str(error)) from None
        for scenario in document["scenarios"]:
            yield self._test_for(document, scenario)

    def _test_for(self, document: JsonObject, scenario: JsonObject) -> pytest.Item:
        def test(request: pytest.FixtureRequest, harness_model: Model) -> None:
            __tracebackhide__ = True
            _play(document, scenario, harness_model, request)

        item = ScenarioTest.from_parent(self, name=scenario["name"], callobj=test)
        item.add_marker(scenario.get("level", "scenario"))
        if "xfail" in scenario:
            item.add_marker(pytest.mark.xfail(reason=scenario["xfail"], strict=True))
        return item


class ScenarioTest(pytest.Function):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def repr_failure(self, excinfo: Any) -> Any:  # type: ignore[override]
        ours = excinfo.type.__module__.startswith("harness.")
        return excinfo.getrepr(style="value", chain=False) if ours else super().repr_failure(excinfo)


def _play(document: JsonObject, written: JsonObject, model: Model, request: pytest.FixtureRequest) -> None:
    """As a Python test would. The rules run afterwards, as for any test that has the fixture."""
    __tracebackhide__ = True

    def find(name: str) -> Any:
        return imported(name) if ":" in name else request.getfixturevalue(name)

    try:
        scenario = scenario_from(document, written, find)
        prepare(scenario, model)
    except UsageError as error:
        raise UsageError(f"{request.path}: {written['name']}: {error}") from None
    # The Runner only gives this thread a current loop, for a sync agent that calls `asyncio.get_event_loop()`.
    with asyncio.Runner(), caller_for_agents() as caller:
        ending = play(scenario, FunctionAgent(find(document["agent"]), caller), model)
    if isinstance(ending.error, Aborted) and ending.output:  # where the agent hung
        raise Aborted(replace(found, hint=f"{found.hint}\n{ending.output}") for found in ending.error.findings)
    if ending.error:
        raise ending.error
