import os
from pathlib import Path

import pytest

from harness import UsageError
from harness.base.files import read_text


def test_a_pipe_past_the_size_limit_is_refused_although_it_has_no_size(monkeypatch):
    monkeypatch.setattr("harness.base.files.MAX_FILE_BYTES", 10)
    reading, writing = os.pipe()
    os.write(writing, b"x" * 11)
    os.close(writing)
    with os.fdopen(reading), pytest.raises(UsageError, match="larger than the limit"):
        read_text(Path(f"/dev/fd/{reading}"))
