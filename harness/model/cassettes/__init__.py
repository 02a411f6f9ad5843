"""Recordings: how they are stored, what is hidden in them, and how a request finds its reply."""

RECORD_MODES = ("none", "missing", "all")
