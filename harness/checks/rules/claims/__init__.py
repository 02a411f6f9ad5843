"""Claims of success.

`clauses` splits an answer, `phrases` finds its claims by their `wordings` and `hedges`, and `admissions` finds where it
tells of a failure. `actions` reads what a call does, in the `verbs` that both sides share. `relevance` says which calls
a claim can be about, `evidence` holds it against them, and `unbacked` is the rule.
"""
