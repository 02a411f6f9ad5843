"""What can be reached from a public name, and is still not promised."""

# Exported so that users can name them in annotations and pass them on. Their members are not promised.
OPAQUE = {"Executions", "Matcher", "Rule", "Say", "Settings", "When"}
# Fields by which the harness links and pairs what it has seen. They are not promised either.
INTERNAL = {"Request.results_follow_calls", "Step.answered_in", "Step.echo", "Step.passed_over_in"}
INTERNAL |= {"Exchange.scripted", "Request.host", "Step.text_after"}
