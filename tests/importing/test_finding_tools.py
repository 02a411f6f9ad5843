"""No real tool runs unless the user is told, wherever the agent keeps its tools."""

import json
import sys
from pathlib import Path

import pytest

from tests.importing.logs import LOOP, look_up, write_log

FLAGS = ("--agent", "shop:chat", "--out", "out")
IN_AN_OBJECT = """
class Base:
    def get_order(self, order): raise SystemExit("the real tool ran")
class Shop(Base): ...
shop = Shop()
del TOOLS, get_order
def run(name, arguments): return getattr(shop, name)(**arguments)
"""
IN_A_CLASS = """
class Shop:
    def get_order(self, order): raise SystemExit("the real tool ran")
del TOOLS, get_order
def run(name, arguments): return getattr(Shop(), name)(**arguments)
"""
IN_A_MODULE = """
import orders
del TOOLS, get_order
def run(name, arguments): return getattr(orders, name)(**arguments)
"""


@pytest.mark.parametrize(
    ("source", "flags", "found"),
    [
        (IN_AN_OBJECT, [], "shop:shop.get_order"),
        (IN_A_CLASS, [], "shop:Shop.get_order"),
        (IN_A_MODULE, [], "shop:orders.get_order"),
        ("\nSOME = [refund]", ["--tools", "shop:SOME"], "shop:get_order"),
        ("\nNAMES = list(TOOLS)", ["--tools", "shop:NAMES"], "shop:TOOLS"),
    ],
)
def test_a_tool_that_is_found_by_name_is_stubbed_and_named(shop, cli, monkeypatch, source, flags, found):
    project = shop(LOOP + source)
    project.makepyfile(orders="def get_order(order): raise SystemExit('the real tool ran')")
    with monkeypatch.context() as patch:
        patch.delitem(sys.modules, "mcp", raising=False)
        result = cli("import", write_log(look_up("shipped")), *FLAGS, *flags)
    assert f"Found by name and stubbed: {found}\n" in result.stdout
    project.runpytest("out").assert_outcomes(passed=1)


def test_a_name_that_is_taken_for_an_mcp_tool_is_named(shop, cli):
    shop(LOOP + "\nNAMES = ['get_order', 'remote']")
    result = cli("import", write_log(look_up("shipped")), *FLAGS, "--tools", "shop:NAMES")
    assert "Stubbed as MCP tools: get_order" in result.stdout


def test_a_kept_file_that_runs_real_tools_is_named_again(shop, cli):
    shop(LOOP + "\ndef fetch(order): ...\ndel TOOLS, get_order")
    log = write_log(look_up("shipped"))
    cli("import", log, *FLAGS)
    shop(LOOP)
    assert "real tools still run in out" in cli("import", log, *FLAGS, "--tools", "shop:TOOLS").stderr


def test_without_a_script_every_tool_on_offer_may_run(shop, cli):
    shop(LOOP)
    offered = [{"type": "function", "function": {"name": name}} for name in ("get_order", "send_mail")]
    result = cli("import", write_log(look_up("shipped"), tools=offered), *FLAGS, "--no-script", "--json")
    assert json.loads(result.stdout)["not_stubbed"] == ["send_mail"]


def test_the_same_words_with_other_results_get_a_file_of_their_own(shop, cli):
    shop(LOOP)
    for result in ("shipped", "Error: the shop is down", "shipped"):
        cli("import", write_log(look_up(result)), *FLAGS)
    assert len(list(Path("out").iterdir())) == 2


def test_an_agent_that_needs_more_than_the_message_is_named(shop, cli):
    shop(LOOP + "\ndef chat(prompt, history, retries=2, **more): ...")
    assert "shop:chat needs history, but" in cli("import", write_log(look_up("shipped")), *FLAGS).stderr
