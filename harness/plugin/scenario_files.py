"""Collect `*.scenario.yaml` files. Each scenario becomes a test function, so fixtures and markers work as usual."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness.base.documents import check_document, published_schema
from harness.base.errors import UsageError
from harness.base.files import read_text
from harness.base.jsonvalues import JsonObject
from harness.base.yamlfiles import line_of, parse_yaml
from harness.model.model import Model
from harness.plugin.scenario_play import play


class ScenarioFile(pytest.Module):
    """A Module with nothing to import, since module-scoped fixtures need one."""

    obj = None

    def collect(self) -> Iterator[pytest.Item]:
        try:
            document = _read(self.path)
        except UsageError as error:
            raise self.CollectError(str(error)) from None
        for scenario in document["scenarios"]:
            yield self._test_for(document, scenario)

    def _test_for(self, document: JsonObject, scenario: JsonObject) -> pytest.Item:
        def test(request: pytest.FixtureRequest, harness_model: Model) -> None:
            __tracebackhide__ = True
            play(document, scenario, harness_model, request.getfixturevalue, f"{self.path}: {scenario['name']}")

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


def _read(path: Path) -> JsonObject:
    text = read_text(path)
    document: JsonObject = parse_yaml(text, str(path))
    if document is None:
        raise UsageError(f"{path}: the file is empty")
    check_document(document, published_schema("scenario"), str(path), yaml_text=text)
    names: set[str] = set()
    for index, scenario in enumerate(document["scenarios"]):
        if scenario["name"] in names:
            line = line_of(text, ("scenarios", index, "name"))
            raise UsageError(f"{path}:{line}: two scenarios are named {scenario['name']!r}, and would share a cassette")
        names.add(scenario["name"])
    return document
