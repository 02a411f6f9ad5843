"""An Executor, a list of tools, or the user's own dispatcher or registry."""

import copy
import inspect
import re
from collections.abc import Awaitable, Callable
from functools import lru_cache, partial
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import parse_arguments
from harness.checks.rules.fuzzing.evidence import Example, ToolAnswer
from harness.fuzzing.targets.answers import answer_from, answer_from_exception
from harness.fuzzing.targets.dispatchers import Dispatcher, dispatcher_of, is_registry
from harness.fuzzing.targets.result_objects import result_text
from harness.fuzzing.targets.target import Target
from harness.runner.caller import Caller
from harness.runner.interrupts import Overdue, after
from harness.runtime import Executor, Receipt, Tool
from harness.runtime.foreign_tools import is_foreign_tool, is_tool
from harness.runtime.tools import refuse_without_instance, tool
from harness.settings import Settings
from harness.sources.definitions import definitions_in, tools_from
from harness.trace.messages import ToolSpec

_WRONG_THREAD = "can only be used in that same thread"  # sqlite3
_PROGRESS = {"success": 2, "unmarked": 2, "failed": 1, "complaint": 1}
_WANTS_A_DICT = re.compile(
    r"'str' object (has no attribute '(get|items|keys|values|pop|copy)'|is not a mapping)|mapping, not str"
    r"|string indices must|dictionary update sequence|^[^{]*'\{.*\}' is not of type 'object'|valid dictionary",
)
_WANTS_TEXT = re.compile(r"json|\bpars|decod|'dict'|not dict", re.IGNORECASE)


def python_target(subject: Any, tools: Any, caller: Caller, timeout: float, settings: Settings) -> Target:
    if tools is None and is_registry(subject):
        tools = definitions_in(subject)
    if tools is None:
        executor = _executor_for(subject)
        timeout = min(timeout, executor.timeout or timeout)
        executor.timeout = None  # so that tools run in a worker thread, which can stop a busy one
        specs = [_spec_of(tool) for tool in executor.tools.values()]
        with_side_effects = [tool.name for tool in executor.tools.values() if tool.side_effects or tool.needs_consent]
        dispatcher = Dispatcher(partial(_execute, executor), "text")
    else:
        dispatcher = dispatcher_of(subject)
        specs = tools_from(tools)
        with_side_effects = [spec.name for spec in specs if _declares_side_effects(spec)]
    sender = _Sender(dispatcher, caller, timeout, settings)
    return Target(
        tools={spec.name: spec for spec in specs},
        send=sender.send,
        can_send=sender.can_send,
        side_effects=dict.fromkeys(with_side_effects, "it has side effects"),
        writes_receipts=True,
        contract_for=settings.contract_for,
        undeclared=[spec.name for spec in specs if tools is not None and not _says_what_it_does(spec)],
        call_function=partial(_call_function, caller, timeout),
        forget=executor._idempotency.forget if tools is None else lambda: None,
    )


