"""Note a cassette before a run that may record it again, to tell afterwards what the model does differently."""

from pathlib import Path

from harness.base.errors import UsageError
from harness.base.files import read_bytes, short_path
from harness.base.jsonvalues import JsonObject
from harness.base.text import count
from harness.model.cassettes.store import Interaction, parse_cassette


class Rerecording:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._version = file_version(path)
        self._old = read_bytes(path) if path and self._version else b""
        """Parsed only if it is replaced, which most are not."""

    @property
    def is_saved(self) -> bool:
        return file_version(self._path) not in (None, self._version)

    def comparison(self) -> JsonObject | None:
        """None unless the file has been written since."""
        if not (self._path and self.is_saved):
            return None
        from harness.model.cassettes.behaviour.comparison import compare_recordings

        old, new = _interactions(self._old), _interactions(read_bytes(self._path))
        return compare_recordings(short_path(self._path.absolute()), old, new)


def replaced_any(comparisons: list[JsonObject]) -> bool:
    return any(each["status"] != "added" for each in comparisons)


def rerecording_lines(comparisons: list[JsonObject], *, in_full: bool = False) -> list[str]:
    """What a run that records ends with. A first recording has nothing to be compared with."""
    from harness.model.cassettes.behaviour.wording import summary_lines

    again = sorted((each for each in comparisons if each["status"] != "added"), key=lambda each: each["cassette"])
    new = len(comparisons) - len(again)
    if not again:
        return [f"recorded {count(new, 'new cassette')}" if new else "no cassette was recorded"]
    heading = f"recorded {count(len(again), 'cassette')} again" + (f", and {new:,} for the first time" if new else "")
    return [heading, *(summary_lines(again, None) if in_full else summary_lines(again))]


def file_version(path: Path | None) -> tuple[int, int] | None:
    """It changes whenever the cassette is saved, since saving replaces the file."""
    status = path.stat() if path and path.is_file() else None
    return status and (status.st_ino, status.st_mtime_ns)


def _interactions(data: bytes) -> list[Interaction] | None:
    """Recording afresh is how a damaged cassette is mended."""
    try:
        return parse_cassette(data, "") if data else None
    except UsageError:
        return None
