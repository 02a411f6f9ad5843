"""Which connections a script or a replay must not make."""

from harness.base.urls import Address, address_of, is_among
from harness.checks.findings import Finding
from harness.checks.rules import network as rules
from harness.model.transports.owners import ConnectionAttempt
from harness.settings import Settings
from harness.wire import configured_addresses, is_provider_host


def finding_for(attempt: ConnectionAttempt, settings: Settings) -> Finding | None:
    wanted, caller = attempt.address, attempt.caller
    if attempt.is_unseen and (attempt.asks_a_model or _serves_a_model(wanted, settings)):
        return rules.provider_reached(caller, wanted)
    if attempt.is_unseen and is_among(wanted, settings.record_hosts):
        return rules.recorded_host_reached(caller, wanted)
    if settings.network == "block":
        return rules.network_reached(caller, wanted)
    return None


def _serves_a_model(wanted: Address, settings: Settings) -> bool:
    if is_provider_host(wanted) or wanted == address_of(settings.upstream or ""):
        return True
    return wanted in configured_addresses(settings.environment())
