"""Rules about the records of a call that the model never sees: audit logs, and callbacks to an outside system."""
