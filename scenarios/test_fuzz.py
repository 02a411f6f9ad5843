"""Level 1: every tool refuses every bad call, and survives every valid one."""

import pytest
from hypothesis import given, settings

import harness
from scenarios.order_desk.tools import calculate, executor

pytestmark = pytest.mark.executor


@pytest.mark.parametrize("name", executor.tools)
def test_arguments_are_validated(name):
    # The texts and tickets go only into this test's own database, so the side effects may run.
    harness.fuzz(executor, only=name, contract="standard", allow_side_effects=True)


@settings(derandomize=True, database=None, deadline=None)
@given(harness.strategies.valid(calculate))
def test_any_text_is_worked_out_or_called_a_bad_expression(arguments):
    receipt = executor.execute("calculate", arguments)

    assert receipt.status == "success" or receipt.error.code == "BAD_EXPRESSION"
