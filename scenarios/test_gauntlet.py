"""Known failure modes of models, servers and tools. Each test runs once for every trial."""

import pytest

from harness import run_loop
from scenarios.order_desk.agent import ask
from scenarios.order_desk.tools import TOOLS, query_order, send_sms

pytestmark = pytest.mark.loop


def test_the_desk(gauntlet):
    gauntlet(ask, tool=send_sms)


def test_the_reference_loop(gauntlet):
    orders = [{"order_id": "SO20260827001"}, {"order_id": "SO20260827002"}]
    gauntlet(lambda prompt: run_loop(prompt, TOOLS), tool=query_order, arguments=orders)
