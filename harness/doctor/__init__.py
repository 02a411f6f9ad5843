"""Find out whether an endpoint that speaks Chat Completions really calls tools."""

from harness.doctor.probes import examine
from harness.doctor.problems import Check

__all__ = ["Check", "examine"]
