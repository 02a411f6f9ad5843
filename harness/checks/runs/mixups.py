"""A result from another call's run: it holds what only that run returned, and nothing that only its own did."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from harness.checks.findings import Severity
from harness.checks.returned import deciding_run
from harness.checks.runs.arguments import fits
from harness.checks.runs.quotes import Content, Fact, content_of, content_of_run, content_told, is_distinctive
from harness.trace.messages import Exchange
from harness.trace.steps import Step

_NEIGHBOURS = 2
_MOST_SUSPECTS = 6
_NOTHING = content_of([])


class Mixup(NamedTuple):
    source: Step
    """The call whose value the model was told."""
    severity: Severity


class _CallContent:
    """One call's three accounts, as content."""

    def __init__(self, step: Step, exchanges: Sequence[Exchange]) -> None:
        self.step = step
        self.run = deciding_run(step) if step.runs else None
        self.exchange = exchanges[(step.request or 1) - 1]
        self.told_at = (exchanges[step.answered_in - 1].started or 0) if step.answered_in else float("inf")

    @cached_property
    def asked(self) -> Content:
        return content_of([self.step.call.arguments, self.step.call.name, self.run and self.run.arguments])

    @cached_property
    def ran(self) -> Content:
        return content_of_run(self.run) if self.run else _NOTHING

    @cached_property
    def told(self) -> Content:
        return content_told(self.step)

    def borrowed_from(self, other: "_CallContent") -> list[Fact]:
        """What it was told that only the other's run can account for."""
        own = [self.asked, self.ran, *map(content_of_run, self.step.runs)]
        return [fact for fact in other.ran.facts if self.told.holds(fact) and not any(c.holds(fact) for c in own)]

    def own_facts(self, other: "_CallContent") -> list[Fact]:
        """What sets its run apart from the other's, less what an agent could copy from the call."""
        return [fact for fact in self.ran.facts if not other.ran.holds(fact) and not self.asked.holds(fact)]

    def holds_any_own_fact(self, other: "_CallContent") -> bool:
        return any(map(self.told.holds, self.own_facts(other)))

    def shows_own_run(self, other: "_CallContent") -> bool:
        words = (self.ran.tokens & self.told.tokens) - other.ran.tokens - self.asked.tokens
        if any(map(is_distinctive, words)):
            return True
        return any(fact.is_distinctive and self.told.holds(fact) for fact in self.own_facts(other))


class Mixups:
    def __init__(self, steps: list[Step], exchanges: Sequence[Exchange]) -> None:
        self._contents = [_CallContent(step, exchanges) for step in steps]
        self._place = {step: index for index, step in enumerate(steps)}

    @cached_property
    def _returned_by(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for place, content in enumerate(self._contents):
            for token in content.ran.tokens:
                index[token].append(place)
        return index

    def of(self, step: Step) -> Mixup | None:
        place = self._place[step]
        own = self._contents[place]
        if len(self._contents) == 1 or own.told.text == own.ran.text:
            return None
        found = [Mixup(other.step, level) for other in self._suspects(place) if (level := _severity(own, other))]
        return min(found, key=lambda mixup: mixup.severity != "error", default=None)

    def _suspects(self, place: int) -> list[_CallContent]:
        """The calls whose runs hold most of what this one's own run does not explain, and its neighbours."""
        own = self._contents[place]
        shares: Counter[int] = Counter()
        for token in sorted(own.told.tokens - own.ran.tokens - own.asked.tokens):
            holders = self._returned_by.get(token, [])
            shares.update(holders[:_MOST_SUSPECTS] + holders[_MOST_SUSPECTS:][-_MOST_SUSPECTS:])
        neighbours = range(max(0, place - _NEIGHBOURS), min(len(self._contents), place + _NEIGHBOURS + 1))
        places = dict.fromkeys([*(other for other, _ in shares.most_common(_MOST_SUSPECTS)), *neighbours])
        others = (self._contents[other] for other in places if other != place)
        return [other for other in others if other.run and other.run.started < own.told_at]


def _severity(own: _CallContent, other: _CallContent) -> Severity | None:
    if not (borrowed := own.borrowed_from(other)) or own.shows_own_run(other):
        return None
    took_a_distinctive_fact = any(fact.is_distinctive for fact in borrowed)
    is_same_tool = own.step.call.name == other.step.call.name
    is_twin = is_same_tool and other.run is not None and fits(own.step.call.arguments, other.run)
    if own.run is None:  # a cache may answer a twin, and nothing else
        has_all_of_it = took_a_distinctive_fact and own.told.quotes(other.ran)
        return "error" if is_same_tool and has_all_of_it and not is_twin else None
    if is_twin and not _are_told_apart(own, other):
        return None
    weigh = _weigh_swap if other.borrowed_from(own) and not other.shows_own_run(own) else _weigh_copy
    severity = weigh(own, other, took_a_distinctive_fact)
    shares_one_object = other.run is not None and own.run.value is other.run.value is not None
    kept_the_last_good_value = is_twin and own.run.outcome != "returned"
    return "warning" if severity and (shares_one_object or kept_the_last_good_value) else severity


def _weigh_swap(own: _CallContent, other: _CallContent, took_a_distinctive_fact: bool) -> Severity | None:
    """Each was told something of the other's. That is chance only if it is trivial, and each has its own too."""
    is_chance = not took_a_distinctive_fact and own.holds_any_own_fact(other) and other.holds_any_own_fact(own)
    return None if is_chance else "error"


def _weigh_copy(own: _CallContent, other: _CallContent, took_a_distinctive_fact: bool) -> Severity | None:
    """Only this one was told something of the other's, as with a stale or an overwritten value."""
    own_facts, is_same_tool = own.own_facts(other), own.step.call.name == other.step.call.name
    if own.told.text == other.ran.text:
        return "error" if own_facts or is_same_tool else None
    has_all_of_it = took_a_distinctive_fact and own.told.quotes(other.ran)
    if not (is_same_tool and own_facts):
        return "error" if has_all_of_it and (is_same_tool or any(fact.is_distinctive for fact in own_facts)) else None
    is_told_the_same = own.told.text == other.told.text
    if has_all_of_it or (is_told_the_same and (took_a_distinctive_fact or not own.holds_any_own_fact(other))):
        return "error"
    return "warning" if took_a_distinctive_fact else None


def _are_told_apart(own: _CallContent, other: _CallContent) -> bool:
    """Whether it is certain which of two equal calls each run was for."""
    if own.exchange is other.exchange:
        return own.told.text == other.told.text
    if other.told_at < (own.exchange.finished or 0):
        return True
    return all(content.run and content.run.follows is content.exchange for content in (own, other))
