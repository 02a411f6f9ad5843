"""The `harness` command. Each subcommand is a module with `configure(parser)` and `run(arguments) -> Outcome`."""
