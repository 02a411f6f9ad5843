import pytest


@pytest.fixture
def output_of_pytest(warm_python, monkeypatch, pytestconfig):
    """`output_of_pytest(folder)` comes from a process of its own, as after pasting."""
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    words = ["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
    return lambda folder: warm_python(*words, cwd=folder).stdout
