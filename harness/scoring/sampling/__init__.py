"""Get samples from a model, an agent, or their recordings."""