class _Sender:
    def __init__(self, dispatcher: Dispatcher, caller: Caller, timeout: float, settings: Settings) -> None:
        self._dispatcher = dispatcher
        self._caller = caller
        self._timeout = timeout
        self._settings = settings
        self._tied_to_this_thread: set[str] = set()
        # Most calls are refused, and in a few different words.
        self._read_text = lru_cache(lambda name, text: answer_from(text, settings.contract_for(name)))

    def can_send(self, name: str, example: Example) -> bool:
        return example.kind != "malformed" or self._dispatcher.gets_text

    def send(self, name: str, text: str) -> ToolAnswer:
        is_undecided = self._dispatcher.gets_text and self._dispatcher.takes != "text"
        if is_undecided and parse_arguments(text)[0] is not None:
            return self._send_first(name, text)
        return self._send(self._dispatcher, name, text)

    def _send_first(self, name: str, text: str) -> ToolAnswer:
        """Finds out whether the dispatcher takes text, or a dict: it does if a dict gets further."""
        expects_text = self._dispatcher.takes != "unknown"
        self._dispatcher = self._dispatcher._replace(takes="text")
        answer = self._send(self._dispatcher, name, text)
        objects = bool(_WANTS_A_DICT.search(answer.summary))
        if not objects and (expects_text or answer.may_be_result or answer.kind == "hung"):
            return answer
        with_dict = self._dispatcher._replace(takes="dict")
        second_answer = self._send(with_dict, name, text)
        is_content = not (_WANTS_A_DICT.search(second_answer.summary) or _WANTS_TEXT.search(second_answer.summary))
        if not (objects and is_content) and _PROGRESS.get(second_answer.kind, 0) <= _PROGRESS.get(answer.kind, 0):
            return answer
        self._dispatcher = with_dict
        return second_answer

    def _send(self, dispatcher: Dispatcher, name: str, text: str) -> ToolAnswer:
        call = partial(dispatcher.call, name, text)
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
            return self._send(dispatcher, name, text)
        return answer

    def _read(self, name: str, returned: Any) -> ToolAnswer:
        try:
            if isinstance(returned, Receipt):  # it holds the exception that caused it, which its text does not
                return answer_from(returned, self._settings.contract_for(name))
            return self._read_text(name, result_text(returned))
        except Exception as error:  # an object's `to_dict` is the user's code
            return ToolAnswer("crashed", f"its result cannot be sent as JSON: {error}")


def _call_function(caller: Caller, timeout: float, function: Callable[[], Any]) -> Any:
    try:
        return caller.call(function, after(timeout))
    except Exception as error:
        if _WRONG_THREAD not in str(error):
            raise
    return caller.call(function)


def _spec_of(tool: Tool[..., Any]) -> ToolSpec:
    hints = {"idempotentHint": tool.idempotent}
    return ToolSpec(tool.name, tool.description, tool.parameters, raw={"annotations": hints})


def _executor_for(subject: Any) -> Executor:
    if isinstance(subject, Executor):
        return copy.copy(subject)
    if isinstance(subject, Tool) or is_foreign_tool(subject):
        return Executor([subject], timeout=None)
    if isinstance(subject, list | tuple):
        for each in subject:
            refuse_without_instance(each)
        return Executor(subject, timeout=None)
    if isinstance(subject, dict) and subject and all(map(is_tool, subject.values())):
        named = [each if isinstance(each, Tool) else tool(each, name=name) for name, each in subject.items()]
        return Executor(named, timeout=None)
    refuse_without_instance(subject)
    if callable(subject) or is_registry(subject):
        raise UsageError("a dispatcher needs its tool definitions: give --tools FILE, or tools= in Python")
    kinds = "an Executor, a list or dict of tools, a dispatcher, or an object with an `execute` method"
    raise UsageError(f"cannot fuzz a {type(subject).__name__}: give {kinds}")


def _execute(executor: Executor, name: str, text: str) -> Receipt | Awaitable[Receipt]:
    """A tool that needs consent is called only after the opt-in, which is that consent."""
    if name in executor.tools and inspect.iscoroutinefunction(executor.tools[name].function):
        return _execute_async(executor, name, text)
    receipt = executor.execute(name, text)
    return executor.confirm(receipt.call_id) if receipt.status == "pending" else receipt


async def _execute_async(executor: Executor, name: str, text: str) -> Receipt:
    """`execute` would give each call a new thread and event loop, which the tool's connections do not survive."""
    receipt = await executor.aexecute(name, text)
    return await executor.aconfirm(receipt.call_id) if receipt.status == "pending" else receipt


def _says_what_it_does(spec: ToolSpec) -> bool:
    hints = spec.raw.get("annotations")
    return isinstance(hints, dict) and ("readOnlyHint" in hints or _declares_side_effects(spec))


def _declares_side_effects(spec: ToolSpec) -> bool:
    """By MCP's annotations, since no other format of a definition can say so."""
    hints = spec.raw.get("annotations")
    if not isinstance(hints, dict):
        return False
    if "readOnlyHint" in hints:
        return not hints["readOnlyHint"]
    return bool(hints.get("destructiveHint"))
