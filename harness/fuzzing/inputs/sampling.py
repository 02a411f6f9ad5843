"""Draw from Hypothesis so that the seed alone decides what comes out."""

from contextlib import AbstractContextManager, suppress
from typing import Any, TypeVar
from unittest.mock import patch

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from hypothesis.internal.conjecture.providers import HypothesisProvider

from harness.base.private import require_private

T = TypeVar("T")


def sample(strategy: st.SearchStrategy[T], count: int, seed: str) -> list[T]:
    """Up to `count` values, the simplest first."""
    found: list[T] = []

    @hypothesis.seed(seed)
    @seeded_settings(count, phases=[hypothesis.Phase.generate])
    @hypothesis.given(strategy)
    def collect(value: T) -> None:
        found.append(value)

    with without_harvested_constants(), suppress(Unsatisfiable):
        collect()
    return found[:count]


def seeded_settings(count: int, **others: Any) -> hypothesis.settings:
    """In which nothing of the project's own Hypothesis profile counts."""
    return hypothesis.settings(
        max_examples=max(count, 1),
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        backend="hypothesis",
        **others,
    )


def without_harvested_constants() -> AbstractContextManager[object]:
    """Hypothesis mixes in constants from whichever modules are loaded, and has no setting to stop that.

    Those differ between the command line, pytest and an xdist worker, and may be the project's real paths and URLs.
    """
    check_hypothesis()
    return patch.object(HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None)


def check_hypothesis() -> None:
    """Raises ProviderError if the installed version lacks the method that is patched."""
    require_private(HypothesisProvider, "_maybe_draw_constant", package="hypothesis")
