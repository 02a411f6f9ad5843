"""A result from another call's run: it holds what only that run returned, and nothing that only its own did."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from harness.checks.findings import Severity
from harness.checks.runs.arguments import fits
from harness.checks.runs.quotes import Content, Fact, content_of, content_of_run, content_told, is_telling
from harness.trace.messages import Exchange
from harness.trace.steps import Run, Step

_NEIGHBOURS = 2
_MOST_SUSPECTS = 6
_NOTHING = content_of([])


class Mixup(NamedTuple):
    source: Step
    """The call whose value the model was told."""
    severity: Severity


def deciding_run(step: Step) -> Run:
    """The run that a result should come from: the last that returned, or else the last."""
    return next((run for run in reversed(step.runs) if run.outcome == "returned"), step.runs[-1])


class _Account:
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

    def borrowed_from(self, other: "_Account") -> list[Fact]:
        """What it was told that only the other's run can account for."""
        own = [self.asked, self.ran, *map(content_of_run, self.step.runs)]
        return [fact for fact in other.ran.facts if self.told.holds(fact) and not any(c.holds(fact) for c in own)]

    def own_facts(self, other: "_Account") -> list[Fact]:
        """What sets its run apart from the other's, less what an agent could copy from the call."""
        return [fact for fact in self.ran.facts if not other.ran.holds(fact) and not self.asked.holds(fact)]

    def shows_own_run(self, other: "_Account") -> bool:
        words = (self.ran.tokens & self.told.tokens) - other.ran.tokens - self.asked.tokens
        return any(map(is_telling, words)) or any(f.is_telling and self.told.holds(f) for f in self.own_facts(other))


class Mixups:
    def __init__(self, steps: list[Step], exchanges: Sequence[Exchange]) -> None:
        self._accounts = [_Account(step, exchanges) for step in steps]
        self._place = {step: index for index, step in enumerate(steps)}

    @cached_property
    def _returned_by(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for place, account in enumerate(self._accounts):
            for token in account.ran.tokens:
                index[token].append(place)
        return index

    def of(self, step: Step) -> Mixup | None:
        place = self._place[step]
        own = self._accounts[place]
        if len(self._accounts) == 1 or own.told.text == own.ran.text:
            return None
        found = [Mixup(other.step, level) for other in self._suspects(place) if (level := _severity(own, other))]
        return min(found, key=lambda mixup: mixup.severity != "error", default=None)

    def _suspects(self, place: int) -> list[_Account]:
        """The calls whose runs hold most of what this one's own run does not explain, and its neighbours."""
        own = self._accounts[place]
        shares: Counter[int] = Counter()
        for token in sorted(own.told.tokens - own.ran.tokens - own.asked.tokens):
            holders = self._returned_by.get(token, [])
            shares.update(holders[:_MOST_SUSPECTS] + holders[_MOST_SUSPECTS:][-_MOST_SUSPECTS:])
        neighbours = range(max(0, place - _NEIGHBOURS), min(len(self._accounts), place + _NEIGHBOURS + 1))
        places = dict.fromkeys([*(other for other, _ in shares.most_common(_MOST_SUSPECTS)), *neighbours])
        others = (self._accounts[other] for other in places if other != place)
        return [other for other in others if other.run and other.run.started < own.told_at]


def _severity(own: _Account, other: _Account) -> Severity | None:
    if not (borrowed := own.borrowed_from(other)) or own.shows_own_run(other):
        return None
    is_same_tool = own.step.call.name == other.step.call.name
    is_twin = is_same_tool and other.run is not None and fits(own.step.call.arguments, other.run)
    is_whole, is_telling_fact = own.told.quotes(other.ran), any(fact.is_telling for fact in borrowed)
    if own.run is None:  # a cache may answer a twin, and nothing else
        return "error" if is_same_tool and is_whole and is_telling_fact and not is_twin else None
    if is_twin and not _are_told_apart(own, other):
        return None

    own_facts = own.own_facts(other)
    has_a_trace_of_its_own = any(map(own.told.holds, own_facts))
    is_swap = bool(other.borrowed_from(own)) and not other.shows_own_run(own)
    is_copy = own.told.text == other.told.text
    if is_swap:
        is_certain = (
            is_telling_fact or not has_a_trace_of_its_own or not any(map(other.told.holds, other.own_facts(own)))
        )
    elif own.told.text == other.ran.text:
        is_certain = bool(own_facts) or is_same_tool
    elif is_same_tool and own_facts:
        is_certain = (is_telling_fact and (is_whole or is_copy)) or (is_copy and not has_a_trace_of_its_own)
        if not is_certain and is_telling_fact:
            return "warning"
    else:
        is_certain = is_whole and is_telling_fact and (is_same_tool or any(fact.is_telling for fact in own_facts))
    if not is_certain:
        return None
    shares_one_object = other.run is not None and own.run.value is other.run.value is not None
    kept_the_last_good_value = is_twin and own.run.outcome != "returned"
    return "warning" if shares_one_object or kept_the_last_good_value else "error"


def _are_told_apart(own: _Account, other: _Account) -> bool:
    """Whether it is certain which of two equal calls each run was for."""
    if own.exchange is other.exchange:
        return own.told.text == other.told.text
    if other.told_at < (own.exchange.finished or 0):
        return True
    return all(account.run and account.run.follows is account.exchange for account in (own, other))
