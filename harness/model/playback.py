"""The parts behind one Model, from its start to its verdict."""

from contextlib import closing

from harness.base.clock import now
from harness.checks.findings import Aborted, CheckFailed, Finding, errors_in
from harness.checks.review import Review
from harness.checks.rules.cassettes import CASSETTE_UNUSED
from harness.checks.rules.playback import fault_unused, no_request, script_unused
from harness.checks.trace import Trace
from harness.checks.verdict import graded, judge
from harness.model.audit import AuditCollector
from harness.model.backoff.shortening import SleepPatch
from harness.model.cassettes.recorder import Recorder
from harness.model.connections import Connections
from harness.model.mcp_client.tools import McpTools
from harness.model.responder import Responder
from harness.model.watching.delays import Delays
from harness.model.watching.watcher import Watcher
from harness.settings import Settings
from harness.trace.executions import Executions
from harness.trace.messages import Exchange


class Playback:
    def __init__(self, settings: Settings, recorder: Recorder) -> None:
        """No part refers back to this object. A cycle would leave each test's requests to the garbage collector."""
        self.recorder, self._sleep_patch = recorder, SleepPatch(lambda: trace.settings.shorten_backoff)
        self.watcher = Watcher(self._sleep_patch, Delays(lambda: trace))
        self._consents: dict[str, float] = {}
        self._every_consent: list[tuple[str, float]] = []
        exchanges: list[Exchange] = []
        watcher = self.watcher
        executions = Executions(watcher.runs, watcher.watched, self._consents, self._every_consent, watcher.cached)
        trace: Trace = Trace(exchanges, executions, settings=settings)
        self.trace = trace
        self.responder = Responder(self.trace, exchanges, recorder, self._sleep_patch)
        self.connections = Connections(self.responder, recorder, self.trace)
        self.mcp = McpTools(watcher, self.trace, recorder, self.responder, self.connections.policy)
        self.audit = AuditCollector()
        self.reviews: list[Review] = []
        self.is_over = False
        self._saves = False
        self._drops_leftovers = False

    def consent(self, tool: str) -> None:
        moment = now()
        self._consents.setdefault(tool, moment)
        self._every_consent.append((tool, moment))

    def finish(self, failure: BaseException | None) -> list[Finding]:
        """Stop, save a recording, and judge. `failure` is what the test or the agent raised."""
        self.connections.drain()
        self.connections.close()
        return self.verdict(failure, is_last=True)

    def verdict(self, failure: BaseException | None, *, is_last: bool = False) -> list[Finding]:
        """The same, but requests are still answered, since a test's fixtures have yet to be torn down."""
        settings = self.trace.settings
        self.connections.drain()
        self._stop()
        with closing(self.audit):
            audited = self.audit.check(self.trace, settings)
        self.responder.raise_problem()

        ran_to_its_end = failure is None or (isinstance(failure, AssertionError) and not isinstance(failure, Aborted))
        cassette = self.recorder.path
        self.mcp.finish(failure)
        if ran_to_its_end and not self.responder.refusals:  # or else the agent may not have come to its servers
            self.mcp.check_names()
        self._saves = ran_to_its_end or not (cassette and cassette.exists())  # half a run must not replace a whole one
        may_have_stopped_early = failure is not None or bool(self.responder.refusals)
        self._drops_leftovers = not may_have_stopped_early and settings.rules.get(CASSETTE_UNUSED.name) != "off"

        findings = [
            *audited,
            *self.watcher.delays.findings(),
            *self.mcp.findings(),
            *(self._save(is_last=is_last)),
            *self.responder.refusals.values(),
            *(failure.findings if isinstance(failure, CheckFailed) else ()),
            *(self._leftovers() if ran_to_its_end else ()),
        ]
        return judge(self.trace, Review(findings), *self.reviews)

    def findings_of_fixtures(self, failure: BaseException | None) -> list[Finding]:
        """For the requests before or after the test itself. No rule reads those that come after its verdict."""
        settings = self.trace.settings
        self.connections.drain()
        self.responder.raise_problem()
        saved = self._save(is_last=True) if failure is None else []
        expected = {name for review in self.reviews for name in review.expected}
        refusals = [found for found in self.responder.refusals.values() if found.rule not in expected]
        return graded(refusals + saved, settings) + (failure.findings if isinstance(failure, CheckFailed) else [])

    def leftover_replies(self) -> list[Finding]:
        script = self.responder.script
        is_endless = any(fault.kind == "endless-calls" for fault in self.responder.faults)
        unused = script.unused() if script and not is_endless else []
        recorded = self.recorder.leftovers(may_drop=self._drops_leftovers)
        return ([script_unused(unused)] if unused else []) + self.responder.unfetched() + recorded

    def close(self) -> None:
        self.connections.close()
        self._stop()
        self.audit.close()

    def _save(self, *, is_last: bool) -> list[Finding]:
        if not self._saves:
            return []
        return self.recorder.save(self.trace.settings, drops_leftovers=is_last and self._drops_leftovers)

    def _stop(self) -> None:
        self.is_over = self.responder.ends_delays = True
        self.watcher.close()
        self.mcp.close()
        self._sleep_patch.close()

    def _leftovers(self) -> list[Finding]:
        """Replies that nobody asked for, and faults that were never injected. With those a test has shown less."""
        responder = self.responder
        if any(found.rule not in self.trace.settings.rules for found in errors_in(responder.refusals.values())):
            return []  # the agent was refused, which is why it stopped
        if not responder.requests and (responder.script or not responder.tool_requests):
            return [no_request()]
        unfired = [fault for fault in responder.faults + self.watcher.faults if not fault.fired]
        return self.leftover_replies() + [fault_unused(fault.kind, fault.tool) for fault in unfired]
