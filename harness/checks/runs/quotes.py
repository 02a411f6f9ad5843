"""Whether a result quotes a run: which of the run's facts it holds, in whatever shape the agent gave them."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from harness.base.jsonvalues import MISSING, Json, leaves_of
from harness.base.snapshots import snapshot
from harness.checks.runs.tokens import decoded, phrase, tokens_of
from harness.trace.steps import Run, Step

_MOST_FACTS = 200
_SMALL_NUMBER = 2  # digits; envelopes are full of such counts
# What an envelope says of any result.
_STOCK_WORDS = frozenset(
    tokens_of(
        "true false null ok okay done success successful successfully succeeded completed sent error failed "
        "status result data output content text type message value"
    )
)


class Fact(NamedTuple):
    phrase: str
    is_distinctive: bool
    """False for one that a result may hold by chance, such as `3` or `true`."""


@dataclass(frozen=True, slots=True)
class Content:
    """What a value says, apart from its shape."""

    text: str
    tokens: frozenset[str]
    facts: tuple[Fact, ...] = ()
    """Each scalar, alone and after its key."""
    values: tuple[str, ...] = ()
    """The facts that any faithful copy holds, also one without the keys."""

    def holds(self, fact: Fact) -> bool:
        return fact.phrase in self.text

    def quotes(self, other: "Content") -> bool:
        return bool(other.values) and all(value in self.text for value in other.values)


_of_runs: WeakKeyDictionary[Run, Content] = WeakKeyDictionary()


def value_of(run: Run) -> Json:
    """What it returned, or the text of its error."""
    if run.error is not None:
        return str(run.error)
    return decoded(snapshot(run.value) if run.returned is MISSING else run.returned)


def content_of_run(run: Run) -> Content:
    if (content := _of_runs.get(run)) is None:
        is_over = run.outcome != "running"
        content = content_of(value_of(run))
        if is_over:
            _of_runs[run] = content
    return content


def content_told(step: Step) -> Content:
    tokens = tokens_of(decoded(step.receipt)) if step.result else []
    return Content(phrase(tokens), frozenset(tokens))


def content_of(value: Json) -> Content:
    facts: dict[Fact, None] = {}
    values = []
    for key, leaf in islice(leaves_of(value), _MOST_FACTS):
        if not (tokens := tokens_of(leaf)):
            continue
        is_flag = leaf is None or leaf in (0, 1)
        if not (key and is_flag):
            facts[Fact(phrase(tokens), any(map(is_distinctive, tokens)))] = None
        if key:
            keyed = [*tokens_of(key), *tokens]
            facts[Fact(phrase(keyed), any(map(is_distinctive, keyed)))] = None
        if leaf is not None:
            values.append(phrase(tokens))
    tokens = tokens_of(value)
    return Content(phrase(tokens), frozenset(tokens), tuple(facts), tuple(values))


def is_distinctive(token: str) -> bool:
    is_small_number = token.isdigit() and len(token) <= _SMALL_NUMBER
    return not (token in _STOCK_WORDS or is_small_number or (len(token) == 1 and token.isascii()))


def is_stock_word(token: str) -> bool:
    return token in _STOCK_WORDS
