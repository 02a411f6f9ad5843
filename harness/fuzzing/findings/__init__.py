"""From a fault that was seen to a finding that is repeated, shortened and printed with its regression test."""
