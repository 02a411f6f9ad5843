"""An Executor, a list of tools, or the user's own dispatcher."""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from harness.base.errors import UsageError
from harness.checks.rules.fuzzing.evidence import ToolAnswer
from harness.fuzzing.answers import answer_from, answer_from_exception
from harness.fuzzing.targets.target import Target
from harness.runner.caller import Caller
from harness.runner.interrupts import Overdue, after
from harness.runtime import Executor, Receipt, Tool
from harness.settings import Settings
from harness.sources.definitions import tools_from
from harness.trace.messages import ToolSpec

Dispatcher = Callable[[str, str], Any]
_WRONG_THREAD = "can only be used in that same thread"  # sqlite3


def python_target(subject: Any, tools: Any, caller: Caller, timeout: float, settings: Settings) -> Target:
    dispatch: Dispatcher
    if tools is None:
        executor = _executor_for(subject)
        timeout = min(timeout, executor.timeout or timeout)
        executor.timeout = None  # so that tools run in a worker thread, which can stop a busy one
        specs = [ToolSpec(tool.name, tool.description, tool.parameters) for tool in executor.tools.values()]
        with_side_effects = [tool.name for tool in executor.tools.values() if tool.side_effects or tool.needs_consent]
        dispatch = partial(_execute, executor)
    else:
        dispatch = _checked_dispatcher(subject)
        specs = tools_from(tools)
        with_side_effects = [spec.name for spec in specs if _declares_side_effects(spec)]
    return Target(
        tools={spec.name: spec for spec in specs},
        send=_Sender(dispatch, caller, timeout, settings).send,
        side_effects=dict.fromkeys(with_side_effects, "it has side effects"),
        writes_receipts=True,
        contract_for=settings.contract_for,
    )


class _Sender:
    def __init__(self, dispatch: Dispatcher, caller: Caller, timeout: float, settings: Settings) -> None:
        self._dispatch = dispatch
        self._caller = caller
        self._timeout = timeout
        self._settings = settings
        self._tied_to_this_thread: set[str] = set()

    def send(self, name: str, text: str) -> ToolAnswer:
        call = partial(self._dispatch, name, text)
        is_tied = name in self._tied_to_this_thread
        try:
            returned = self._caller.call(call, None if is_tied else after(self._timeout))
        except Overdue:
            return ToolAnswer("hung", f"no answer within {self._timeout:g} s")
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            answer = answer_from_exception(error)
        else:
            answer = self._read(name, returned)
        if _WRONG_THREAD in answer.summary and not is_tied:  # the fuzzer's own thread caused this, not the tool
            self._tied_to_this_thread.add(name)
            return self.send(name, text)
        return answer

    def _read(self, name: str, returned: Any) -> ToolAnswer:
        try:
            return answer_from(returned, self._settings.contract_for(name))
        except (ValueError, RecursionError) as error:
            return ToolAnswer("crashed", f"its result cannot be sent as JSON: {error}")


def _executor_for(subject: Any) -> Executor:
    if isinstance(subject, Executor):
        return copy.copy(subject)
    if isinstance(subject, Tool | list | tuple):
        return Executor([subject] if isinstance(subject, Tool) else subject, timeout=None)
    if callable(subject):
        raise UsageError("a dispatcher needs its tool definitions: give --tools FILE, or tools= in Python")
    raise UsageError(f"cannot fuzz a {type(subject).__name__}: give an Executor, a list of tools or a dispatcher")


def _execute(executor: Executor, name: str, text: str) -> Receipt:
    """A tool that needs consent is called only after the opt-in, which is that consent."""
    receipt = executor.execute(name, text)
    return executor.confirm(receipt.call_id) if receipt.status == "pending" else receipt


def _checked_dispatcher(subject: Any) -> Dispatcher:
    try:
        inspect.signature(subject).bind("name", "{}")
    except (TypeError, ValueError):
        raise UsageError("tool definitions go with a dispatcher, a function f(name, arguments_text)") from None
    dispatch: Dispatcher = subject
    return dispatch


def _declares_side_effects(spec: ToolSpec) -> bool:
    """By MCP's annotations, since no other format of a definition can say so."""
    hints = spec.raw.get("annotations")
    if not isinstance(hints, dict):
        return False
    if "readOnlyHint" in hints:
        return not hints["readOnlyHint"]
    return bool(hints.get("destructiveHint"))
