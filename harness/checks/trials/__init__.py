"""Checks that only a trial of the gauntlet can make, since it takes knowing what the model did on purpose."""
