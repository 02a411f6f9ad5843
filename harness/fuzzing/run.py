"""One fuzz run over the tools of a target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.base.errors import UsageError
from harness.base.patterns import PatternTimeout
from harness.base.redaction import key_redactor
from harness.base.schemas import BadSchema
from harness.base.text import unknown
from harness.checks.findings import Finding
from harness.checks.registry import check_rule_names
from harness.checks.rules.fuzzing.rules import unusable_schema_finding, unusable_tool_finding, with_inherited_grades
from harness.checks.verdict import graded
from harness.fuzzing.inputs.space import InputSpace, NoSafeValue
from harness.fuzzing.regression import TargetCode, regression_test
from harness.fuzzing.results import FuzzRun
from harness.fuzzing.sandbox import Sandbox
from harness.fuzzing.targets.target import Target
from harness.fuzzing.tool_fuzzer import NotFuzzed, ToolFuzzer
from harness.settings import Settings

_NO_ARGUMENTS = {"type": "object", "properties": {}}


@dataclass(frozen=True, kw_only=True)
class FuzzPlan:
    seed: int
    examples: int
    only: Sequence[str]
    allow_side_effects: bool
    arguments: str | None = None
    """If given, the one input to send."""

    def __post_init__(self) -> None:
        if not isinstance(self.examples, int) or self.examples < 0:
            raise UsageError(f"examples must be a whole number from 0, not {self.examples!r}")


def run_fuzz(target: Target, plan: FuzzPlan, settings: Settings, code: TargetCode) -> FuzzRun:
    """`code` is how the regression tests of the findings get the target."""
    check_rule_names(settings)
    for name in plan.only:
        if name not in target.tools:
            raise UsageError(unknown("tool", name, target.tools))
    settings = with_inherited_grades(settings)
    run = FuzzRun(plan.seed)
    for name in dict.fromkeys(plan.only or target.tools):
        if reason := _reason_to_skip(name, target, plan, settings):
            run.skipped[name] = reason
            continue
        with Sandbox() as sandbox:
            findings = graded(_fuzz_tool(name, target, plan, sandbox, run), settings)
        for number, found in enumerate(findings, 1):
            run.findings.append(_for_report(found, number, plan.seed, sandbox, code))
    return run


def _reason_to_skip(name: str, target: Target, plan: FuzzPlan, settings: Settings) -> str | None:
    policy = settings.policy_for(name)
    effects = target.side_effects.get(name)
    if not effects and (policy.side_effects or policy.needs_consent):
        effects = "the settings give it side effects"
    if effects and not plan.allow_side_effects:
        return f"{effects} (opt in with --allow-side-effects or allow_side_effects=True)"
    return target.unsupported.get(name)


def _fuzz_tool(name: str, target: Target, plan: FuzzPlan, sandbox: Sandbox, run: FuzzRun) -> list[Finding]:
    """Also enters the tool in the run, as covered or as skipped."""
    schema = target.tools[name].parameters
    is_replay = plan.arguments is not None
    try:
        space = InputSpace(_NO_ARGUMENTS if schema is None else schema, sandbox)
        if plan.arguments is None:
            examples = [*space.systematic(), *space.random(plan.examples, f"{plan.seed} {name}")]
        else:
            examples = [space.labelled(plan.arguments)]
    except NoSafeValue as reason:
        run.skipped[name] = str(reason)
        return []
    except (BadSchema, PatternTimeout) as reason:
        return [unusable_schema_finding(name, str(reason))]
    fuzzer, not_fuzzed = ToolFuzzer(name, space, target, sandbox), None
    try:
        fuzzer.run(examples)
        if not is_replay:
            fuzzer.probe_allow_lists()
            fuzzer.check_informative()
    except NotFuzzed as reason:
        not_fuzzed = unusable_tool_finding(name, str(reason))
    coverage = fuzzer.coverage()
    if coverage.examples.total():
        run.coverage[name] = coverage
    elif not not_fuzzed:
        run.skipped[name] = "the transport cannot carry these arguments"
    if not_fuzzed:
        return [*fuzzer.findings(shrink=False), not_fuzzed]
    return fuzzer.findings(shrink=not is_replay)


def _for_report(found: Finding, number: int, seed: int, sandbox: Sandbox, code: TargetCode) -> Finding:
    """With its seed and its regression test, and without API keys or the sandbox's random names."""
    redact = key_redactor()
    sent = found.details["arguments"]
    shown = sandbox.masked(sent)
    details = {**found.details, "arguments": shown, "seed": seed}
    if sent:
        # Arguments that point into this run's sandbox would mean nothing in a later run.
        details["regression_test"] = regression_test(code, found, number, replay=shown == sent)
    return replace(
        found,
        message=redact(sandbox.masked(found.message)),
        actual=found.actual and redact(sandbox.masked(found.actual)),
        details=details,
    )
