"""The one way to run an agent: a Scenario and an agent go in, and a RunResult comes out."""
