"""Read what users bring: cases, suites and saved outputs."""
