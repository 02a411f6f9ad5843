"""Turn logged conversations into scenario files and selection cases."""
