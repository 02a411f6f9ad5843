"""Find the parts of a log that the readers would skip, although a verdict depends on them."""
