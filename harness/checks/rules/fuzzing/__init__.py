"""Rules about how a tool answers the fuzzer. `evidence` has the data that they read, and `rules` the decisions."""
