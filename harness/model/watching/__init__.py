"""Observe the user's own tool functions, stub them, and make them fail."""
