"""Data only: messages, calls, results and executions, and their linking into conversations."""
