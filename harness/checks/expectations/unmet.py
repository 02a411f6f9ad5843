"""The rule under which every unmet expectation is reported."""

from harness.checks.findings import Cause
from harness.checks.rule import Rule

EXPECTATION = Rule("expectation", cause=Cause.MODEL_CHOICE, hint="")
