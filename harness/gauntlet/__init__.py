"""Play known failure modes against any agent.

`trials` says what the model does, a `bout` plays one trial once, and `verdicts` holds the traffic against the rules and
the trial's own `judges`. `command` and `function` are the two kinds of agent.
"""
