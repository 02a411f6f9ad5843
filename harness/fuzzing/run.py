"""One run over the tools of a target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from harness.base.errors import UsageError
from harness.base.schemas import BadSchema
from harness.base.secrets import key_redactor
from harness.base.text import unknown
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.checks.verdict import graded
from harness.fuzzing.inputs.space import InputSpace, Unsafe
from harness.fuzzing.regression import Recipe, regression_test
from harness.fuzzing.results import FuzzRun
from harness.fuzzing.sandbox import Sandbox
from harness.fuzzing.targets.target import Target
from harness.fuzzing.tool_fuzzer import NotFuzzed, ToolFuzzer
from harness.settings import Settings

_NO_ARGUMENTS = {"type": "object", "properties": {}}
_UNINFORMATIVE = "check the name, the credentials and the backend, and give the schema `examples` that work"


@dataclass(frozen=True)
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


def run_fuzz(target: Target, plan: FuzzPlan, settings: Settings, recipe: Recipe) -> FuzzRun:
    for name in plan.only:
        if name not in target.tools:
            raise UsageError(unknown("tool", name, target.tools))
    if plan.allow_side_effects:
        recipe = recipe._replace(options=(*recipe.options, "allow_side_effects=True"))
    grades = dict(settings.rules)
    if "accepted-bad-call" in grades:  # in traffic that rule covers encoded values too
        grades.setdefault("accepted-encoded-value", grades["accepted-bad-call"])
    run = FuzzRun(plan.seed)
    for name in dict.fromkeys(plan.only or target.tools):
        policy = settings.policy_for(name)
        marked = "the settings give it side effects" if policy.side_effects or policy.needs_consent else ""
        if (effects := target.effects.get(name) or marked) and not plan.allow_side_effects:
            run.skipped[name] = f"{effects} (opt in with --allow-side-effects or allow_side_effects=True)"
        elif name in target.unsupported:
            run.skipped[name] = target.unsupported[name]
        else:
            with Sandbox() as sandbox:
                findings = graded(_fuzz_tool(name, target, plan, sandbox, run), replace(settings, rules=grades))
            for number, found in enumerate(findings, 1):
                run.findings.append(_finished(found, number, plan, sandbox, recipe))
    return run


def _fuzz_tool(name: str, target: Target, plan: FuzzPlan, sandbox: Sandbox, run: FuzzRun) -> list[Finding]:
    """Also enters the tool in the run, as covered or as skipped."""
    schema = target.tools[name].parameters
    try:
        space = InputSpace(_NO_ARGUMENTS if schema is None else schema, sandbox)
        if plan.arguments is None:
            examples = list(chain(space.systematic(), space.random(plan.examples, f"{plan.seed} {name}")))
        else:
            examples = [space.labelled(plan.arguments)]
    except Unsafe as reason:
        run.skipped[name] = str(reason)
        return []
    except BadSchema as reason:
        return [finding("not-fuzzed", name, f"its schema cannot be generated: {reason}", tool=name, arguments="")]
    campaign, stopped = ToolFuzzer(name, space, target, sandbox), []
    try:
        campaign.run(examples)
        if plan.arguments is None:
            campaign.probe()
            campaign.check_informative()
    except NotFuzzed as reason:
        stopped = [finding("not-fuzzed", name, str(reason), hint=_UNINFORMATIVE, tool=name, arguments="")]
    if (coverage := campaign.coverage()).examples.total():
        run.coverage[name] = coverage
    elif not stopped:
        run.skipped[name] = "the transport cannot carry these arguments"
    return [*campaign.findings(shrink=plan.arguments is None and not stopped), *stopped]


def _finished(found: Finding, number: int, plan: FuzzPlan, sandbox: Sandbox, recipe: Recipe) -> Finding:
    """With its seed and its test, and without API keys or what differs from run to run."""
    redacted, sent = key_redactor(), found.details["arguments"]
    found = replace(
        found,
        message=redacted(sandbox.masked(found.message)),
        actual=found.actual and redacted(sandbox.masked(found.actual)),
        details={**found.details, "arguments": sandbox.masked(sent), "seed": plan.seed},
    )
    if not sent:
        return found
    test = regression_test(recipe, found, number, replay=found.details["arguments"] == sent)
    return replace(found, details={**found.details, "regression_test": test})
