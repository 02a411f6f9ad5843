import sys

import pytest

import harness.runtime.loop  # noqa: F401  # pytester would forget it, and `harness` would keep the old ToolError


@pytest.fixture
def shop(project, cli, monkeypatch):
    """A user's project. `shop(SOURCE)` writes its module `shop`, for `import` and for pytest."""
    monkeypatch.chdir(project.path)

    def write(source):
        sys.modules.pop("shop", None)
        project.makepyfile(shop=source)
        project.syspathinsert()
        return project

    return write
