"""The parts behind one Model, from its start to its verdict."""

from contextlib import closing

from harness.base.clock import now
from harness.checks.findings import Aborted, CheckFailed, Finding
from harness.checks.review import Review
from harness.checks.rules.playback import fault_unused, no_request, script_unused
from harness.checks.trace import Trace
from harness.checks.verdict import judge
from harness.model.audit import AuditCollector
from harness.model.cassettes.recorder import Recorder
from harness.model.connections import Connections
from harness.model.responder import Responder
from harness.model.sleep_patch import SleepPatch
from harness.model.watching.watcher import Watcher
from harness.settings import Settings
from harness.trace.executions import Executions
from harness.trace.messages import Exchange


class Playback:
    def __init__(self, settings: Settings, recorder: Recorder) -> None:
        self._recorder, self._sleep_patch = recorder, SleepPatch(lambda: self.trace.settings.shorten_backoff)
        self.watcher = Watcher(self._sleep_patch)
        self._consents: dict[str, float] = {}
        self._every_consent: list[tuple[str, float]] = []
        exchanges: list[Exchange] = []
        watcher = self.watcher
        executions = Executions(watcher.runs, watcher.watched, self._consents, self._every_consent, watcher.cached)
        self.trace = Trace(exchanges, executions, settings=settings)
        self.responder = Responder(self.trace, exchanges, recorder, self._sleep_patch)
        self.connections = Connections(self.responder.respond, recording=recorder.recording)
        self.audit = AuditCollector()
        self.reviews: list[Review] = []
        self.is_over = False

    def consent(self, tool: str) -> None:
        moment = now()
        self._consents.setdefault(tool, moment)
        self._every_consent.append((tool, moment))

    def finish(self, failure: BaseException | None) -> list[Finding]:
        """Stop, save a recording, and judge. `failure` is what the test or the agent raised."""
        settings = self.trace.settings
        self.connections.drain()
        self._stop()
        with closing(self.audit):
            audited = self.audit.check(self.trace, settings)
        self.responder.raise_problem()

        ran_to_its_end = failure is None or (isinstance(failure, AssertionError) and not isinstance(failure, Aborted))
        cassette = self._recorder.path
        if ran_to_its_end or not (cassette and cassette.exists()):  # half a run must not replace a whole one
            self._recorder.save(settings)

        findings = [
            *audited,
            *self.responder.refusals.values(),
            *(failure.findings if isinstance(failure, CheckFailed) else ()),
            *(self._leftovers() if ran_to_its_end else ()),
        ]
        return judge(self.trace, Review(findings), *self.reviews)

    def close(self) -> None:
        self._stop()
        self.audit.close()

    def _stop(self) -> None:
        self.is_over = True
        self.connections.close()
        self.watcher.close()
        self._sleep_patch.close()

    def _leftovers(self) -> list[Finding]:
        """Replies that nobody asked for, and faults that were never injected. With those a test has shown less."""
        responder = self.responder
        if not responder.requests and (responder.script or not responder.tool_requests):
            return [no_request()]
        if responder.refusals.keys() - self.trace.settings.rules.keys():
            return []  # the agent was refused, which is why it stopped
        findings = []
        is_endless = any(fault.kind == "endless-calls" for fault in responder.faults)
        if responder.script and not is_endless and (unused := responder.script.unused()):
            findings.append(script_unused(unused))
        findings += self._recorder.leftovers()
        faults = responder.faults + self.watcher.faults
        return findings + [fault_unused(fault.kind, fault.tool) for fault in faults if not fault.fired]
