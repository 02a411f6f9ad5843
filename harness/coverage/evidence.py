"""What one test shows of each tool, as plain data that xdist can carry."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from harness.base.errors import UsageError
from harness.base.jsonvalues import Json, JsonObject
from harness.base.redaction import Redactor, key_redactor, redacted_value
from harness.base.schemas import BadSchema, validator_for
from harness.checks.expectations.unmet import EXPECTATION
from harness.checks.hand_offs import HAND_OFF_PREFIXES
from harness.checks.observing import Observed
from harness.checks.outcomes import outcome_of_run
from harness.checks.status import may_be_failure, step_status
from harness.checks.trace import Trace, without_answers
from harness.coverage.functions import namesakes_of, reference_to
from harness.coverage.parameters import CALLED, FAILED, Goal, Outline, outline_of
from harness.coverage.pins import StatePins, pinned_by_expectation
from harness.coverage.totals import CoverageFact
from harness.runtime.tools import Tool
from harness.settings import Settings
from harness.trace.answer_tools import answer_tools_among
from harness.trace.messages import Call, ToolSpec
from harness.trace.steps import Step
from harness.trace.tools import namespace_of, qualified, tool_of

_FAILURES = ("failed", "timeout")
"""A call that the user cancelled is not one."""
_LONGEST_EXAMPLE = 2000
_HAND_OFF_ARGUMENTS = {"agent_name", "to_agent", "reason"}


@dataclass
class ToolEvidence:
    schemas: set[str] = field(default_factory=set)
    """As JSON. A tool with none has been neither offered nor called, and is not counted."""
    facts: set[CoverageFact] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    """As MODULE:NAME."""
    namesakes: set[str] = field(default_factory=set)
    """The user's functions that have its name, where the test did not show which one it runs."""
    reached: set[Goal] = field(default_factory=set)
    examples: dict[frozenset[Goal], tuple[bool, JsonObject]] = field(default_factory=dict)
    """For each set of goals that some call bears on: whether it failed, and its arguments."""

    def to_json(self) -> JsonObject:
        lists = {key: list(getattr(self, key)) for key in ("schemas", "facts", "functions", "namesakes", "reached")}
        return lists | {"examples": [[list(goals), *example] for goals, example in self.examples.items()]}


def evidence_in(observed: Observed, settings: Settings) -> JsonObject:
    """By tool. The settings are the test's, for calls that no Trace has."""
    reader = _Reader()
    reader.read_settings(settings)
    for trace in list(observed.traces.values()):
        reader.read_trace(trace)
    for named in list(observed.tools.values()):
        for name, tool in named.items():
            reader.read_tool(name, tool)
    redact = _redactor(next((trace.settings for trace in observed.traces.values()), settings))
    for tool, call, status, retries in list(observed.executed):
        has_failed = status in _FAILURES or retries > 0
        if not has_failed or _is_valid(call, tool.parameters):
            reader.read_call(tool.name, tool.parameters, call, has_failed, redact)
    reader.read_pins(observed)
    unwatched = {name for name, evidence in reader.tools.items() if evidence.schemas and not evidence.functions}
    for name, reference in namesakes_of(unwatched):
        reader.tools[name].namesakes.add(reference)
    return {name: evidence.to_json() for name, evidence in reader.tools.items()}


