"""The parts of the sleep patch: whose sleep is a back-off, and what must hold for it to be skipped."""
