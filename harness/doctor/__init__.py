"""Find out whether an endpoint that speaks Chat Completions really calls tools."""

from harness.doctor.checks import Check
from harness.doctor.endpoint import Endpoint, read_endpoint
from harness.doctor.examination import examine

__all__ = ["Check", "Endpoint", "examine", "read_endpoint"]
