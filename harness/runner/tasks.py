"""Play a scenario as it is written in a file, from its set-up to its tear-down. pytest and `score` both do so here."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from harness.base.jsonvalues import JsonObject
from harness.checks.findings import Finding
from harness.checks.scores import CheckScore
from harness.checks.trace import Trace
from harness.model.model import Model
from harness.model.script_files import step_from
from harness.runner.agents import FunctionAgent, caller_for_agents
from harness.runner.caller import Caller
from harness.runner.end_state import state_after_calls
from harness.runner.expectations import expectations_from, result_checks
from harness.runner.run import play, prepare, unmet_in
from harness.runner.scenario import Expectations, Played, Scenario, TaskResult, Turn
from harness.runner.user_code import Fixture, UserCode, no_fixture
from harness.runner.users import DEFAULT_MAX_TURNS, SimulatedUser, User
from harness.runner.watching import watch_from


@dataclass(frozen=True)
class Task:
    """One scenario, with what its file says of all. None of the user's code has run."""

    written: JsonObject
    agent: Any = None
    """A reference, or a function."""
    setup: str | None = None
    settings: Sequence[JsonObject] = ()
    """Tables of `[tool.harness]` keys, each on top of the one before."""
    watch: Sequence[JsonObject] = ()
    place: str = ""
    keywords: JsonObject = field(default_factory=dict)
    """For the agent, such as the `model` of a variant."""

    @property
    def is_scripted(self) -> bool:
        return any("script" in part for part in (self.written, *self.written.get("turns", ())))


def play_task(task: Task, model: Model, caller: Caller, *, trial: int = 1, fixture: Fixture = no_fixture) -> Played:
    written = task.written
    code = UserCode(task.agent, task.keywords, _offered(task, trial), caller, fixture)
    for table in task.settings:
        model.configure(**table)
    with model.intercept(), ExitStack() as lifetime:
        with model.aside():
            after_calls = partial(state_after_calls, setup=task.setup, agent=task.agent, code=code)
            expectations = partial(expectations_from, code=code, model=model, after_calls=after_calls)
            turns = [_turn(turn, expectations(turn.get("expect", {}))) for turn in written.get("turns", ())]
            expect = expectations(written.get("expect", {}))
        code.set_up(task.setup, lifetime)
        user = written.get("user", {})
        scenario = Scenario(
            turns=turns,
            script=_script(written),
            user=_user(user, code) if user else None,
            max_turns=user.get("max_turns", DEFAULT_MAX_TURNS),
            consent=user.get("consent", ()),
            watch=[watch_from(entry, code) for entry in task.watch],
            faults=written.get("faults", ()),
            expect=expect,
            expect_findings=written.get("expect_findings", ()),
        )
        prepare(scenario, model)
        return play(scenario, FunctionAgent(code.agent(), caller), model)


def check_saved(task: Task, trace: Trace, messages: list[JsonObject]) -> tuple[list[Finding], dict[str, CheckScore]]:
    """The unmet expectations and the scores of a run that is known only by its Trace."""
    scores: dict[str, CheckScore] = {}
    with caller_for_agents() as caller:
        code = UserCode(None, {}, _offered(task, 1), caller, no_fixture)
        expect = Expectations(result_checks(task.written.get("expect", {}), code))
        return list(unmet_in(expect, TaskResult(trace, messages, False, scores))), scores


def names_offered_by(task: Task | None) -> set[str]:
    """What an agent may take beside its keywords."""
    return {*_offered(task, 1), *(["state"] if task.setup else [])} if task else {"trial"}


def _offered(task: Task, trial: int) -> JsonObject:
    return {"trial": trial} | ({"data": task.written["data"]} if "data" in task.written else {})


def _turn(written: JsonObject, expect: Expectations) -> Turn:
    return Turn(written["user"], _script(written), written.get("consent", ()), expect)


def _script(written: JsonObject) -> list[Any] | None:
    return list(map(step_from, written["script"])) if "script" in written else None


def _user(written: JsonObject, code: UserCode) -> User:
    if "function" in written:
        return partial(code.call, code.function(written["function"]))
    return SimulatedUser(**{key: value for key, value in written.items() if key not in ("max_turns", "consent")})
