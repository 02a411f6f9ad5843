"""Find for each tool a call that gets past its look-ups, and the calls that must come before it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from harness.base.jsonvalues import MISSING, JsonObject, KeyPath, last_key, value_at
from harness.checks.rules.fuzzing.outcomes import (
    is_carried_out,
    is_empty,
    is_record,
    payload_of,
    says_not_found,
    wording_of,
)
from harness.fuzzing.calls.backend import ToolBackend
from harness.fuzzing.calls.call import SentCall, ToolCall
from harness.fuzzing.calls.fuzzed_tool import FuzzedTool, WorkingCall
from harness.fuzzing.calls.known_values import (
    ANY_TEXT,
    SAME_SUBJECT,
    NamedValue,
    ValueName,
    ValuePool,
    fit,
    scalars_in,
    unknown_like,
    values_in_arguments,
    values_in_result,
)
from harness.fuzzing.calls.shortest import shortest
from harness.fuzzing.inputs.examples import as_text, valid_example
from harness.fuzzing.inputs.rebasing import first_items, with_kept
from harness.fuzzing.inputs.scalars import TEXTS
from harness.fuzzing.lookups.attempts import (
    Attempts,
    filled,
    made_safe,
    values_in_call,
    values_in_schema,
    with_every_optional,
)
from harness.fuzzing.lookups.known_calls import KnownCall
from harness.fuzzing.targets.answers import code_for
from harness.fuzzing.targets.roles import ends_something
from harness.fuzzing.targets.target import Target

_MAX_CALLS = 500
"""For one tool."""
_FIRST_ATTEMPTS = 80
_LATER_ATTEMPTS = 12
_MAX_KNOWN_CALLS = 20
_MAX_PROBED_VALUES = 30


class _Setup(NamedTuple):
    """A way to prepare for a call."""

    label: Hashable
    attempts: int
    play: Callable[[], list[SentCall]]


class Lookups:
    """`backends` are the real tools and then, if those cannot go back to their start, a copy that can."""

    def __init__(
        self, tools: Sequence[FuzzedTool], known: Sequence[KnownCall], target: Target, backends: Sequence[ToolBackend]
    ) -> None:
        self._tools = tools
        self._known = known
        self._target = target
        self._backends = backends
        self._values = [*_values_in_known(known), *(value for tool in tools for value in values_in_schema(tool))]
        self._found: list[FuzzedTool] = []
        self._tried: set[Hashable] = set()
        self._given_up: set[FuzzedTool] = set()
        self._calls: Counter[FuzzedTool] = Counter()

    def pool(self, calls: Sequence[SentCall] = ()) -> ValuePool:
        """What is known to work at the start, and what these calls add."""
        pool = ValuePool()
        pool.add(self._values)
        for sent in calls:
            pool.add(values_in_call(sent))
        return pool

    def search(self, tools: Sequence[FuzzedTool]) -> None:
        """Fills in `working`, `ids`, `misses` and `searched`. Each success may open the way for other tools."""
        tools = sorted(tools, key=lambda tool: not tool.reads_only)
        while self._round(tools, self._simple_setups) or self._round(tools, self._whole_setup):
            pass
        for tool in tools:
            self._note_optional_ids(tool)

    def _round(
        self, tools: Sequence[FuzzedTool], setups: Callable[[FuzzedTool, ToolBackend], Iterator[_Setup]]
    ) -> bool:
        """Returns whether there was anything new to try."""
        tried_before = len(self._tried)
        for tool in tools:
            may_have_changed = any(not other.reads_only for other in self._found)
            for backend in self._backends if may_have_changed else self._backends[:1]:
                for setup in setups(tool, backend):
                    if self._is_done(tool) or backend.is_lost:
                        break
                    if (tool, backend, setup.label) not in self._tried:
                        self._tried.add((tool, backend, setup.label))
                        backend.restart()
                        self._attempt(tool, backend, setup.play(), setup.attempts)
        return len(self._tried) > tried_before

    def _is_done(self, tool: FuzzedTool) -> bool:
        limit = _MAX_CALLS // 3 if tool.working else _MAX_CALLS
        is_found = tool.working is not None and tool.working.is_sure
        return is_found or tool in self._given_up or self._calls[tool] >= limit

    def _simple_setups(self, tool: FuzzedTool, backend: ToolBackend) -> Iterator[_Setup]:
        """None, and then the working call of each other tool."""
        yield _Setup(len(self._values), _LATER_ATTEMPTS if self._calls[tool] else _FIRST_ATTEMPTS, list)
        others = [other.working for other in self._found if other is not tool and other.working]
        for working in sorted(others, key=partial(self._distance, tool)):
            yield _Setup(working.call, _LATER_ATTEMPTS, partial(backend.play, [*working.setup, working.call]))

    def _whole_setup(self, tool: FuzzedTool, backend: ToolBackend) -> Iterator[_Setup]:
        if others := [other for other in self._found if other is not tool]:
            yield _Setup(tuple(others), _FIRST_ATTEMPTS, partial(self._play_all, others, backend))

    def _distance(self, tool: FuzzedTool, working: WorkingCall) -> tuple[int, int]:
        parameters = {tool.name_at(site.path) for site in tool.space.sites if site.path}
        offered = {value.name for value in values_in_call(working.call) if value.name.is_id}
        fits = [fit(parameter, name) for parameter in parameters for name in offered]
        best = min((max(rank, SAME_SUBJECT) for rank in fits if rank is not None), default=ANY_TEXT + 1)
        return best, len(working.setup)

    def _play_all(self, tools: list[FuzzedTool], backend: ToolBackend) -> list[SentCall]:
        """Each tool on the same things. Those that need nothing go twice, since a transfer takes two accounts."""
        played: list[SentCall] = []
        for tool in tools:
            if ends_something(tool.name):
                continue
            arguments = filled(tool, tool.base, self.pool(played)) if tool.ids else tool.base
            played.append(backend.send(ToolCall(tool.name, as_text(arguments))))
            if not (tool.reads_only or (tool.working and tool.working.setup)):
                renamed = with_kept(tool.with_unknown_ids(arguments), tool.ids)
                played.append(backend.send(ToolCall(tool.name, as_text(renamed))))
        return [sent for sent in played if is_carried_out(sent.answer)]

    def _attempt(self, tool: FuzzedTool, backend: ToolBackend, setup: list[SentCall], limit: int) -> None:
        pool = self.pool(setup)
        attempts = Attempts(tool, self._starts(tool, pool, has_setup=bool(setup)), pool)
        for arguments in islice(attempts, limit):
            sent = self._send(tool, backend, arguments)
            if tool in self._given_up:
                return
            if sent is None:
                continue
            if is_carried_out(sent.answer) and not _is_as_before(tool, sent):
                is_sure = self._is_surely_a_result(tool, backend, sent)
                if is_sure or _is_further(tool, sent):
                    self._accept(tool, backend, WorkingCall(sent, setup, is_sure))
                if is_sure:
                    return
            elif tool.takes_an_id and sent.answer.kind == "unmarked" and not is_carried_out(sent.answer):
                tool.misses.add(wording_of(sent.answer, arguments))
            attempts.refused(arguments, wording_of(sent.answer, arguments))

    def _starts(self, tool: FuzzedTool, pool: ValuePool, *, has_setup: bool) -> list[JsonObject]:
        own = {as_text(call.arguments): call.arguments for call in self._known if call.name == tool.name}
        known = [made_safe(tool, arguments) for arguments in islice(own.values(), _MAX_KNOWN_CALLS)]
        bases = [*known[:1], tool.space.plain, with_every_optional(tool)]
        learnt = [filled(tool, base, pool) for base in bases]
        return [*learnt, *known[:1], tool.space.plain] if has_setup else [*known, *learnt, tool.space.plain]

    def _send(self, tool: FuzzedTool, backend: ToolBackend, arguments: JsonObject) -> SentCall | None:
        example = valid_example(arguments)
        if tool in self._given_up or not self._target.can_send(tool.name, example):
            return None
        sent = backend.send(ToolCall(tool.name, example.text))
        self._calls[tool] += 1
        if backend is self._backends[0]:  # a copy has not yet shown that its answers can be trusted
            tool.searched.append(sent)
            answer = sent.answer
            if answer.hung_or_died or answer.kind == "unreachable" or code_for(answer.summary) == "UNKNOWN_TOOL":
                self._given_up.add(tool)
        return sent

    def _is_surely_a_result(self, tool: FuzzedTool, backend: ToolBackend, sent: SentCall) -> bool:
        """A bare answer is one if made-up ids get another."""
        says_success = sent.answer.kind == "success" and not isinstance(payload_of(sent.answer), str)
        if is_record(sent.answer) or (says_success and not is_empty(sent.answer)):
            return True
        unknown = tool.with_unknown_ids(sent.arguments, only=_made_up(tool, sent.arguments))
        control = self._send(tool, backend, unknown) if unknown != sent.arguments else None
        if control is None:
            return True
        if is_empty(sent.answer) and is_carried_out(control.answer):
            return False
        return wording_of(control.answer, unknown) != wording_of(sent.answer, sent.arguments)

    def _accept(self, tool: FuzzedTool, backend: ToolBackend, working: WorkingCall) -> None:
        tool.working = working
        tool.misses.discard(wording_of(working.call.answer, working.call.arguments))
        if tool not in self._found:
            self._found.append(tool)
        if is_empty(working.call.answer) and tool.reads_only and not working.is_sure:
            return
        self._find_ids(tool, backend, working.call)
        linked = [link.value for link in working.call.links if link.source in working.setup]
        for path, value in tool.ids.items():
            learnt = NamedValue(tool.name_at(path), value, "")
            if value not in linked and learnt not in self._values[:_MAX_KNOWN_CALLS]:
                self._values.insert(0, learnt)
        if len(working.setup) > 1 and backend.can_restart:
            working.setup = shortest(working.setup, partial(self._works_after, tool, backend))

    def _works_after(self, tool: FuzzedTool, backend: ToolBackend, setup: list[SentCall]) -> bool:
        backend.restart()
        return tool.working is not None and tool.gets_past_the_lookup(backend.play([*setup, tool.working.call])[-1])

    def _find_ids(self, tool: FuzzedTool, backend: ToolBackend, working: SentCall) -> None:
        """A value is an id if a result gave it, or if the call fails without it, and not as a mere repeat does."""
        arguments = working.arguments
        values = [(path, value) for path, value in scalars_in(arguments) if tool.is_free(path)]
        values = [(path, value) for path, value in values if type(value) in (str, int)][:_MAX_PROBED_VALUES]
        linked = {(link.key, link.value) for link in working.links}
        tool.ids = {first_items(path): value for path, value in values if (last_key(path), value) in linked}
        possible = dict(tool.possible_ids(arguments))
        # A number under another name is tried only if it was given, as a room's is, since the plainest is seldom an id.
        given = {path: value for path, value in values if value != value_at(tool.space.plain, path)}
        miss_for = partial(self._miss_for, tool, backend, working)
        if not (possible and miss_for(tool.with_unknown_ids(arguments)) is not None):
            possible = {}
        candidates = possible | {path: value for path, value in given.items() if type(value) is int}
        repeat = miss_for(arguments) if candidates and not tool.reads_only else None
        for path, value in candidates.items():
            miss = miss_for(tool.with_value(arguments, path, value, unknown_like(value)))
            if miss is not None and miss != repeat and (path in possible or says_not_found(miss)):
                tool.ids.setdefault(first_items(path), value)
                tool.misses.add(miss)
        if len(possible) == 1 and not tool.ids:  # it says the same of an id that is used up as of one that never was
            tool.ids = {first_items(path): value for path, value in possible.items()}

    def _miss_for(
        self, tool: FuzzedTool, backend: ToolBackend, working: SentCall, changed: JsonObject | None
    ) -> str | None:
        """The wording of the answer to these arguments, unless it is a result."""
        sent = self._send(tool, backend, changed) if changed else None
        if sent is None:
            return None
        wording = wording_of(sent.answer, sent.arguments)
        if not is_carried_out(sent.answer) or (is_empty(sent.answer) and not is_empty(working.answer)):
            return wording
        is_other_answer = changed != working.arguments and wording != wording_of(working.answer, working.arguments)
        is_bare = sent.answer.kind == "unmarked" or isinstance(payload_of(sent.answer), str)
        return wording if is_other_answer and is_bare and _is_short(sent) and tool.takes_an_id else None

    def _note_optional_ids(self, tool: FuzzedTool) -> None:
        """So that an id that the working call leaves out is a real one wherever an example has it."""
        pool = self.pool(tool.working.setup if tool.working else ())
        for site in tool.space.sites:
            name, path = tool.name_at(site.path), first_items(site.path)
            is_absent = value_at(tool.base, path) is MISSING
            if is_absent and site.shape.type in ("string", "integer") and name.is_id and tool.is_free(path):
                fitting = [value for value in pool.fitting(name, SAME_SUBJECT) if site.shape.describes(value)]
                if fitting:
                    tool.ids.setdefault(path, fitting[0])


def _made_up(tool: FuzzedTool, arguments: JsonObject) -> list[KeyPath]:
    """The places of the texts that nothing suggested. Any may be a second look-up, which the call has yet to pass."""
    return [path for path, value in tool.possible_ids(arguments) if value in TEXTS]


def _is_further(tool: FuzzedTool, sent: SentCall) -> bool:
    """Whether a bare answer is likelier to be a result than the working call's."""
    if tool.working is None:
        return True
    return len(_made_up(tool, sent.arguments)) < len(_made_up(tool, tool.working.call.arguments))


def _is_as_before(tool: FuzzedTool, sent: SentCall) -> bool:
    best = tool.working.call if tool.working else None
    return best is not None and wording_of(sent.answer, sent.arguments) == wording_of(best.answer, best.arguments)


def _values_in_known(known: Sequence[KnownCall]) -> list[NamedValue]:
    """Arguments before results, and of a long log only the first few under each name."""
    in_arguments = (value for call in known for value in values_in_arguments(call.name, call.arguments))
    in_results = (value for call in known for value in values_in_result(call.name, call.result))
    by_name: dict[ValueName, dict[object, NamedValue]] = {}
    for value in chain(in_arguments, in_results):
        if len(kept := by_name.setdefault(value.name, {})) < _MAX_KNOWN_CALLS:
            kept.setdefault(value.value, value)
    return [value for kept in by_name.values() for value in kept.values()]


def _is_short(sent: SentCall) -> bool:
    payload = payload_of(sent.answer)
    return len(payload) <= 2 if isinstance(payload, dict) else isinstance(payload, str) and len(payload) < 100
