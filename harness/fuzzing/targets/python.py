"""An Executor, a list of tools, or the user's own dispatcher."""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from harness.base.errors import UsageError
from harness.fuzzing.answers import ToolAnswer, answer_from, answer_from_exception
from harness.fuzzing.targets.target import Target
from harness.runner.caller import Caller, after
from harness.runner.interrupts import Overdue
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
        specs = [ToolSpec(each.name, each.description, each.parameters) for each in executor.tools.values()]
        changing = [each.name for each in executor.tools.values() if each.side_effects or each.needs_consent]
        dispatch = partial(_execute, executor)
    else:
        dispatch = _checked_dispatcher(subject)
        specs = tools_from(tools)
        changing = [spec.name for spec in specs if _is_marked(spec)]
    return Target(
        {spec.name: spec for spec in specs},
        _Sender(dispatch, caller, timeout, settings).send,
        dict.fromkeys(changing, "it has side effects"),
        writes_receipts=True,
        contract_for=settings.contract_for,
    )


class _Sender:
    def __init__(self, dispatch: Dispatcher, caller: Caller, timeout: float, settings: Settings) -> None:
        self._dispatch, self._caller, self._timeout, self._settings = dispatch, caller, timeout, settings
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
        if _WRONG_THREAD in answer.summary and not is_tied:  # our doing, not the tool's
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


def _is_marked(spec: ToolSpec) -> bool:
    """By MCP's annotations, the only spelling of a definition that can say so."""
    hints = spec.raw.get("annotations")
    return isinstance(hints, dict) and not hints.get("readOnlyHint", not hints.get("destructiveHint"))
