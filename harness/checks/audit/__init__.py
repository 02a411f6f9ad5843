"""The records of a call that the model never sees: the audit log, and callbacks to an outside system."""
