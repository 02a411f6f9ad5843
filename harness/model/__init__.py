"""The harness as the model: scripted, replayed or recorded, with injected faults and watched tools."""
