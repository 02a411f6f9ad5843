"""Recordings: how they are stored, what is hidden in them, and how a request finds its reply."""

RECORD_MODES = ("none", "missing", "stale", "all")
RECORD_HELP = "what to record: none (the default), missing, stale (missing or no longer fitting), or all afresh"
_FLAGS = ("--record", "--harness-record")


def with_record_flag(words: list[str], flag: list[str]) -> list[str]:
    """A command's arguments, with this flag in place of the record mode that they had."""
    follows_flag = [False, *(word in _FLAGS for word in words)]
    kept = [word for word, is_mode in zip(words, follows_flag, strict=False) if not is_mode]
    kept = [word for word in kept if word.partition("=")[0] not in _FLAGS]
    return [*flag, *kept] if "--" in kept else [*kept, *flag]
