"""When to stop asking, because the failures so far show that the rest would fail too."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence

from harness.scoring.records import NOT_ASKED, Sample
from harness.scoring.sampling.jobs import Job

GIVE_UP_AFTER = 10
"""Provider failures, with not one answer, after which a model is taken to be down."""
_SAME_REFUSALS = 3
"""Refusals in the same words, with not one answer, after which only a few more of a variant's samples are tried."""
_SPOT_CHECKS = 5
_ABOUT_THE_REQUEST = ("HTTP 400", "HTTP 413", "HTTP 422")
_NUMBER_OR_ID = re.compile(r"\b[\w-]{0,64}\d[\w-]*")


class Failures:
    """What has gone wrong in a run so far."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._lock = threading.Lock()
        self._spot_checks = _spot_checks(jobs)
        self._answered_models: set[str | None] = set()
        self._answered_variants: set[str] = set()
        self._out_of_quota: set[str | None] = set()
        self._outages: Counter[str | None] = Counter()
        self._refusals: dict[str, Counter[str]] = defaultdict(Counter)

    def note(self, job: Job, sample: Sample) -> None:
        model, variant = job.variant.model, job.variant.name
        with self._lock:
            if sample.error is None:
                self._answered_models.add(model)
                self._answered_variants.add(variant)
            elif sample.out_of_quota:
                self._out_of_quota.add(model)
            elif sample.error.startswith(_ABOUT_THE_REQUEST):
                self._refusals[variant][_NUMBER_OR_ID.sub("", sample.error)] += 1
            else:
                self._outages[model] += 1

    def reason_to_skip(self, job: Job) -> str | None:
        model, variant = job.variant.model, job.variant.name
        with self._lock:
            if model in self._out_of_quota:
                return f"{NOT_ASKED}, since the account's quota is used up"
            if model not in self._answered_models and self._outages[model] >= GIVE_UP_AFTER:
                return f"{NOT_ASKED}, after {GIVE_UP_AFTER} failures and no answer"
            repeats = max(self._refusals[variant].values(), default=0)
            is_refused = repeats >= _SAME_REFUSALS and variant not in self._answered_variants
            if is_refused and job not in self._spot_checks:
                return f"{NOT_ASKED}, since the same refusal kept coming, and no answer"
        return None


def _spot_checks(jobs: Sequence[Job]) -> set[Job]:
    """A few samples from all over each variant. A refusal may be due to something that only the first cases share."""
    by_variant = defaultdict(list)
    for job in jobs:
        by_variant[job.variant.name].append(job)
    parts = range(1, _SPOT_CHECKS + 1)
    return {own[(len(own) - 1) * part // _SPOT_CHECKS] for own in by_variant.values() for part in parts}
