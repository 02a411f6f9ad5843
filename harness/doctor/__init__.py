"""Find out whether an endpoint that speaks Chat Completions really calls tools."""

from harness.doctor.checks import Check
from harness.doctor.examination import examine

__all__ = ["Check", "examine"]
