"""Compare two cassettes, two folders of them, or either with what git holds."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.base.errors import UsageError
from harness.base.files import short_path
from harness.base.jsonvalues import JsonObject
from harness.checks.trace import Trace
from harness.model.cassettes.behaviour.comparison import compare_recordings
from harness.model.cassettes.behaviour.reading import read_conversations
from harness.model.cassettes.discovery import cassettes_under, files_at, looks_like_cassette
from harness.model.cassettes.redaction.interactions import redacted_interactions
from harness.model.cassettes.store import Interaction, load_cassette, parse_cassette
from harness.settings import Settings

_Load = Callable[[], list[Interaction]]


class _Pair(NamedTuple):
    name: str
    old: _Load | None
    new: _Load | None


def compare_files(old: str, new: Path, settings: Settings) -> tuple[list[JsonObject], list[str]]:
    """The comparisons, and why each other cassette could not be read. `old` is a path, or else a git revision."""
    pairs = list(_pairs(old, new))
    if not pairs:
        raise UsageError(f"neither {old} nor {new} holds a cassette")
    comparisons, problems = [], []
    for name, *sides in pairs:
        try:
            recordings = [load() if load else None for load in sides]
            comparison = compare_recordings(name, *recordings)
            if comparison["changes"]:  # they quote arguments, and another recorder's cassette may hold secrets
                hidden = [redacted_interactions(each or [], settings) for each in recordings]
                comparison = compare_recordings(name, *hidden)
            comparisons.append(comparison)
        except UsageError as error:
            problems.append(str(error))
    return comparisons, problems


def recorded_traces(old: str, new: Path, settings: Settings) -> Iterator[tuple[str, list[Trace | None]]]:
    """For a report: the name of each cassette that can be read, with what its two sides hold, less their secrets."""
    for name, *sides in _pairs(old, new):
        with suppress(UsageError):
            yield name, [_trace_of(load(), settings) if load else None for load in sides]


def _trace_of(interactions: list[Interaction], settings: Settings) -> Trace:
    _, recorded = read_conversations(redacted_interactions(interactions, settings))
    return Trace(recorded.exchanges, settings=settings)


def _pairs(old: str, new: Path) -> Iterator[_Pair]:
    return _pairs_on_disk(Path(old), new) if Path(old).exists() else _pairs_with_git(old, new)


def _pairs_on_disk(old: Path, new: Path) -> Iterator[_Pair]:
    """A file that is a cassette on one side is read on both, so that one which was emptied is not called removed."""
    names = {file.relative_to(side) for side in (old, new) for file in cassettes_under(side)}
    if old.is_dir() != new.is_dir():
        raise UsageError(f"give two files or two folders, not {old} and {new}")
    for name in sorted(names):
        yield _Pair(name.as_posix() if new.is_dir() else new.as_posix(), _from_disk(old / name), _from_disk(new / name))


def _pairs_with_git(revision: str, path: Path) -> Iterator[_Pair]:
    stored = files_at(revision, path)
    files = {file for file, data in stored.items() if file == path or looks_like_cassette(file.name, data)}
    was_deleted = bool(files) and not path.exists()
    if not was_deleted:
        files.update(cassettes_under(path))
    for file in sorted(files):
        name = Path(short_path(file)).as_posix()
        old = partial(parse_cassette, stored[file], f"{revision}:{name}") if file in stored else None
        yield _Pair(name, old, _from_disk(file))


def _from_disk(path: Path) -> _Load | None:
    return partial(load_cassette, path) if path.is_file() else None
