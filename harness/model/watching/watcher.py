"""Watch the user's own tool functions: note each run, inject faults, and stand in with stubs."""

import inspect
import re
import threading
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, aclosing, contextmanager, suppress
from functools import partial
from types import FunctionType
from typing import Any

from harness.base.clock import now
from harness.base.errors import UsageError
from harness.base.failures import failure_kind
from harness.base.jsonvalues import MISSING, JsonObject
from harness.base.snapshots import snapshot
from harness.base.threads import following_threads
from harness.model.aside import is_set_aside
from harness.model.backoff.shortening import SleepPatch
from harness.model.faults import DELAYS, Fault
from harness.model.origins import current_origin, inside
from harness.model.watching.delays import Delays
from harness.model.watching.hooks import Hook, hook_function
from harness.model.watching.stubbed_results import StubbedResults
from harness.model.watching.tool_objects import bodies_of, is_cached
from harness.model.watching.tools import names_of
from harness.trace.steps import Run

OVERSIZED_BYTES = 1_000_000
# What a framework hands a tool differs from run to run, and is no argument of the model's.
_INJECTED = re.compile(r"^\w*(Context|ToolRuntime)|RunnableConfig|CallbackManager|CancellationToken|Injected[A-Z]")
# With these the tool waits for a person, and will be started afresh.
_PAUSES = {"GraphInterrupt", "ApprovalRequired", "InputRequired"}


class ServiceUnavailable(ConnectionError):
    status_code = 503


def _permanent_failure() -> Exception:
    error = RuntimeError("injected failure")
    vars(error)["transient"] = False
    return error


_ERRORS: dict[str, Callable[[], Exception]] = {
    "exception": _permanent_failure,
    "timeout": partial(TimeoutError, "timed out (injected)"),
    "timeout-after-effect": partial(TimeoutError, "timed out (injected)"),
    "503": partial(ServiceUnavailable, "503 Service Unavailable (injected)"),
    "permission-denied": partial(PermissionError, "permission denied (injected)"),
}


class Watcher:
    def __init__(self, sleep_patch: SleepPatch, delays: Delays) -> None:
        self.runs: list[Run] = []
        self.faults: list[Fault] = []
        self.watched: set[str] = set()
        self.cached: set[str] = set()
        self.on_servers: dict[str, str] = {}
        """The watched MCP tools: from the model's name to the server's."""
        self.delays = delays
        self.is_closed = False
        self.is_own_work: Callable[[], bool] = lambda: True
        self._own: set[Run] = set()
        self._names: dict[FunctionType, str] = {}
        self._due_errors: dict[Run, BaseException] = {}
        self._stubs: dict[str, Any] = {}
        self._sleep_patch = sleep_patch
        self._undo = ExitStack()
        self._lock = threading.Lock()

    def watch(self, named: dict[str, Any], stubs: Mapping[Any, Any]) -> None:
        self._undo.enter_context(following_threads)
        for name, tool in named.items():
            if not isinstance(tool, str):
                bodies = bodies_of(tool)
                for function in bodies:
                    self._hook(name, function, has_twin=len(bodies) > 1)
                self.on_servers.pop(name, None)
            elif name not in self.watched or tool != name:
                self.on_servers[name] = tool
            self.watched.add(name)
            if is_cached(tool):
                self.cached.add(name)
        for tool, stub in stubs.items():
            self._stubs[names_of(tool, named)[0]] = stub

    def close(self) -> None:
        self.is_closed = True
        self.delays.close()
        self._undo.close()

    def _hook(self, name: str, function: FunctionType, *, has_twin: bool) -> None:
        if self._names.get(function) == name:
            return
        if other := self._names.get(function):
            raise UsageError(f"{name} and {other} are one function, {function.__name__}, so their runs look the same")
        self._names[function] = name
        run: Callable[..., Any] = self._run
        if inspect.iscoroutinefunction(function):
            run = self._run_async
        elif inspect.isgeneratorfunction(function):
            run = self._run_generator
        elif inspect.isasyncgenfunction(function):
            run = self._run_async_generator
        if has_twin:
            run = partial(_unless_under_way, run)
        self._undo.callback(hook_function(function, partial(self._if_the_agents, partial(run, name))))

    def _if_the_agents(self, run: Hook, original: Any, positional: Any, keywords: Any) -> Any:
        is_the_agents = self.is_own_work() and not is_set_aside()
        return run(original, positional, keywords) if is_the_agents else original(*positional, **keywords)

    def _run(self, name: str, original: Any, positional: Any, keywords: Any) -> Any:
        with self.observed(name, *_arguments(original, positional, keywords)) as run, inside(run):
            self.delays.wait(run)
            run.value = self.body(run, original)(*positional, **keywords)
        return run.value

    async def _run_async(self, name: str, original: Any, positional: Any, keywords: Any) -> Any:
        with self.observed(name, *_arguments(original, positional, keywords)) as run, inside(run):
            await self.delays.wait_async(run)
            value = self.body(run, original)(*positional, **keywords)
            run.value = await value if inspect.isawaitable(value) else value
        return run.value

    def _run_generator(self, name: str, original: Any, positional: Any, keywords: Any) -> Any:
        """The run's value is the list of what it yields."""
        with self.observed(name, *_arguments(original, positional, keywords)) as run, suppress(GeneratorExit):
            run.value = []
            self.delays.wait(run)
            return (yield from _NotedItems(run, self.body(run, original)(*positional, **keywords)))

    async def _run_async_generator(self, name: str, original: Any, positional: Any, keywords: Any) -> Any:
        with self.observed(name, *_arguments(original, positional, keywords)) as run, suppress(GeneratorExit):
            run.value = []
            await self.delays.wait_async(run)
            async with aclosing(self.body(run, original)(*positional, **keywords)) as items:
                while (item := await _anext_inside(run, items)) is not MISSING:
                    run.value.append(item)
                    yield item

    @contextmanager
    def observed(self, name: str, arguments: JsonObject, defaults: JsonObject) -> Iterator[Run]:
        """Around the tool's body, which puts its result in the Run."""
        origin = current_origin()
        parent = next((outer for outer in reversed(origin.runs) if outer in self._own), None)
        with self._lock:
            run = Run(name, arguments, now(), defaults=defaults, parent=parent, follows=origin.request)
            self.runs.append(run)
            self._own.add(run)
            due = [fault for fault in self.faults if fault.tool == name and fault.is_due()]
        if delay := next((fault for fault in due if fault.kind in DELAYS), None):
            self.delays.add(run, delay)
        failure = next((fault for fault in due if fault.kind not in DELAYS), None)
        kind = failure.kind if failure else None
        error = _error_of(failure) if failure else None
        if error and kind != "timeout-after-effect":
            self._due_errors[run] = error
        if self.faults:
            hangs = delay is not None and delay.kind == "hang"
            self._sleep_patch.note(name, failing=hangs or error is not None)
        try:
            yield run
            run.took_effect = True
            if error:
                raise error
            if kind == "oversized-result":
                run.value = _oversized(run.value)
            run.returned = snapshot(run.value)
            run.outcome = "returned"
        except BaseException as raised:
            timed_out = failure_kind(raised) == "timeout" or type(raised).__name__ in ("CancelledError", "Abandoned")
            run.outcome = "timeout" if timed_out else "raised"
            run.error = raised
            if type(raised).__name__ in _PAUSES:
                self.runs.remove(run)
            raise
        finally:
            run.finished = now()

    def body(self, run: Run, original: Callable[..., Any]) -> Callable[..., Any]:
        """What to call, unless a fault is due. A stub is a value, an exception, a function, or an iterator of those."""
        if run in self._due_errors:
            raise self._due_errors.pop(run)
        stub = self._stubs.get(run.tool, original)
        if isinstance(stub, StubbedResults):
            stub = stub.for_run(run, original)
        if isinstance(stub, Iterator):
            stub = next(stub, MISSING)
            if stub is MISSING:
                raise UsageError(f"{run.tool} ran more often than it has stubbed results")
        if isinstance(stub, BaseException):
            raise stub
        function: Callable[..., Any] = stub if callable(stub) else lambda *_, **__: stub
        return function


