"""What a suite never tests, per tool. `evidence` reads one test, and `totals` adds the tests up."""
