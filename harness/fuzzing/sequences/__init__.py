"""Play sequences of valid calls, planned and random, to find bugs that depend on order."""
