"""A connection that a script or a replay must not make. The socket guard reports these."""

from dataclasses import replace

from harness.base.urls import Address
from harness.checks.findings import Cause, Finding
from harness.checks.rule import Rule

BLOCKED_CONNECTION = Rule(
    "blocked-connection",
    cause=Cause.TEST_SETUP,
    hint="the harness does not patch this client: give it model.url as its base URL, or run it with model.env",
)


def provider_reached(caller: str, address: Address) -> Finding:
    return BLOCKED_CONNECTION.finding(None, f"{caller} tried to reach the model's provider at {address}")


def recorded_host_reached(caller: str, address: Address) -> Finding:
    hint = "only httpx, requests, urllib and aiohttp are recorded: use one, or stub the tool with model.watch"
    return BLOCKED_CONNECTION.finding(None, f"{caller} tried to reach {address}, which is in record_hosts", hint=hint)


def network_reached(caller: str, address: Address) -> Finding:
    hint = f'stub the tool with model.watch, or record its HTTP with record_hosts = ["{address}"]'
    return BLOCKED_CONNECTION.finding(None, f'{caller} tried to reach {address}, and network is "block"', hint=hint)


def only_noted(found: Finding) -> Finding:
    """While recording the connection is made, and nothing of it is recorded."""
    return replace(found, severity="warning", message=f"{found.message}; the replay will block that")
