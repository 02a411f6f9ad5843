"""Pair the calls that the model made with the calls in a log."""

from collections import defaultdict

from harness.base.jsonvalues import equal
from harness.checks.audit.lifecycles import Lifecycle
from harness.trace.steps import Step


def id_of(step: Step) -> str:
    """The id that the agent used. It differs from the model's where the agent replaced an empty or duplicate one."""
    return (step.echo or step).call.id


def pair_with_steps(lifecycles: list[Lifecycle], steps: list[Step]) -> tuple[dict[Step, Lifecycle], list[Lifecycle]]:
    """The recorded call of each step that has one, and the recorded calls that belong to no step.

    They pair by id and in order. Where an id is reused, those with the same tool and arguments pair first.
    """
    by_id: dict[str, list[Lifecycle]] = defaultdict(list)
    for lifecycle in lifecycles:
        by_id[lifecycle.last.call_id].append(lifecycle)
    live_first = sorted(steps, key=lambda step: not step.live)
    paired: dict[Step, Lifecycle] = {}
    for must_match in (True, False):
        for step in live_first:
            if step in paired:
                continue
            candidates = by_id[id_of(step)] or by_id[step.call.id]
            for candidate in candidates:
                if not must_match or _matches(candidate, step):
                    paired[step] = candidate
                    candidates.remove(candidate)
                    break
    taken = set(paired.values())
    unpaired = [lifecycle for lifecycle in lifecycles if lifecycle not in taken]
    for step in steps:
        if step not in paired and _has_unknown_id(step):
            recorded = next((lifecycle for lifecycle in unpaired if _matches(lifecycle, step)), None)
            if recorded:
                unpaired.remove(recorded)
    return paired, unpaired


def _has_unknown_id(step: Step) -> bool:
    """An agent that replaced a bad id, and then stopped at its turn limit, never sent the new id to the model."""
    is_duplicate = sum(call.id == step.call.id for call in step.message.calls) > 1
    return not step.echo and (not step.call.id or is_duplicate)


def _matches(lifecycle: Lifecycle, step: Step) -> bool:
    """Whether the tool and the arguments are the same, as far as both are known."""
    asked = {"tool_name": step.call.name, "arguments": step.call.arguments}
    known = [field for field, value in asked.items() if value is not None and field in lifecycle.values]
    return all(equal(lifecycle.values[field], asked[field]) for field in known)
