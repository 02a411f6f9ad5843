"""Recordings: how they are stored, what is hidden in them, and how a request finds its reply."""

from itertools import pairwise

RECORD_MODES = ("none", "missing", "stale", "all")
RECORD_HELP = "which cassettes to record: none (the default), missing, stale (missing or out of date), or all"
_FLAGS = ("--record", "--harness-record")


def with_record_flag(words: list[str], flag: list[str]) -> list[str]:
    """A command's arguments, with this flag in place of the record mode that they had."""
    kept = []
    for previous, word in pairwise(["", *words]):
        is_flag, is_mode = word.partition("=")[0] in _FLAGS, previous in _FLAGS
        if not (is_flag or is_mode):
            kept.append(word)
    return [*flag, *kept] if "--" in kept else [*kept, *flag]
