"""What a test can expect of a Trace. Each function yields a finding for what does not hold."""
