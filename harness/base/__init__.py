"""Plumbing that knows nothing of agents: errors, files, JSON values, JSON Schema and text."""
