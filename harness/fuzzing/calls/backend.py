"""The tools together with their state: send calls, remember them, and go back to the start where that can be done."""

import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject, last_key, parse
from harness.base.snapshots import snapshot
from harness.base.text import clip
from harness.checks.rules.fuzzing.evidence import ToolAnswer
from harness.checks.rules.fuzzing.outcomes import payload_of
from harness.fuzzing.calls.call import ResultLink, SentCall, ToolCall, with_new_values
from harness.fuzzing.calls.known_values import SAME_SUBJECT, NamedValue, fit, name_at, scalars_in, values_in_result
from harness.fuzzing.inputs.examples import as_text
from harness.fuzzing.targets.target import Target
from harness.runner.interrupts import Overdue
from harness.runner.plain_state import plain_state

HookFunction = Callable[[], Any]


@dataclass(frozen=True)
class Hooks:
    """The user's functions of no arguments, sync or async."""

    reset: HookFunction | None = None
    invariants: Sequence[HookFunction] = ()
    state: HookFunction | None = None


def checked_hooks(reset: Any, invariant: Any, state: Any) -> Hooks:
    invariants = list(invariant) if isinstance(invariant, list | tuple) else [invariant]
    for role, hook in [("reset", reset), ("state", state), *(("invariant", each) for each in invariants)]:
        if hook is not None and not _takes_no_arguments(hook):
            raise UsageError(f"{role} must be a function of no arguments, which {clip(_name_of(hook))} is not")
    return Hooks(reset, [each for each in invariants if each is not None], state)


def _takes_no_arguments(hook: Any) -> bool:
    try:
        inspect.signature(hook).bind()
    except TypeError:
        return False
    except ValueError:  # a built-in method, such as a dict's `clear`, may have no signature
        return True
    return True


class ToolBackend:
    """Subclasses say how the tools are reached."""

    can_restart = False
    is_lost = False
    """Whether it has stopped answering, through no fault of the tools."""
    expects_a_hang = False

    def __init__(self) -> None:
        self.last: SentCall | None = None
        self._results: dict[ToolCall, SentCall] = {}
        """For each call that others may link to, its latest repetition."""
        self._sources: dict[str, list[tuple[SentCall, NamedValue]]] = {}
        """By the text of an id, the calls whose results were the first to give it under some name."""

    def restart(self) -> None:
        """Put the tools back as they were at the start, if `can_restart`."""
        self._results = {}
        if self.can_restart:
            self.last, self._sources = None, {}
            self._restart()

    def send(self, call: ToolCall, like: JsonObject | None = None) -> SentCall:
        """`like` stands for the arguments where the text is malformed."""
        changes = list(self._changed_ids(call))
        text = with_new_values(call.text, changes)
        sent = SentCall(call.name, text, answer=self._answer(call.name, text), previous=self.last)
        arguments = sent.arguments or parse(with_new_values(as_text(like or {}), changes))
        if self._sources:
            sent.links = tuple(dict.fromkeys(self._links_in(call.name, arguments)))
        if sent.answer.may_be_result:
            self._note_ids(sent, arguments)
        self.last = self._results[call] = sent
        return sent

    def play(self, calls: Iterable[ToolCall]) -> list[SentCall]:
        return [self.send(call) for call in calls]

    def broken_invariant(self) -> tuple[str, str] | None:
        """The name of the first invariant that does not hold, and what it said."""
        raise NotImplementedError

    def state(self) -> Json:
        """What the user's `state` function gives, or None."""
        raise NotImplementedError

    def _answer(self, name: str, text: str) -> ToolAnswer:
        raise NotImplementedError

    def _restart(self) -> None:
        raise NotImplementedError

    def _changed_ids(self, call: ToolCall) -> Iterator[tuple[ResultLink, Json]]:
        for link in call.links:
            if source := self._results.get(link.source):
                for found in values_in_result(source.name, payload_of(source.answer)):
                    if found.place == link.place and str(found.value) != str(link.value):
                        yield link, found.value

    def _note_ids(self, sent: SentCall, arguments: JsonObject) -> None:
        """A result that only repeats an argument is not where that value came from."""
        ids = [found for found in values_in_result(sent.name, payload_of(sent.answer)) if found.name.is_id]
        if not ids:
            return
        echoes = {(name_at(sent.name, path).subject, str(value)) for path, value in scalars_in(arguments)}
        echoed_texts = {text for _, text in echoes if not text.isdigit()}
        for found in ids:
            text = str(found.value)
            if text not in echoed_texts and (found.name.subject, text) not in echoes:
                sources = self._sources.setdefault(text, [])
                if all(other.name != found.name for _, other in sources):
                    sources.append((sent, found))

    def _links_in(self, tool: str, arguments: JsonObject) -> Iterator[ResultLink]:
        """Equal numbers are a coincidence unless their names agree too."""
        for path, value in scalars_in(arguments):
            for source, found in self._sources.get(str(value), ()):
                rank = fit(name_at(tool, path), found.name)
                if not str(value).isdigit() or (rank is not None and rank <= SAME_SUBJECT):
                    yield ResultLink(last_key(path), value, source, found.place)
                    break


class LiveBackend(ToolBackend):
    def __init__(self, target: Target, hooks: Hooks) -> None:
        super().__init__()
        self._target = target
        self._hooks = hooks
        self.can_restart = hooks.reset is not None

    def broken_invariant(self) -> tuple[str, str] | None:
        for invariant in self._hooks.invariants:
            try:
                if self._call(invariant, "invariant") is False:
                    return _name_of(invariant), "it returned False"
            except (UsageError, KeyboardInterrupt):
                raise
            except BaseException as error:  # `pytest.fail` raises no Exception
                return _name_of(invariant), _described(error)
        return None

    def state(self) -> Json:
        if self._hooks.state is None:
            return None
        return snapshot(plain_state(self._call_or_complain(self._hooks.state, "state")))

    def _answer(self, name: str, text: str) -> ToolAnswer:
        return self._target.send(name, text)

    def _restart(self) -> None:
        if self._hooks.reset:
            self._target.forget()
            self._call_or_complain(self._hooks.reset, "reset")

    def _call(self, hook: HookFunction, role: str) -> Any:
        try:
            return self._target.call_function(hook)
        except Overdue:
            raise UsageError(f"the {role} function {_name_of(hook)} did not end within the timeout") from None

    def _call_or_complain(self, hook: HookFunction, role: str) -> Any:
        try:
            return self._call(hook, role)
        except UsageError:
            raise
        except (Exception, SystemExit) as error:
            raise UsageError(f"the {role} function {_name_of(hook)} raised {_described(error)}") from error


class RestartedServer(LiveBackend):
    """A server that the fuzzer started, and starts again. That is slow, so it serves only to try regression tests."""

    def __init__(self, target: Target, hooks: Hooks, *, may_have_changed: bool) -> None:
        super().__init__(target, hooks)
        self.can_restart = True
        self._may_have_changed = may_have_changed

    def _answer(self, name: str, text: str) -> ToolAnswer:
        answer = super()._answer(name, text)
        if name in self._target.side_effects and not answer.hung_or_died:  # which starts it again anyway
            self._may_have_changed = True
        return answer

    def _restart(self) -> None:
        if self._target.restart and self._may_have_changed:
            self._target.restart()
            self._may_have_changed = False
        super()._restart()


def _name_of(hook: HookFunction) -> str:
    return getattr(hook, "__name__", f"a {type(hook).__name__}")


def _described(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    message = str(error) or frame.line  # a bare `assert` has no message
    return f"{type(error).__name__}: {clip(str(message), 500)} ({Path(frame.filename).name}:{frame.lineno})"
