import sys

import pytest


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
