"""Hiding secrets in a new recording, and finding those that a stored one holds."""
