"""One test's cassette: replayed, recorded, or replayed as far as it fits and recorded from there."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.text import unknown
from harness.checks.findings import Finding
from harness.checks.rules import cassettes as rules
from harness.model.cassettes import RECORD_MODES
from harness.model.cassettes.mismatches.wording import mismatch_finding
from harness.model.cassettes.redaction.interactions import redacted_interactions, tools_given_hidden_values
from harness.model.cassettes.renewal import MCP_SERVERS, CannotGoLive, Renewal
from harness.model.cassettes.replay import Replay
from harness.model.cassettes.store import Interaction, load_cassette, save_cassette
from harness.settings import Settings
from harness.trace.steps import Place
from harness.wire import HttpRequest, HttpResponse, Route


class Live(NamedTuple):
    """The request is to be sent and recorded."""

    body: bytes | None = None
    """To send in place of its own."""


class Recorder:
    """`record` is one of RECORD_MODES."""

    def __init__(self, path: Path | None, record: str, record_command: list[str] | None = None) -> None:
        if record not in RECORD_MODES:
            raise UsageError(unknown("record mode", record, RECORD_MODES))
        self.path = path
        self._records_all = record == "all" or (record != "none" and not self._file_exists())
        self.may_record = self._records_all or record == "stale"
        self.recorded: list[Interaction] = []
        """With `stale`, also those that were replayed."""
        self.has_replayed = False
        self.live_hosts: dict[str, None] = {}
        """Those that tools reached unrecorded, in order. They may be why a result differs from its recording."""
        self.keys: set[str] = set()
        """Those of all the test's requests. A tool may repeat the key of one that is not recorded."""
        self._saved = 0
        self._has_live_reply = False
        self._is_abandoned = False
        self._command = record_command
        self._replay: Replay | None = None
        self._renewal: Renewal | None = None

    @property
    def recording(self) -> bool:
        """Whether requests go out. With `stale` they do from the first that does not fit."""
        return self._records_all or bool(self._renewal and self._renewal.is_live)

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing to replay and nothing to record."""
        return not (self.recording or self._file_exists())

    def play(
        self, request: HttpRequest, route: Route, settings: Settings, place: Place
    ) -> tuple[HttpResponse | Live | None, Finding | None]:
        """The recorded reply, or why there is none. Where a mismatch is no error, both it and the closest reply."""
        if self._records_all:
            return Live(), None
        position = self._position_of(request, route, settings)
        if self._replay is None:
            return None, rules.cassette_missing(place, self.path, self._command)
        if position is not None:
            return self._take(position, request, route), None
        if self._renewal:
            try:
                return Live(self._renewal.go_live(request, route, self.recorded)), None
            except CannotGoLive as reason:
                self._is_abandoned = True
                return None, rules.cannot_go_live(place, self.path, self._command, str(reason))
        closest = self._replay.closest_to(request, route)
        if closest is None:
            return None, rules.cassette_exhausted(place, self.path, self._command)
        live_hosts = list(self.live_hosts) if self._replay.has_other_results(closest.position, request) else []
        mismatch = mismatch_finding(closest, route, place, self.path, self._command, live_hosts)
        if settings.rules.get(mismatch.rule, mismatch.severity) == "error":
            return None, mismatch
        return self._replay.take(closest.position, route), mismatch

    def would_send(self, request: HttpRequest, route: Route, settings: Settings) -> bool:
        return self._records_all or (self.may_record and self._position_of(request, route, settings) is None)

    def lacks(self, request: HttpRequest, route: Route, settings: Settings) -> bool:
        """Whether this is a replay that has no reply left for this very request."""
        if self.recording:
            return False
        self._load(settings)
        return not (self._replay and self._replay.holds(request, route))

    def add(self, request: HttpRequest, route: Route, response: HttpResponse) -> None:
        """A live reply."""
        if self._renewal:
            self._renewal.note_live(route, response)
            if request.url == MCP_SERVERS:
                self.recorded = [each for each in self.recorded if each.request.url != MCP_SERVERS]
        self.recorded.append(Interaction(request, response))
        self._has_live_reply = True

    def is_new_refusal(self, request: HttpRequest, route: Route, status: int) -> bool:
        """Whether `stale` keeps the old cassette rather than record this status."""
        return bool(self._renewal and self._renewal.is_new_refusal(request, route, status))

    def leftovers(self, *, may_drop: bool) -> list[Finding]:
        left = self._replay.still_due() if self._replay else 0
        if not left or self._has_live_reply or (may_drop and self._only_has_leftovers):
            return []
        return [rules.cassette_unused(left, self.path, self._command)]

    def save(self, settings: Settings, *, drops_leftovers: bool = False) -> list[Finding]:
        """Returns warnings, of the requests that it had not saved before.

        With `drops_leftovers`, `stale` also saves a cassette whose only fault is requests that were not made.
        """
        is_due = self._has_live_reply or (drops_leftovers and self._only_has_leftovers)
        if not (self.path and is_due) or self._is_abandoned or len(self.recorded) == self._saved:
            return []
        kept = self._replay.unused_look_ups() if self._replay else []  # another process may ask for them
        stored = redacted_interactions([*self.recorded, *kept], settings, sorted(self.keys))
        save_cassette(self.path, stored, settings.cassette_format)
        tools = tools_given_hidden_values(self.recorded[self._saved :], stored[self._saved : len(self.recorded)])
        servers = self._renewal.resumed_servers if self._renewal and not self._saved else {}
        self._saved = len(self.recorded)
        return [*map(rules.redacted_argument, tools), *(rules.partly_recorded(one, self._command) for one in servers)]

    @property
    def _only_has_leftovers(self) -> bool:
        return bool(self._renewal and not self._renewal.is_live and self._replay and self._replay.still_due())

    def _position_of(self, request: HttpRequest, route: Route, settings: Settings) -> int | None:
        self._load(settings)
        if self._replay is None or (self._renewal and not self._renewal.may_replay(request, route)):
            return None
        return self._replay.position_of(request, route)

    def _take(self, position: int, request: HttpRequest, route: Route) -> HttpResponse:
        assert self._replay
        self.has_replayed = True
        if self._renewal:
            old, response = self._replay.interactions[position]
            self._renewal.note_replayed(request, route, response)
            # Later requests repeat this one's history, with the ids and the times of this run.
            self.recorded.append(Interaction(replace(request, url=old.url) if route.kind == "model" else old, response))
        return self._replay.take(position, route)

    def _load(self, settings: Settings) -> None:
        if self._replay is None and self.path and self.path.exists():
            try:
                interactions = load_cassette(self.path)
            except UsageError as error:
                raise UsageError(f"{error}\nhint: to replace this cassette, record with the mode `all`") from None
            self._replay = Replay(interactions, settings)
            self._renewal = Renewal(self._replay.interactions) if self.may_record else None

    def _file_exists(self) -> bool:
        return self.path is not None and self.path.exists()
