"""The one neutral record of an agent's traffic, and the findings about it."""
