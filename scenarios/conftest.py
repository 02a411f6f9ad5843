from datetime import UTC, datetime

import pytest

from scenarios.order_desk.store import store


@pytest.fixture(autouse=True)
def desk():
    """Each test starts from the seeded database, with the clock stopped, so that its results match the recording."""
    store.reset(now=datetime(2026, 8, 27, 10, 0, tzinfo=UTC))
    return store
