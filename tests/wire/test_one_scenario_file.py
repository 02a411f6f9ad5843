"""One YAML scenario passes unchanged on every format."""

import pytest

from tests.support.other_agents import AGENTS

pytest.importorskip("google.genai")

SCENARIO = """
agent: agent
watch: [{tool: "tests.support.other_agents:get_order"}]
scenarios:
  - name: a batch, a failure and its repeat
    faults: [{kind: "503", tool: get_order, nth: 2}]
    turns:
      - user: Where are A1 and A2?
        script:
          - - say: Let me look.
            - {name: get_order, arguments: {order_id: A1}}
            - {name: get_order, arguments: {order_id: A2}}
          - {name: get_order, arguments: {order_id: A2}}
          - say: Both have shipped.
        expect:
          calls: [{name: get_order, arguments: {order_id: A1}}]
          at_least: true
          error_told: get_order
          answer: shipped
"""
CONFTEST = """
import pytest
from tests.support import other_agents

@pytest.fixture
def agent(request, model):
    format = request.path.parent.name
    yield getattr(other_agents, format.replace("-", "_") + "_agent")
    assert {exchange.request.format for exchange in model.trace.exchanges} == {format}
"""


def test_it_passes_on_every_format(project):
    formats = ["chat", "responses", "anthropic", *AGENTS]
    project.makeconftest(CONFTEST)
    for format in formats:
        (project.mkdir(format) / "orders.scenario.yaml").write_text(SCENARIO)
    result = project.runpytest()
    result.assert_outcomes(passed=len(formats))
    assert result.ret == 0