class _NotedItems(Generator[Any, Any, Any]):
    """A tool's generator. Between two items it is the caller's code that runs, and not the tool's."""

    def __init__(self, run: Run, items: Iterable[Any]) -> None:
        self._run = run
        self._items = items if isinstance(items, Generator) else (item for item in items)  # a stub may be a list

    def send(self, value: Any) -> Any:
        return self._noted(self._items.send, value)

    def throw(self, *error: Any) -> Any:
        return self._noted(self._items.throw, *error)

    def _noted(self, advance: Callable[..., Any], *arguments: Any) -> Any:
        with inside(self._run):
            item = advance(*arguments)
        self._run.value.append(item)
        return item


def _unless_under_way(run: Callable[..., Any], name: str, original: Any, positional: Any, keywords: Any) -> Any:
    """A tool's async body often calls its sync one, and that is one run."""
    outer = current_origin().runs
    if outer and outer[-1].tool == name:
        return original(*positional, **keywords)
    return run(name, original, positional, keywords)


async def _anext_inside(run: Run, items: AsyncIterator[Any]) -> Any:
    with inside(run):
        return await anext(items, MISSING)


def _error_of(fault: Fault) -> BaseException | None:
    if fault.kind not in _ERRORS:
        return None
    return fault.error or _ERRORS[fault.kind]()


def _arguments(function: Callable[..., Any], positional: Any, keywords: Any) -> tuple[JsonObject, JsonObject]:
    """All of them, and those that have their default value."""
    bound = inspect.signature(function).bind(*positional, **keywords)
    given: dict[str, Any] = {}
    defaults: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        parameter = bound.signature.parameters[name]
        if parameter.kind is parameter.VAR_KEYWORD:
            given |= value
        elif name not in ("self", "cls") and not _INJECTED.search(f"{type(value).__name__} {parameter.annotation}"):
            given[name] = value
        if value is parameter.default:
            defaults[name] = value
    return snapshot(given), snapshot(defaults)


def _oversized(value: Any) -> Any:
    padding = "x" * OVERSIZED_BYTES
    if isinstance(value, dict):
        return value | {"padding": padding}
    return [*value, padding] if isinstance(value, list) else f"{value}{padding}"
