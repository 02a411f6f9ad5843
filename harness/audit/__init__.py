"""The accounts of a call that the model never sees: the audit log, and callbacks to an outside system."""

from harness.audit.outside import Fields, OutsideAccounts, Statuses, check_audit_log
from harness.audit.receiver import Receiver
from harness.audit.records import Layout

__all__ = ["Fields", "Layout", "OutsideAccounts", "Receiver", "Statuses", "check_audit_log"]
