"""Find calls that get past a look-up such as "order not found", and keep them working."""
