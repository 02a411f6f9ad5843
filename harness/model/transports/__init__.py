"""The ways in which an agent's HTTP reaches the harness. Each is a thin adapter over one function, a `Respond`."""
