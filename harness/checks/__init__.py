"""All that judges: findings, the status reader, matchers, expectations and rules."""
