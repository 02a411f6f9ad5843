"""The accounts of a call that the model never sees: the audit log, and callbacks to an outside system."""

from harness.audit.outside import OutsideAccounts, check_audit_log
from harness.audit.receiver import Receiver
from harness.audit.records import Layout

__all__ = ["Layout", "OutsideAccounts", "Receiver", "check_audit_log"]
