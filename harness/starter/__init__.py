"""What `harness init` writes: a first suite, the settings and a CI workflow."""
