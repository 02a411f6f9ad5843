"""The verbs by which a result says that something was done.

They are listed, because grammar cannot tell "Order shipped" from "Order vetoed". A tool's own verb needs no listing.
"""

import re

from harness.base.words import words_of

_REGULAR = """
    accept activate add adjust append apply approve archive assign attach authorize book cancel capture change charge
    clear clone close commit complete configure confirm connect convert copy create credit deactivate debit delete
    deliver deploy deposit disable dispatch download edit email enable enroll erase exchange execute export file finish
    forward generate grant import insert install invite issue launch mark merge migrate modify move notify open order
    patch place post print process provision publish purchase purge push reboot record redeem refund register release
    remove rename renew reopen replace reply reschedule reserve resolve restart restore revert revoke rotate save
    schedule share ship sign start store submit subscribe switch sync text transfer trigger turn uninstall unlock
    unsubscribe update upgrade upload upsert
"""
_IRREGULAR = {
    "build": "built",
    "buy": "bought",
    "make": "made",
    "pay": "paid",
    "reset": "reset",
    "sell": "sold",
    "send": "sent",
    "set": "set",
    "withdraw": "withdrawn",
    "write": "written wrote",
}
ACTIONS = frozenset([*_REGULAR.split(), *_IRREGULAR])
_REFUSALS = frozenset(["abort", "block", "decline", "deny", "disallow", "refuse", "reject", "throttle", "veto"])


def _past_forms(verb: str) -> set[str]:
    """With misspellings such as "added" beside "addded", which match nothing and so do no harm."""
    if verb in _IRREGULAR:
        return set(_IRREGULAR[verb].split())
    return {verb.removesuffix("e") + "ed", verb + verb[-1] + "ed", re.sub("y$", "i", verb) + "ed"}


_PAST_FORMS = frozenset(form for verb in ACTIONS for form in _past_forms(verb))


def is_past_action(word: str) -> bool:
    return word in _PAST_FORMS


def is_tools_own_action(word: str, tool: str) -> bool:
    return any(word in _past_forms(verb) for verb in words_of(tool))


def without_own_action(text: str, tool: str) -> str:
    """With "completed" for the verb of a tool whose very job is to refuse or to stop something."""
    forms = sorted(form for verb in _REFUSALS.intersection(words_of(tool)) for form in _past_forms(verb))
    return re.sub("|".join(forms), "completed", text, flags=re.IGNORECASE) if forms else text