class _Reader:
    def __init__(self) -> None:
        self.tools: dict[str, ToolEvidence] = defaultdict(ToolEvidence)
        self._counted: dict[Step, tuple[ToolEvidence, Outline]] = {}
        self._offered: dict[str, list[Json]] = defaultdict(list)
        self._can_pin = True

    def read_trace(self, trace: Trace) -> None:
        settings = trace.settings
        self._can_pin &= settings.rules.get(EXPECTATION.name, "error") == "error"
        for exchange in trace.exchanges:
            request = exchange.request
            for name, tool in (request.tools or {}).items():
                if _is_the_agents(tool) and tool.parameters not in self._offered[name]:
                    self._offered[name].append(tool.parameters)
                    self.tools[name].schemas.add(_schema_text(tool.parameters, {}))
                    self.tools[name].facts |= {"offered", *_annotated(tool)}
                    if _is_hand_off(tool):
                        self.tools[name].facts.add("hand-off")
            for tool in answer_tools_among(request.tools, request.forced_tool, settings.answer_tools):
                self.tools[tool.name].facts.add("answer")
        self.read_settings(settings)
        redact = _redactor(settings)
        for step in without_answers(trace.asked):
            self._read_step(step, trace, redact)

    def read_settings(self, settings: Settings) -> None:
        for name, policy in settings.tools.items():
            self.tools[name].facts |= _declared(policy)
        for name in settings._said_to_be_harmless:
            self.tools[name].facts.add("harmless")

    def read_tool(self, name: str, tool: Any) -> None:
        evidence = self.tools[name]
        if isinstance(tool, Tool):
            evidence.schemas.add(_schema_text(tool.parameters, {}))
            evidence.facts |= _declared(tool) or {"harmless"}
        if isinstance(tool, str):
            evidence.facts.add("on a server")
        elif reference := reference_to(tool):
            evidence.functions.add(reference)

    def read_call(self, name: str, schema: Json, call: Call, has_failed: bool, redact: Redactor) -> Outline:
        evidence, arguments = self.tools[name], call.arguments or {}
        text = _schema_text(schema, arguments)
        outline = outline_of(text)
        goals = frozenset(found.goal for found in outline.occurrences(arguments))
        evidence.schemas.add(text)
        evidence.reached |= {CALLED, *(goal for goal in goals if goal.kind != "pin")}
        if has_failed:
            evidence.reached.add(FAILED)
        is_better = goals not in evidence.examples or (evidence.examples[goals][0] and not has_failed)
        if is_better and len(call.raw_arguments) <= _LONGEST_EXAMPLE:
            with suppress(RecursionError):
                evidence.examples[goals] = has_failed, redacted_value(arguments, redact)
        return outline

    def read_pins(self, observed: Observed) -> None:
        if not self._can_pin:
            return
        for met in observed.expectations:
            for step in filter(self._counted.__contains__, met.steps):
                evidence, outline = self._counted[step]
                evidence.reached.update(pinned_by_expectation(met, step, outline))
        for state in map(StatePins, observed.states):
            for step in filter(self._counted.__contains__, state.met.steps):
                evidence, outline = self._counted[step]
                evidence.reached.update(state.pinned(step, outline))

    def _read_step(self, step: Step, trace: Trace, redact: Redactor) -> None:
        """A bad call that was refused has shown nothing of its tool."""
        call, tool = step.call, tool_of(step.call, step.tools)
        if step.tools and not tool and call.kind == "function":
            return
        schema = tool.parameters if tool else None
        was_refused = not step.runs and (not step.result or may_be_failure(step, trace.settings))
        if was_refused and not _is_valid(call, schema):
            return
        name = call.name
        if tool and step.tools and step.tools.get(name) is not tool:
            name = qualified(namespace_of(tool), name)
        self._counted[step] = self.tools[name], self.read_call(name, schema, call, _has_failed(step, trace), redact)


def _redactor(settings: Settings) -> Redactor:
    """Where the settings are broken the test says so, and keys are still hidden."""
    try:
        return settings.redactor()
    except UsageError:
        return key_redactor()


def _has_failed(step: Step, trace: Trace) -> bool:
    """Also where a retry then succeeded. A watched tool that did not run did not fail."""
    if step.call.name in trace.executions.watched and not step.runs:
        return False
    outcomes = [outcome_of_run(run, trace) for run in step.runs if run.outcome != "running"]
    if not any(outcomes):
        outcomes.append(step_status(step, trace.settings))
    return any(outcome in _FAILURES for outcome in outcomes)


def _is_valid(call: Call, schema: Json) -> bool:
    if call.arguments is None:
        return call.kind != "function"
    with suppress(BadSchema):
        return not validator_for(schema or {}).violations(call.arguments)
    return True


def _is_the_agents(tool: ToolSpec) -> bool:
    """The provider runs a built-in tool itself. One that the agent runs, such as a shell, counts once it is called."""
    return tool.raw.get("type") in (None, "function", "custom") and "systemTool" not in tool.raw


def _is_hand_off(tool: ToolSpec) -> bool:
    """As frameworks write one. It has no function of the user's that could be made to fail."""
    arguments = outline_of(_schema_text(tool.parameters, {})).root.members
    return tool.name.startswith(HAND_OFF_PREFIXES) and arguments.keys() <= _HAND_OFF_ARGUMENTS


def _schema_text(schema: Json, arguments: JsonObject) -> str:
    """Where the schema names no argument, those that were sent stand in."""
    text = json.dumps(schema if isinstance(schema, dict) else {})
    if arguments and not (outline_of(text).root.members or outline_of(text).problem):
        names = sorted(name for name, value in arguments.items() if value is not None)
        return json.dumps({"type": "object", "properties": {name: {} for name in names}, "required": names})
    return text


def _declared(policy: Any) -> set[CoverageFact]:
    """By a ToolPolicy or a Tool."""
    if policy.needs_consent:
        return {"side effects", "needs consent"}
    return {"side effects"} if policy.side_effects else set()


def _annotated(tool: ToolSpec) -> set[CoverageFact]:
    hints = tool.raw.get("annotations")
    if not isinstance(hints, dict):
        return set()
    if hints.get("readOnlyHint"):
        return {"harmless"}
    return {"side effects"} if "readOnlyHint" in hints or hints.get("destructiveHint") else set()
