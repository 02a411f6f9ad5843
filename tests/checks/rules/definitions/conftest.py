import json

import pytest


@pytest.fixture
def lint(cli, tmp_path):
    """Run `harness lint --json` on these definitions, in a project with these settings."""

    def run(tools, *flags, settings=""):
        (tmp_path / "pyproject.toml").write_text(settings, encoding="utf-8")
        (tmp_path / "tools.json").write_text(json.dumps(tools), encoding="utf-8")
        return cli("lint", "tools.json", "--json", *flags)

    return run
