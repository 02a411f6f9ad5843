"""The Berkeley Function Calling Leaderboard's single-turn Python cases, judged by its own rules, quirks included.

The rules are those of `bfcl_eval/eval_checker` in ShishirPatil/gorilla at 6ea5797. None of them reaches native cases.
"""
