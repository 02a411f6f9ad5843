"""Keep a tool's working call working while it is fuzzed: an order that was cancelled once cannot be cancelled again."""

from collections.abc import Sequence

from harness.checks.rules.fuzzing.evidence import Example
from harness.fuzzing.calls.backend import ToolBackend
from harness.fuzzing.calls.call import SentCall, ToolCall
from harness.fuzzing.calls.fuzzed_tool import FuzzedTool

_MAX_UNCHECKED_REFUSALS = 10
_MAYBE_USED_UP = ("success", "unmarked", "complaint", "failed")


class RenewingSender:
    """`backends` are the real tools and then, if those cannot go back to their start, a copy that can."""

    def __init__(self, tool: FuzzedTool, backends: Sequence[ToolBackend]) -> None:
        self._tool = tool
        self._backends = backends
        self._backend = backends[0]
        self._can_renew = tool.is_ready
        self._gets_used_up = False
        self._may_have_changed = True
        self._passed_checks = 0
        self._refusals_to_skip = 0
        if self._backend.can_restart:
            self._renew()

    def send(self, example: Example) -> SentCall:
        call = ToolCall(self._tool.name, example.text, self._tool.working.call.links if self._tool.working else ())
        sent = self._backend.send(call, like=example.base)
        if self._backend.is_lost:
            self._backend, self._can_renew = self._backends[0], False
            return self._backend.send(call, like=example.base)
        if not self._can_renew:
            return sent
        if not self._tool.carries_out(sent) and sent.answer.kind in _MAYBE_USED_UP and self._is_used_up():
            self._renew()
            sent = self._backend.send(call, like=example.base)
        if sent.answer.kind not in ("invalid", "failed"):
            self._may_have_changed = True
        return sent

    def _is_used_up(self) -> bool:
        """Sends the working call to see, and less often the more often that has worked."""
        if self._gets_used_up or not self._may_have_changed:
            return self._may_have_changed
        if self._refusals_to_skip:
            self._refusals_to_skip -= 1
            return False
        if self._still_works():
            self._refusals_to_skip = min(self._passed_checks, _MAX_UNCHECKED_REFUSALS)
            self._passed_checks += 1
            return False
        self._gets_used_up = self._can_renew = self._find_a_way_to_renew()
        return self._can_renew

    def _find_a_way_to_renew(self) -> bool:
        """A copy is preferred, since what has worked once on the real tools may not work again and again."""
        for backend in reversed(self._backends):
            self._backend = backend
            self._renew()
            if self._still_works():
                return True
        return False

    def _still_works(self) -> bool:
        working = self._tool.working
        return working is not None and self._tool.carries_out(self._backend.send(working.call))

    def _renew(self) -> None:
        self._backend.restart()
        if self._tool.working:
            self._backend.play(self._tool.working.setup)
        self._may_have_changed = False


def backend_for_sequences(tools: Sequence[FuzzedTool], backends: Sequence[ToolBackend]) -> ToolBackend:
    """The copy, if there is one, some working call works in it too, and none crashes."""
    live, copy = backends[0], backends[-1]
    if copy is live:
        return live
    works = False
    for tool in tools:
        if tool.working:
            copy.restart()
            sent = copy.play([*tool.working.setup, tool.working.call])[-1]
            if copy.is_lost or sent.answer.kind in ("crashed", "caught"):
                return live
            works |= tool.carries_out(sent) and not tool.reads_only
    return copy if works else live
