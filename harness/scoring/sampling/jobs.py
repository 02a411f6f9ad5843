"""One job for each variant, case and trial."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.base.files import safe_name
from harness.checks.findings import Finding
from harness.scoring.records import Case, Sample
from harness.scoring.variants.crossing import Variant
from harness.trace.messages import ToolSpec


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    variant: Variant
    case: Case
    """With the tools that the variant offers."""
    trial: int
    folder: Path | None

    def __str__(self) -> str:
        trial = f", trial {self.trial}" if self.trial > 1 else ""
        return f"case {self.case.id}, variant {self.variant.name}{trial}"

    @property
    def cassette(self) -> Path | None:
        """Each sample has its own, so a repeat is never a cached answer, and a kill loses only what is under way."""
        if self.folder is None:
            return None
        return self.folder / safe_name(self.variant.name) / f"{safe_name(self.case.id)}.{self.trial}.yaml"

    @property
    def grade_file(self) -> Path | None:
        """Beside the cassette, and there only if that hides part of the answer."""
        return self.cassette and self.cassette.with_suffix(".grade.json")

    @property
    def tools(self) -> list[ToolSpec]:
        return self.variant.ordered_tools(self.case)

    def blank_sample(self) -> Sample:
        return Sample(self.case.id, self.variant.name, self.trial)


class StaleRecording(Exception):
    """A sample's recording is missing, or is of other requests."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


def discard_cassettes(jobs: Sequence[Job]) -> None:
    """Remove these jobs' own files, and the folders that this leaves empty."""
    paths = [path for job in jobs for path in (job.cassette, job.grade_file) if path]
    for path in paths:
        path.unlink(missing_ok=True)
    variant_folders = {path.parent for path in paths}
    run_folders = {folder.parent for folder in variant_folders}
    for folder in [*variant_folders, *run_folders]:
        with suppress(OSError):
            folder.rmdir()
