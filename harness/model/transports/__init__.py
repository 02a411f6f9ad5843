"""The ways in which an agent's HTTP reaches the harness. Each hands requests to one function, a `Respond`."""
