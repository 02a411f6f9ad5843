"""Logs that hold each message of a conversation once: all of them in one row, or one to a line."""
