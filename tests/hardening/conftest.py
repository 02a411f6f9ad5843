from pathlib import Path

import pytest

from tests.hardening.files import lay_out


@pytest.fixture
def read(cli, provider, tmp_path):
    """Run a reader's command with its file holding other content, among files that are sound."""
    lay_out(tmp_path)

    def run(reader, content):
        Path(reader.file).write_bytes(content.encode() if isinstance(content, str) else content)
        return cli(*reader.words(provider.url))

    return run
