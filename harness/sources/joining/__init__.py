"""Join requests that were logged one by one into conversations."""
