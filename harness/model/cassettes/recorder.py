"""One test's cassette: replayed, or recorded."""

import shlex
from pathlib import Path

from harness.base.errors import UsageError
from harness.base.files import short_path
from harness.base.jsonvalues import format_path
from harness.base.text import count, unknown
from harness.checks.catalog import finding
from harness.checks.findings import Finding
from harness.model.cassettes import RECORD_MODES
from harness.model.cassettes.redaction import redacted_interactions
from harness.model.cassettes.replay import Mismatch, Replay, excerpts
from harness.model.cassettes.store import Interaction, load_cassette, save_cassette
from harness.settings import Settings
from harness.trace.steps import Place
from harness.wire import HttpRequest, HttpResponse, Route


class Recorder:
    """`record` is "none" to replay, "missing" to record unless the file is there, or "all" to record afresh."""

    def __init__(self, path: Path | None, record: str, record_command: list[str] | None = None) -> None:
        if record not in RECORD_MODES:
            raise UsageError(unknown("record mode", record, RECORD_MODES))
        self.path = path
        self.recording = record == "all" or (record == "missing" and not (path and path.exists()))
        self.recorded: list[Interaction] = []
        self._command = shlex.join(record_command) if record_command else None
        self._replay: Replay | None = None

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing to replay and nothing to record."""
        return not (self.recording or (self.path and self.path.exists()))

    def play(
        self, request: HttpRequest, route: Route, settings: Settings, place: Place
    ) -> tuple[HttpResponse | None, Finding | None]:
        """The recorded reply, or why there is none. Both, where a mismatch is graded down: the closest reply serves."""
        if self._replay is None:
            if not (self.path and self.path.exists()):
                hint = self._hint("script the model with model.script(...), or record")
                return None, finding("cassette-missing", place, f"there is no cassette{self._at()}", hint=hint)
            self._replay = Replay(load_cassette(self.path), settings)
        found = self._replay.reply_to(request, route)
        if isinstance(found, HttpResponse):
            return found, None
        if found is None:
            message = f"the agent made more requests than were recorded{self._at()}"
            return None, finding("cassette-exhausted", place, message, hint=self._hint())
        lenient = settings.rules.get("cassette-mismatch", "error") != "error"
        return self._replay.take(found.position) if lenient else None, self._mismatch(found, place)

    def leftovers(self) -> list[Finding]:
        if not (self._replay and self._replay.unused):
            return []
        message = f"the agent stopped with {count(len(self._replay.unused), 'request')} still to come{self._at()}"
        return [finding("cassette-unused", "", message, hint=self._hint())]

    def save(self, settings: Settings) -> None:
        if self.path and self.recorded:
            save_cassette(self.path, redacted_interactions(self.recorded, settings))

    def _mismatch(self, found: Mismatch, place: Place) -> Finding:
        recorded, sent = excerpts(found.difference)
        place = place._replace(path=format_path(found.difference.path))
        message = f"differs from request {found.position + 1} of the recording{self._at()}"
        return finding("cassette-mismatch", place, message, hint=self._hint(), expected=recorded, actual=sent)

    def _hint(self, advice: str = "if the change is meant, record again") -> str:
        return f"{advice}: {self._command}" if self._command else advice

    def _at(self) -> str:
        return f" at {short_path(self.path)}" if self.path else ""
