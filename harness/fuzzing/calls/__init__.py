"""Send calls to tools that have state, follow ids from results into later calls, and go back to the start."""
