from tests.checks.rules.definitions.conftest import lint  # noqa: F401
