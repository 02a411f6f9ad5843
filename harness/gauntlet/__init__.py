"""Play known failure modes against any agent.

`trials` says what the model does, and a `trial_run` turns one trial into a Scenario for the runner. `command` and
`function` play them to the two kinds of agent. What judges a trial is in `checks/trials`.
"""
