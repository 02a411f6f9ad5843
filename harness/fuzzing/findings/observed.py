"""A finding with the calls that showed it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from harness.base.text import clip
from harness.checks.findings import Finding
from harness.checks.rules.fuzzing.evidence import stable_text
from harness.checks.rules.receipts import receipt_findings
from harness.fuzzing.calls.call import SentCall
from harness.fuzzing.targets.target import Target
from harness.trace.messages import Call


@dataclass(frozen=True)
class ObservedFinding:
    finding: Finding
    call: SentCall | None = None
    """None where sending one call again would not show it."""
    reads: Sequence[SentCall] = ()
    """The calls that showed a change of state."""
    steps: Sequence[SentCall] = ()
    """The calls of its sequence before `call`, without those that only served to watch the state."""

    @property
    def key(self) -> Hashable:
        """The same for two sightings of one bug in a sequence."""
        found = self.finding
        origin = self.call.answer.origin if self.call and found.rule == "tool-crashed" else ""
        return found.rule, found.tool, origin, found.details.get("invariant")


def receipt_faults(sent: SentCall, target: Target) -> Iterator[ObservedFinding]:
    result = sent.answer.result
    if not (result and target.writes_receipts):
        return
    for found in receipt_findings(Call("", sent.name, sent.text), result, target.contract_for(sent.name), sent.name):
        message = f"{found.message}\narguments: {clip(sent.text)}"
        shown = replace(found, message=message, actual=stable_text(result.text), details={"arguments": sent.text})
        yield ObservedFinding(shown, sent)
